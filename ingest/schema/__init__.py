"""Match a file's headers to Tuijian's columns, using the names and words in the TOML files."""
