"""One job against all slots at once."""
