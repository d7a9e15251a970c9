"""A pool over time: the machines, schedds and clock around the negotiator."""
