"""Real HTCondor daemons, for making cases and for live tests. docs/testing.md says how to use it."""
