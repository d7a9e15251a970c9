"""Why each idle core, GPU and megabyte is idle."""
