"""Find unread columns of actions or ratings. If one is missed, every row would count as a sale."""

from collections import Counter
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
_PLAINLY = 0.9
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
    """Stop reading a column as the event type if its header may mean something else.

    Examples are `type`, and an `event_name` that may hold the names of concerts. The column's
    values can then decide whether it holds event types.
    """
    header = table.headers("event")[0]
    if is_vague(header) or (
        _is_of_sales(table)
        and not find_headers([header], aliases("events")["event"])
        and not any(meanings(labels(table.cells[header]).values, table))
    ):
        del table.file_report.columns["event"]


def find_actions(table: MappedTable, unread: Sequence[str]) -> Iterator[str]:
    """Look among the `unread` headers for a column of event types, such as "view" and "buy".

    If the table has no event column yet, use that column. Yield an error message for each other
    column that may hold event types or ratings.
    """
    columns = {
        header: labels(table.cells[header])
        for header in sorted(unread, key=lambda header: (not is_hinted(header), header))
        if remembered(table, header) != ""
    }
    columns = {header: cells for header, cells in columns.items() if len(cells.values)}
    for header, cells in columns.items():
        if table.is_open("event") and _holds_actions(table, header, cells):
            use(table, header, "event", "known actions")
    for header, cells in columns.items():
        settled = header in table.headers("event") or is_bystander(header)
        if not settled and (doubt := _doubt(table, header, cells)):
            yield doubt


def _is_of_sales(table: MappedTable) -> bool:
    return "order_id" in table or "quantity" in table


def _shares(table: MappedTable, cells: Categorical) -> Counter[str | None]:
    """Return the share of non-blank cells that name each kind of event, with None for unknown."""
    shares: Counter[str | None] = Counter()
    if len(cells.values) <= FEW_VALUES:
        counts = cells.counts()
        for kind, share in zip(meanings(cells.values, table), counts / counts.sum(), strict=True):
            shares[kind] += share
    return shares


def _holds_actions(table: MappedTable, header: str, cells: Categorical) -> bool:
    shares = _shares(table, cells)
    kinds = shares.keys() - {None, "ignore"}
    if remembered(table, header) == "event" or (kinds and is_vague(header) and not shares[None]):
        return True
    if not kinds or 2 * cells.codes.count() < len(table.rows):
        return False
    if is_bystander(header):
        return not shares[None] and ({"view", "purchase"} <= kinds or {"loan", "return"} <= kinds)
    if _is_of_sales(table) and not is_hinted(header):
        # Order tables have misleading columns, such as a delivery method `download` or small
        # numbers.
        in_words = read_numbers(cells.values).is_nan().all()
        return in_words and not shares[None] and bool(kinds & _SALES) and kinds != {"purchase"}
    return not shares[None] or ("view" in kinds and 1 - shares[None] >= _PLAINLY)


def _doubt(table: MappedTable, header: str, cells: Categorical) -> str | None:
    ratings = table.is_open("rating") and _may_be_ratings(table, header, cells)
    actions = table.is_open("event") and _may_be_actions(table, header, cells)
    if not is_hinted(header) and not read_numbers(cells.values).is_nan().any():
        # Bare numbers may be ratings or action codes. Ignore them if the table already has either.
        if not (table.is_open("rating") and table.is_open("event")):
            return None
        owners = (owner for owner in ("customer_id", "item_id") if owner in table)
        if (ratings or actions) and any(describes(table, header, owner, 3) for owner in owners):
            remember(table, header, "")
            return None
    cures = []
    if ratings:
        cures.append(f"If those are ratings, add {option('rating', header)}.")
    if actions:
        cures.append(f"If they are actions, add {option('event', header)}, and {HOW_TO_NAME}.")
    if not cures:
        return None
    return (
        f"{header} holds {some(map(masked, cells.values.sort()), 10)}. {' '.join(cures)} If they "
        f"say nothing of what was done or liked, add --map {'event' if actions else 'rating'}=."
    )


def _may_be_ratings(table: MappedTable, header: str, cells: Categorical) -> bool:
    stars = as_stars(cells.values)
    numbers = read_numbers(stars)
    if mentions(header, "headers.ratings"):
        return cells.spread(numbers.is_between(-10, 100)).sum() >= _PLAINLY * cells.codes.count()
    if is_hinted(header) or is_vague(header) or _is_of_sales(table):
        return False
    in_steps = numbers.is_between(0, 10) & (numbers * 2 % 1 == 0)
    return _is_scale(cells, in_steps) and (numbers > 1).any()


def _may_be_actions(table: MappedTable, header: str, cells: Categorical) -> bool:
    shares = _shares(table, cells)
    if not shares or mentions(header, "headers.ratings"):
        return False
    kinds = shares.keys() - {None, "ignore"}
    telling = len(kinds) > 1 or bool(kinds & {"view", "loan"})
    if telling and shares[None] <= 0.5 and (kinds & _SALES or not _is_of_sales(table)):
        return True
    codes = cells.values.str.contains("^(?:-?[0-9]{1,2}|[A-Za-z])$")
    if mentions(header, "headers.actions"):
        is_serial = mentions(header, "headers.identifiers") and cells.counts().max() == 1
        return not is_serial and (_is_scale(cells, codes) or not _is_of_sales(table))
    if _is_of_sales(table):
        return False
    if is_vague(header) or mentions(header, "headers.labels"):
        return _is_scale(cells, codes)
    numbers = read_numbers(cells.values)
    return _is_scale(cells, numbers.is_in([*map(float, range(-1, 11))])) and (numbers > 1).any()


def _is_scale(cells: Categorical, fitting: pl.Series) -> bool:
    """Return whether a column looks like a rating scale, such as 1 to 5.

    `fitting` says for each distinct value whether it belongs to the scale. At least two values must
    belong, and they must cover nearly all the filled cells and more than half of all cells.
    """
    fits = cells.spread(fitting).sum()
    return (
        fitting.sum() > 1 and fits >= _PLAINLY * cells.codes.count() and 2 * fits > len(cells.codes)
    )
