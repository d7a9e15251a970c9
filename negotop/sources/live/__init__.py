"""Asks a running pool, read-only: through its collector and schedds, or through htcondor-restd."""
