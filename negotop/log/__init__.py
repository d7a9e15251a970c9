"""Log text to cycles. No files, no clock."""
