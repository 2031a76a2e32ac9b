"""A file whose columns are known, and the report of what became of its rows."""
