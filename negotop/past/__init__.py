"""What has happened: runs, job starts, and the usage that they add up to."""
