"""Report what the lists earned, and judge an experiment."""
