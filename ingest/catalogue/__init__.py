"""The items table: one row for each product, its other ids, and whether it can be offered."""
