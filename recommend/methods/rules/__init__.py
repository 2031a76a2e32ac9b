"""Association rule mining, and the method that recommends from the rules."""
