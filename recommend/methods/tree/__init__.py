"""The category tree, and the method that matches a visit against it."""
