"""All reading: `streams` of log text, and `pools`."""
