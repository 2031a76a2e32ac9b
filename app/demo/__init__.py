"""An invented bookshop. Its titles, authors, publishers, members and orders are all made up."""

from .shop import build_demo, demo_shop

__all__ = ["build_demo", "demo_shop"]
