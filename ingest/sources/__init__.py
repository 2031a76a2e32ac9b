"""Readers that turn each file format and each kind of data frame into columns of text."""
