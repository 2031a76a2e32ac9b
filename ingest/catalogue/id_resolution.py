"""Id resolution: find the product that an id in a file refers to.

Besides its own id, a product can have other ids: variants' SKUs, barcodes of copies, and ISBNs. The
catalogue stores them in one column for each header, named `id:` plus the normalised header, with
one id on each line. Each such column is called a numbering. A file's header tells which numbering
to use when two numberings overlap. Requests use the same columns, in `Catalogue.index`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ...core.data.dataset import OTHER_IDS
from ...core.messages import counted, some
from ..cells.categorical import Categorical, unless, where
from ..cells.identifiers import isbn_keys
from ..schema.word_lists import key
from ..table.report import IngestReport

SPELLINGS = OTHER_IDS
"""The name of the column that holds other spellings of a product's own id."""

# Short numbers are ambiguous: two numberings that both count from 1 share most ids by chance.
_SERIAL = "^[0-9]{1,7}$"


@dataclass(frozen=True)
class Match:
    """The result of looking up one column of item ids in the catalogue."""

    header: str
    ids: Categorical
    """For each row, the id of its product, or the row's original id if no product was found."""
    found: pl.Series
    """Whether a product was found for each row."""
    renamed: pl.DataFrame
    """Each id that was replaced (`item_id`), and the id that replaced it (`product`)."""


class Products:
    """An index that finds a catalogue's products by their own ids, other ids or titles."""

    def __init__(self, items: pl.DataFrame) -> None:
        self.items = items
        own = items.select("item_id", other="item_id")
        others = {
            name: items.select("item_id", other=pl.col(name).str.split("\n")).explode("other")
            for name in sorted(items.columns)
            if name.startswith(OTHER_IDS)
        }
        self._numberings = {"": _by_key(own)} | {n: _by_key(ids) for n, ids in others.items()}

    def match(self, columns: Mapping[str, Categorical]) -> list[Match]:
        """Look up a file's columns of item ids, given by header, in the catalogue.

        Return one result for each column. The column with the most ids found comes first.
        """
        matches = [self._match(header, ids) for header, ids in columns.items()]
        return sorted(matches, key=lambda match: (-match.found.sum(), not len(match.ids.values)))

    def _match(self, header: str, ids: Categorical) -> Match:
        values = ids.values
        if not len(self.items):
            return Match(
                header, ids, pl.repeat(value=False, n=len(ids.codes), eager=True), pl.DataFrame()
            )
        keys = isbn_keys(values)
        found = {name: _look_up(keys, table) for name, table in self._numberings.items()}
        numbering = OTHER_IDS + key(header)
        if numbering not in found:
            numbering = _likeliest(found, ids)
        serial = values.str.contains(_SERIAL)
        elsewhere = (unless(products, serial) for products in found.values())
        products = pl.select(pl.coalesce(found[numbering], *elsewhere)).to_series()
        if self._is_own(numbering):
            products = products.fill_null(found[""])
        # An unknown id that equals a product's id gets a prefix, so copy 5 is not product 5.
        strangers = where(values, found[""].is_not_null(), lambda taken: f"{header}:" + taken)
        return Match(
            header,
            ids.map(lambda _: products.fill_null(strangers)),
            ids.spread(products.is_not_null()).fill_null(value=False),
            pl.DataFrame({"item_id": values, "product": products}).filter(values != products),
        )

    def _is_own(self, numbering: str) -> bool:
        """Return whether the id column `numbering`, such as SKU, mostly repeats the item ids."""
        table = self._numberings[numbering]
        return (table["other"] == table["item_id"]).sum() * 2 >= table["item_id"].n_unique()

    def by_other_id(self, ids: pl.Series) -> pl.Series:
        """Return the product id for each id, such as a SKU or an ISBN, or null if it is unknown.

        Short numbers are never matched, because they could match by chance.
        """
        keys = unless(isbn_keys(ids), ids.str.contains(_SERIAL))
        return pl.select(
            pl.coalesce(_look_up(keys, t) for t in self._numberings.values())
        ).to_series()

    def by_title(self, titles: pl.Series) -> pl.Series:
        """Return the id of the only product with each title, or null.

        A title may end with ` - ` and a variant's name.
        """
        if "title" not in self.items:
            return titles.clear(len(titles))
        table = self.items.select("item_id", key="title").unique("key", keep="none")
        products = _look_up(titles, table)
        return products.fill_null(_look_up(titles.str.extract("^(.+) - "), table))


