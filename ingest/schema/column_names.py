"""`--columns`: the names of the columns of a file that has no header."""

from collections.abc import Sequence
from dataclasses import dataclass

from .mapping import TABLES, is_known, scopes_of

SKIPPED = "(skipped)"


@dataclass(frozen=True)
class ColumnNames:
    """One `--columns`. A blank name leaves its column unread."""

    scope: str
    names: Sequence[str]

    @classmethod
    def parse(cls, text: str) -> "ColumnNames":
        first, *others = text.replace("，", ",").split(",")
        scope, _, first = first.rpartition(":")
        return cls(scope.strip(), [name.strip(" -_") or SKIPPED for name in (first, *others)])

    def fits(self, table: str, width: int) -> bool:
        """Names for no file in particular must not be those of another table."""
        ours = (name for name in self.names if any(is_known(name, other) for other in TABLES))
        suited = bool(self.scope) or all(is_known(name, table) for name in ours)
        return suited and len(self.names) <= width


def column_names(given: Sequence[str], table: str, name: str, width: int) -> Sequence[str]:
    """The names for one file: the most particular, then the fullest, then the last given."""
    scopes = scopes_of(table, name)
    options = [one for one in map(ColumnNames.parse, reversed(given)) if one.scope in scopes]
    options = [one for one in options if one.fits(table, width)]
    options.sort(key=lambda one: (-scopes.index(one.scope), -len(one.names)))
    return options[0].names if options else ()
