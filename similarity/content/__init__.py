"""Content similarity: weighted key phrases, and each item's nearest neighbours by them."""
