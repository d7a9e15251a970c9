"""Says why: outcomes and findings, from cycles and from pool state if there is any."""
