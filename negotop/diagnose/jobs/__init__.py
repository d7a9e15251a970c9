"""Why each job waits: by the gates with a pool, and by the turns with a log alone."""
