"""Measures what docs/performance.md reports. Linux only."""
