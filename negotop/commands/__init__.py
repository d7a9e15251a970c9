"""One module to each command, with `configure` for its parser, `Options` and `run`."""
