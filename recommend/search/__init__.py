"""Search: the index of a catalogue, the ways to read a query, the ranking, and suggestions."""
