"""Shared text tools: Chinese script, terms, keyness, patterns and volume numbers."""
