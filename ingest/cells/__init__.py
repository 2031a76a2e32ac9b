"""Readers of one column of text: ids, ISBNs, numbers, dates and prose. Each keeps its length."""
