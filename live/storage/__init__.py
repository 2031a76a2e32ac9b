"""Where live data is kept: the journal, the archive, and the rules for whose event it is."""
