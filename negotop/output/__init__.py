"""Plain text and JSON, for when there is no dashboard."""
