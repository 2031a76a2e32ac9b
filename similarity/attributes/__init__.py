"""Attribute similarity: authors, categories and numbers, and the editions of a work."""
