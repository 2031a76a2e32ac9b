"""Saving and loading: versioned folders, their format on disk, and migrations of old formats."""
