"""The one route from a source, through `diagnose`, to any number of subscribers."""
