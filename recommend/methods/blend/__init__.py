"""The default method: signals propose candidates, and a trained linear ranker orders them."""
