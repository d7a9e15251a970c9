"""Pools, read only: a snapshot, a collector with its daemons, or an htcondor-restd."""
