"""Decide which items a request may offer, by ids, categories and conditions on columns."""
