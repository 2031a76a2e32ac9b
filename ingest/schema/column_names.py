"""The `--columns` option, which names the columns of a file that has no header."""

from collections.abc import Sequence
from dataclasses import dataclass

from .mapping import TABLES, is_known, scopes_of

SKIPPED = "(skipped)"


@dataclass(frozen=True)
class ColumnNames:
    """One parsed `--columns` option, such as `events:customer_id,item_id`."""

    scope: str
    """The table or file that the names are for. Blank if they are for any file."""
    names: Sequence[str]

    @classmethod
    def parse(cls, text: str) -> "ColumnNames":
        """Parse `[SCOPE:]NAME,NAME,…`. A blank name marks a column to skip."""
        first, *others = text.replace("，", ",").split(",")
        scope, _, first = first.rpartition(":")
        return cls(scope.strip(), [name.strip(" -_") or SKIPPED for name in (first, *others)])

    def fits(self, table: str, width: int) -> bool:
        """Return whether these column names, given by the user, suit a file with `width` columns.

        `table` is what the file holds, such as "events". There must be no more names than columns.
        If the user did not say which file or table the names are for, no name may belong only to
        another table.
        """
        if len(self.names) > width:
            return False
        if self.scope:
            return True
        recognised = [name for name in self.names if any(is_known(name, other) for other in TABLES)]
        return all(is_known(name, table) for name in recognised)


def column_names(given: Sequence[str], table: str, name: str, width: int) -> Sequence[str]:
    """Return the column names that the user's `--columns` options give to the file `name`.

    The file has `width` columns and holds `table`, such as "events". An option for this file wins
    over an option for the table, which wins over an option for all files. In a tie, the option with
    the most names wins, and then the last. The result is empty if no option fits.
    """
    scopes = scopes_of(table, name)
    options = [
        option for option in map(ColumnNames.parse, reversed(given)) if option.scope in scopes
    ]
    options = [option for option in options if option.fits(table, width)]
    options.sort(key=lambda option: (-scopes.index(option.scope), -len(option.names)))
    return options[0].names if options else ()
