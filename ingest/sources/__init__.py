"""Each file format, and each kind of data frame, to a `grid.Grid` of text."""
