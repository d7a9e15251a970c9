"""A pool at one moment: its ads, its config, and ClassAd matching."""
