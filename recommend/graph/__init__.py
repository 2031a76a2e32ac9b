"""The graph of shoppers and items, and the facts derived from the catalogue and the history."""
