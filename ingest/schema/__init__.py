"""Header matching: which header holds which column. The headers and words are TOML data."""
