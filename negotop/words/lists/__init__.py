"""The rows of the dashboard's lists of jobs and machines."""
