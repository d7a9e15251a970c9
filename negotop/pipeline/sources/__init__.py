"""Where cycles come from. Each source gives batches of what was observed, and explains nothing."""
