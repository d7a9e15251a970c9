"""The machines over time: their slots are claimed, carved, drained and given back."""
