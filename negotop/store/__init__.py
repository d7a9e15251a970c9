"""Recordings, their migrations and their time series."""
