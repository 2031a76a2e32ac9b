"""Count the searches for each query. A query may be personal, so a rare one is never listed."""

import polars as pl

from ...core.arrays import DAY
from .credit import SHOWN_AT, Credit

FEWEST_SEARCHERS = 3
"""A query is listed, and outlasts its lists, only if this many shoppers typed it."""
SEARCHES = pl.Schema(
    {"day": pl.Int64, "query": pl.String}
    | dict.fromkeys(("searches", "not_found", "clicks"), pl.Int64)
)


def searches(credit: Credit, since: float) -> pl.DataFrame:
    """Count the searches for each query on each local day, from the UTC time `since` on.

    Only the queries that several shoppers typed are counted, because a rare query may be personal.
    """
    archive = credit.history.archive
    stored = archive.read("searches", archive.days("searches"))
    kept = _kept_searches(credit).filter(since <= SHOWN_AT)
    kept = kept.filter(~(SHOWN_AT // DAY).cast(pl.Int64).is_in(archive.days("searches")))
    rows = pl.concat([*stored, _by_day(kept)])
    return rows.filter(pl.col("day") >= credit.clock.local(since) // DAY)


def store_searches(credit: Credit, days: list[int]) -> None:
    """Save the daily search counts of these UTC days, for queries that several shoppers typed.

    The records of single searches are kept for at most `keep_days` days, but these counts stay.
    """
    archive, kept = credit.history.archive, _kept_searches(credit)
    for day in {*days}.difference(archive.days("searches")):
        if len(of_day := kept.filter(day == SHOWN_AT // DAY)):
            archive.write("searches", day, _by_day(of_day))


def stored_queries(credit: Credit) -> pl.Series:
    """Return the search queries whose daily counts are saved in the archive.

    A query is saved only if several shoppers typed it, because a rare query may be personal.
    """
    archive = credit.history.archive
    stored = archive.read("searches", archive.days("searches"))
    return pl.concat([SEARCHES.to_frame(), *stored])["query"].unique()


def _kept_searches(credit: Credit) -> pl.DataFrame:
    """Return the recorded lists of search results, each with its number of `clicks`.

    Only the queries that several shoppers have typed are included.
    """
    lists = credit.placed(credit.history.lists_with_queries())
    # A guest who signs in is still one shopper.
    of_session = pl.when(pl.col("session").is_not_null()).then(
        pl.col("customer").max().over("session")
    )
    lists = lists.with_columns(shopper=pl.coalesce("customer", of_session, "session"))
    is_common = pl.col("shopper").drop_nulls().n_unique().over("query") >= FEWEST_SEARCHERS
    lists = lists.filter(is_common | pl.col("query").is_in(stored_queries(credit).implode()))
    days = range(2**31) if len(lists) else range(0)
    clicks = credit.clicks(days, pl.col("query").is_not_null()).select("list", "item").unique()
    return lists.join(clicks.group_by("list").len("clicks"), "list", "left")


def _by_day(lists: pl.DataFrame) -> pl.DataFrame:
    counts = lists.group_by("day", "query").agg(
        searches=pl.col("found").count(),
        not_found=(pl.col("found") == 0).sum(),
        clicks=pl.col("clicks").sum(),
    )
    return counts.cast(SEARCHES)
