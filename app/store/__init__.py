"""A model's folder: its versions, and the blocks, pins and erasures that outlast them."""
