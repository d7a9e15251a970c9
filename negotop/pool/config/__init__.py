"""HTCondor's configuration: its knobs, files and macros."""
