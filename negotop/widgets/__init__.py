"""The dashboard. It draws frozen state, and is the only part that uses Textual."""
