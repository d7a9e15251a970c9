"""Text that may still be growing: files through their rotations, pipes and HTTP."""
