"""The interface of a scoring method: the queries and settings it gets, and the scores it gives."""
