"""Changes that might help, and the trials that show whether they do."""
