"""Saved artifacts: versioned folders, their format on disk, and migrations from older formats."""
