"""Open a file as a table with known columns, and report which rows were kept or dropped."""
