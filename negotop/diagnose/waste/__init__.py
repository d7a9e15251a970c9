"""What jobs ask for against what they use, and the cores that the difference strands."""
