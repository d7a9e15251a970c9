"""The schedds over time: their queues, their claims and the ads that they send."""
