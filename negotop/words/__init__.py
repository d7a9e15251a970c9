"""Records and diagnoses as sentences, the same on the screen and in text."""
