"""A pool of pilots: startds that run for a few days as batch jobs at other people's clusters.

Their ads have the shape of the 143 slot ads of the OSPool that the repository
PelicanPlatform/classad publishes as collections/vm/testdata/pool_sample.ads.gz. Only measurements
of that sample are used: the lengths, the variety, the kinds of construct and the versions.
"""
