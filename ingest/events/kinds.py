"""Read each event's kind from the user's codes, the platform's words or the standard words."""

from collections.abc import Iterator

import polars as pl

from ...core.data.event_words import EVENT_WORDS, event_kind
from ...core.data.events import Kind
from ...core.data.ids import normalised_id
from ...core.messages import some
from ..cells.categorical import Categorical, stripped
from ..cells.text import read_line
from ..schema.word_lists import key
from ..settings import event_code
from ..table.messages import masked
from ..table.reader import MappedTable
from .lines import LOAN

RETURNED, RENEWAL, OTHER = -1, -2, -3
"""Temporary kinds that are used only while a file is parsed. No stored line has them."""
HOW_TO_NAME = f"say what each means with --event CODE=KIND, where KIND is {', '.join(EVENT_WORDS)}"

_CODES = {kind.name.lower(): int(kind) for kind in Kind}
_CODES |= {"loan": LOAN, "return": RETURNED, "renewal": RENEWAL}
_AT_A_LOAN_DESK = {"checkout": "loan", "checkin": "return"}
"""The meanings of these two words in a column that has both, as a library's does. On its own,
"checkout" means a shop's sale."""


def meanings(words: pl.Series, table: MappedTable) -> list[str | None]:
    """Return the kind of event, such as "purchase", that each of an event column's `words` means.

    An unknown word gives None. The user's `--event CODE=KIND` options take priority.
    """
    given = {_code_key(code): kind for code, kind in map(event_code, _codes(words, table))}
    own = {key(word): kind for word, kind in table.layout.events.items()}

    def usual(word: str) -> str | None:
        return own.get(key(word), "ignore") if own else event_kind(word)

    return [given.get(_code_key(word)) or usual(word) for word in words]


def unknown_events(table: MappedTable) -> Iterator[str]:
    """Yield an error message if the column that gives each event's type cannot be understood.

    That happens if most rows hold an unknown word, or if only some of the column's numeric codes
    have a known meaning.
    """
    if "event" not in table:
        return
    events = labels(table.text("event"))
    unknown = pl.Series([kind is None for kind in meanings(events.values, table)], dtype=pl.Boolean)
    counted = events.codes.is_not_null()
    if (of_items := counted & table.text("item_id").is_not_null()).any():
        counted = of_items
    codes = events.values.str.contains("^-?[0-9]+$")
    some_codes = (codes & unknown).any() and (codes & ~unknown).any()
    if some_codes or 2 * events.spread(unknown).filter(counted).sum() > counted.sum():
        yield (
            f"under {table.headers('event')[0]}, these are no known events: "
            f"{some(map(masked, events.values.filter(unknown).sort()), 20)}. Please {HOW_TO_NAME}. "
            "Only if every row is a purchase, leave the column out with --map event=."
        )


def read_kinds(table: MappedTable) -> pl.Series:
    """Return an integer code for each row's type of event, such as a view or a purchase.

    The code is a `Kind`, `LOAN`, `RETURNED` or `RENEWAL`. An unknown or ignored word gives `OTHER`,
    and a blank cell gives null.
    """
    events = labels(table.text("event"))
    kinds = meanings(events.values, table)
    if (codes := _codes(events.values, table)) != table.reader.settings.event_codes:
        table.reader.learned["event_codes"] = codes
    others = sorted(w for w, k in zip(events.values, kinds, strict=True) if k in (None, "ignore"))
    if others and not table.layout.events:
        table.note(
            f"under {table.headers('event')[0]}, these events do not count: "
            f"{some(map(masked, others))}. If one should, add --event CODE=KIND."
        )
    return events.spread(
        pl.Series([_CODES.get(kind or "", OTHER) for kind in kinds], dtype=pl.Int8)
    )


def labels(cells: pl.Series) -> Categorical:
    """Clean a column that has few distinct words or codes, and return it as a categorical."""
    return Categorical.of(cells).map(lambda values: stripped(read_line(values)))


def _codes(words: pl.Series, table: MappedTable) -> tuple[str, ...]:
    """Return the `CODE=KIND` rules that say what the words in an event column mean.

    These are the user's `--event` options. If `words` has both "checkout" and "checkin", the file
    is a lending library's, so rules are added that read them as a loan and a return.
    """
    given = table.reader.settings.event_codes
    if not _AT_A_LOAN_DESK.keys() <= set(map(key, words)):
        return given
    return tuple(dict.fromkeys([*(f"{w}={kind}" for w, kind in _AT_A_LOAN_DESK.items()), *given]))


def _code_key(code: str) -> str:
    """Normalise an event code, so that `1` and `1.0` compare as equal but `-1` differs."""
    code = normalised_id(code)
    return code if code.lstrip("-").replace(".", "").isdecimal() else key(code)
