"""Inspection of an events table by its values, for what its headers do not say.

`inspect` looks at each column that is left unread. It maps one that plainly holds the events' dates
or actions, and refuses the table with all that is missing or in doubt.
"""

from .review import inspect, worth_a_look

__all__ = ["inspect", "worth_a_look"]
