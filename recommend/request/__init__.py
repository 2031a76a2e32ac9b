"""Turn one request into a list: resolve ids, filter, rank, apply list rules and add reasons."""
