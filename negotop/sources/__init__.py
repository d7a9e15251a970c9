"""All input and output: files, pipes, HTTP, live pools and recordings."""
