"""The answers of `negotop why`. `inquiry` chooses between the pool and the log."""
