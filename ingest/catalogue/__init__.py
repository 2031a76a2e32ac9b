"""Read the catalogue: one row for each product, with its other ids and its availability."""
