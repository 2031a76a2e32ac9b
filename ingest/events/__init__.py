"""The events tables: each file parsed into lines, and all files merged into one history."""
