"""The rules that make findings of a cycle."""
