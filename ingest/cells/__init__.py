"""Parsers for one column of text cells: ids, numbers, dates and prose.

Each parser returns one value for each cell.
"""
