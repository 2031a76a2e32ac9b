"""Inspect the values of an events table, to identify columns whose headers are unknown.

`inspect` looks at each unread column. It maps a column that clearly holds the events' dates or
actions. If anything is missing or ambiguous, it raises one error that lists all the problems.
"""

from .review import inspect, worth_a_look

__all__ = ["inspect", "worth_a_look"]
