"""Find unread columns of actions or ratings. If one is missed, every row would count as a sale.

There are two rules. A column is used if it is the only one that holds nothing except event words.
Any other column that may hold actions or ratings stops the reading, and the user decides.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from ...core.messages import some
from ..cells.categorical import Categorical
from ..cells.numbers import read_numbers
from ..events.kinds import HOW_TO_NAME, labels, meanings
from ..events.ratings import as_stars
from ..schema.header_parts import mentions
from ..schema.mapping import aliases, find_headers, is_vague
from ..table.messages import masked, option
from ..table.reader import MappedTable
from .evidence import describes, remember, remembered, use

FEW_VALUES = 50
"""A column with more distinct values than this is not a column of actions."""
_NEARLY_ALL = 0.9
_SALES = {"purchase", "loan"}


def is_hinted(header: str) -> bool:
    return mentions(header, "headers.ratings") or mentions(header, "headers.actions")


def is_bystander(header: str) -> bool:
    """Return whether a header shows that its column does not say what the shopper did.

    Examples are an id, a measurement and a payment method.
    """
    is_index = header == "#1"  # pandas writes its index as a first column with no header.
    of_others = any(mentions(header, f"headers.{name}") for name in ("identifiers", "bystanders"))
    return is_index or mentions(header, "headers.measures") or (of_others and not is_hinted(header))


def unmap_unsure_event(table: MappedTable) -> None:
    """Stop treating a column as the event type if only its vague header suggested that.

    A header such as `type` or `event_name` may mean something else, such as the name of a concert.
    A later step looks at the column's values, and restores the column if they are event types.
    """
    header = table.headers("event")[0]
    if is_vague(header) or (
        _is_of_sales(table)
        and not find_headers([header], aliases("events")["event"])
        and not any(meanings(labels(table.cells[header]).values, table))
    ):
        del table.file_report.columns["event"]


def find_actions(table: MappedTable, unread: Sequence[str]) -> Iterator[str]:
    """Find the column of event types, such as "view" and "buy", among the `unread` headers.

    If exactly one column holds such words and the table has no event column yet, use that column.
    Yield an error message for each other column that may hold event types or ratings.
    """
    columns = {h: labels(table.cells[h]) for h in sorted(unread) if remembered(table, h) != ""}
    columns = {header: cells for header, cells in columns.items() if len(cells.values)}
    found = [header for header in columns if remembered(table, header) == "event"]
    found = found or [h for h, cells in columns.items() if _holds_actions(table, h, cells)]
    if table.is_open("event") and len(found) == 1:
        use(table, found[0], "event", "known actions")
    for header, cells in columns.items():
        if header in table.headers("event") or (is_bystander(header) and header not in found):
            continue
        if doubt := _doubt(table, header, cells, holds_actions=header in found):
            yield doubt


def _is_of_sales(table: MappedTable) -> bool:
    return "order_id" in table or "quantity" in table


def _kinds(table: MappedTable, cells: Categorical) -> list[str | None]:
    """Return the kind of event that each distinct value names, or None for an unknown word."""
    return meanings(cells.values, table) if len(cells.values) <= FEW_VALUES else [None]


def _holds_actions(table: MappedTable, header: str, cells: Categorical) -> bool:
    """Return whether a column says what the shopper did, such as "view" or "buy".

    Such words can mean something else: `download` may be a way of delivery, and `search` a source
    of traffic. So the test is stricter if the header suggests another meaning, or the table seems
    to list only sales. The column must then have both a word for a sale and a word for another
    event.
    """
    kinds = set(_kinds(table, cells)) - {"ignore"}
    if not kinds or None in kinds:
        return False
    if is_vague(header) or is_hinted(header):
        return True
    if is_bystander(header) or _is_of_sales(table):
        return len(kinds) > 1 and bool(kinds & _SALES)
    return 2 * cells.codes.count() >= len(table.rows)


def _doubt(table: MappedTable, header: str, cells: Categorical, holds_actions: bool) -> str | None:
    """Return an error message if an unused column may hold event types or ratings, or else None.

    The message lists the `--map` options with which the user can say what the column means.
    `holds_actions` says that the cells are already known to be words such as "view" and "buy".
    """
    numbers = read_numbers(as_stars(cells.values))
    ratings = actions = False
    if mentions(header, "headers.ratings"):
        ratings = _nearly_all(cells, numbers.is_between(-10, 100))
    elif holds_actions or _has_event_words(table, cells):
        actions = True
    elif mentions(header, "headers.actions") and not _is_of_sales(table):
        actions = len(cells.values) <= FEW_VALUES and cells.counts().max() > 1
    elif is_hinted(header) or not _is_of_sales(table):
        is_scale = _is_scale(cells, numbers.is_between(-1, 10) & (numbers * 2 % 1 == 0))
        if is_hinted(header) or is_vague(header) or mentions(header, "headers.labels"):
            actions = _is_scale(cells, cells.values.str.contains("^(?:-?[0-9]{1,2}|[A-Za-z])$"))
        elif is_scale and (numbers > 1).any() and not _describes_an_owner(table, header):
            # Bare numbers may be ratings or action codes, unless the table already has either.
            ratings = actions = table.is_open("rating") and table.is_open("event")
    cures = []
    if ratings := ratings and table.is_open("rating"):
        cures.append(f"If those are ratings, add {option('rating', header)}.")
    if actions := actions and table.is_open("event"):
        cures.append(f"If they are actions, add {option('event', header)}, and {HOW_TO_NAME}.")
    if not cures:
        return None
    return (
        f"{header} holds {some(map(masked, cells.values.sort()), 10)}. {' '.join(cures)} If they "
        f"say nothing of what was done or liked, add --map {'event' if actions else 'rating'}=."
    )


def _has_event_words(table: MappedTable, cells: Categorical) -> bool:
    """Return whether a column seems to mix event types, such as "view" and "buy".

    At least half the filled cells must be known event words. The words must name several types of
    event, or name views or loans. In a table of sales, a word for a sale must be among them.
    """
    kinds = _kinds(table, cells)
    known = set(kinds) - {None, "ignore"}
    is_telling = len(known) > 1 or bool(known & {"view", "loan"})
    if not is_telling or (_is_of_sales(table) and not known & _SALES):
        return False
    n_known = sum(count for count, kind in zip(cells.counts(), kinds, strict=True) if kind)
    return 2 * n_known >= cells.codes.count()


def _describes_an_owner(table: MappedTable, header: str) -> bool:
    """Return whether a column is a fixed property of each customer or item, like a birthday.

    If so, record that the column says nothing about the events, so that later files skip it too.
    """
    owners = (owner for owner in ("customer_id", "item_id") if owner in table)
    if is_fixed := any(describes(table, header, owner, 3) for owner in owners):
        remember(table, header, "")
    return is_fixed


def _nearly_all(cells: Categorical, fitting: pl.Series) -> bool:
    """Return whether nearly all filled cells pass a test.

    `fitting` holds the test's result for each distinct value of `cells`.
    """
    return cells.spread(fitting).sum() >= _NEARLY_ALL * cells.codes.count()


def _is_scale(cells: Categorical, fitting: pl.Series) -> bool:
    """Return whether a column looks like a scale, such as ratings from 1 to 5.

    `fitting` marks the values that belong to the scale. Most rows must hold one of those values,
    and at least two different ones must occur.
    """
    is_filled = 2 * cells.codes.count() > len(cells.codes)
    return fitting.sum() > 1 and is_filled and _nearly_all(cells, fitting)
