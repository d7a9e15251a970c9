"""Watch HTCondor negotiate, and learn why jobs sit idle."""

__version__ = "0.5.0"
