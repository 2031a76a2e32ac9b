"""Convert ratings to fractions of their scale, which is detected unless the user gives it."""

import re

import polars as pl

from ..cells.categorical import each_distinct
from ..schema.word_lists import key, keys
from ..table.reader import Reader
from .lines import NEW

_SCALES = (5, 10, 20, 100)


def as_stars(cells: pl.Series) -> pl.Series:
    """Convert ratings written as stars, words or fractions to plain numbers, still as text.

    >>> as_stars(pl.Series(["★★☆☆☆", "力荐", "4.0 out of 5 stars", "3"])).to_list()
    ['2', '5', '4.0', '3']
    """
    if cells.cast(pl.Float32, strict=False).null_count() == cells.null_count():
        return cells
    return each_distinct(cells, _stars, pl.String)


def _stars(text: str) -> str:
    if re.fullmatch(r"\s*[★⭐☆\ufe0f]+\s*", text):
        return str(text.count("★") + text.count("⭐"))
    named = (stars for stars in "12345" if key(text) in keys(f"stars.{stars}"))
    return next(named, None) or re.sub(r"(?<=[0-9]) ?(?:(?:/|out of) ?(?:5|10)\b.*|分)$", "", text)


def with_rating_shares(lines: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """Convert the ratings of the newly read rows to the range 0 to 1, so 4 of 5 stars is 0.8.

    The highest possible rating comes from the settings, or else is detected. Rows outside the scale
    are dropped. On a scale above 1, a rating of 0 means no rating.
    """
    rating = pl.col("rating")
    ratings = lines.select(rating.filter(NEW & rating.is_not_null())).to_series()
    if not len(ratings):
        return lines
    scale = reader.settings.rating_scale
    if scale is None:
        # The 99th percentile keeps one mistyped 55 from making the scale 100.
        top = ratings.quantile(0.99, "higher") or 0
        shares = top <= 1 and ((ratings > 0) & (ratings < 1)).any()
        scale = 1 if shares else next((scale for scale in _SCALES if top <= scale), _SCALES[-1])
        reader.learned["rating_scale"] = scale
        reader.report.notes.append(f"Ratings were read as out of {scale} (see --rating-scale).")
    outside = NEW & ~rating.is_between(0, scale)
    lines = reader.report.drop(lines, outside, "rating outside the scale")
    share = pl.when(~NEW).then(rating).when((rating > 0) | (scale <= 1)).then(rating / scale)
    return lines.with_columns(share.cast(pl.Float32))
