"""What every method builds on: the graph, a query, the scorer protocol and the settings."""
