"""Real HTCondor daemons, for making cases and for live tests. See docs/testing.md."""
