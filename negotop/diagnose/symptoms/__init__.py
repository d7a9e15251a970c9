"""What the pool and its recent runs show to be wrong with a machine or a submitter."""
