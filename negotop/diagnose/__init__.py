"""The only place where a cause is decided: why jobs wait, why cores are idle, and what is wrong."""