def plainly_spelt(ids: pl.Series) -> bool:
    """Return whether all the ids are already normalised, so that no two can need merging."""
    return not ids.str.contains(r"[^ -`]").any() and isbn_keys(ids).equals(ids)


def same_items(items: pl.DataFrame) -> pl.DataFrame:
    """Find item ids that are different spellings of one product's id.

    Return a frame with each such spelling in `item_id`, and the id to use instead in `product`.

    Two ids name one product if they are the same ISBN, or if they differ only in case and have the
    same title. The oldest spelling becomes the product's id. `items` has the columns `item_id`,
    `title` and `since`. `since` is the number of the first file with the id, or null for an id that
    must not be replaced.
    """
    ids = pl.col("item_id")
    keys = isbn_keys(items["item_id"])
    ranked = items.with_columns(
        isbn=keys, upper=ids.str.to_uppercase(), name=pl.col("title").str.to_lowercase()
    )
    # Of two spellings, at least one differs from its normal form. Keep only such groups, for speed.
    isbn, upper = pl.col("isbn"), pl.col("upper")
    ranked = ranked.filter(
        isbn.is_in(isbn.filter(isbn != ids).implode())
        | upper.is_in(upper.filter(upper != ids).implode())
    )
    ranked = ranked.sort("since", ids.str.contains("[- ]"), -ids.str.len_bytes().cast(int), ids)
    product = pl.col("product")
    pairs = (
        ranked.with_columns(product=ids.first().over("isbn"))
        .with_columns(
            pl.when(pl.col("name").is_not_null())
            .then(product.first().over("upper", "name"))
            .otherwise(product)
        )
        .filter((ids != product) & pl.col("since").is_not_null())
        .select("item_id", "product")
    )
    return pairs


def note_spellings(pairs: pl.DataFrame, report: IngestReport) -> None:
    if len(pairs):
        report.notes.append(
            f"Read {counted(len(pairs), 'item id')} as another spelling of the same product, "
            f"confirmed by the check digit or the title: {examples(pairs)}."
        )


def examples(pairs: pl.DataFrame) -> str:
    return some((f"{old} as {new}" for old, new in pairs.sort("item_id").head().iter_rows()), 3)


def _likeliest(found: Mapping[str, pl.Series], ids: Categorical) -> str:
    """Decide which kind of id, such as SKUs or barcodes, a file's column `ids` holds.

    `found` gives, for each of the catalogue's id columns, the product that each distinct id
    matches, or null. The column with most matches is returned by name, and "" stands for the item
    ids themselves. Any other column must match at least half the rows.
    """
    rows = ids.counts()
    hits = {name: rows @ products.is_not_null().to_numpy() for name, products in found.items()}
    eligible = [name for name in hits if name == "" or hits[name] * 2 >= rows.sum()]
    return max(eligible, key=lambda name: hits[name])


def _by_key(ids: pl.DataFrame) -> pl.DataFrame:
    """Build a look-up table from normalised id to product, without ids that two products share."""
    ids = ids.drop_nulls()
    keyed = ids.with_columns(key=isbn_keys(ids["other"])).sort(pl.col("other") != pl.col("item_id"))
    return keyed.unique(["key", "item_id"], keep="first").unique("key", keep="none")


def _look_up(keys: pl.Series, table: pl.DataFrame) -> pl.Series:
    return keys.to_frame("key").join(table, "key", "left", maintain_order="left")["item_id"]
