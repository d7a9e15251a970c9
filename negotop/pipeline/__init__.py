"""The one route from a source, through `explain`, to any number of subscribers."""
