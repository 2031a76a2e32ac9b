"""Id resolution: from an id as a file spells it to the product that it names.

A catalogue remembers its other ids (variants' SKUs, copies, ISBNs) in one column for each header,
named `id:` and the header's key, with the ids of a product on separate lines. Requests find an
item by the same columns and keys, in `Catalogue.index`. A file also has a header, which tells
apart two numberings that overlap.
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
"""The column of ids that differ from a product's own only in case."""

# Two numberings that both count up from 1 share most of their ids by chance.
_SERIAL = "^[0-9]{1,7}$"


@dataclass(frozen=True)
class Match:
    header: str
    ids: Categorical
    """Each row's product, or else its own id."""
    found: pl.Series
    """Whether that is a product of the catalogue."""
    renamed: pl.DataFrame
    """`item_id` and `product`, for each id that is not its product's own."""


class Products:
    """Looks up the items of a catalogue frame."""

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
        """Each column of ids looked up, the one that finds most rows first."""
        matches = [self._match(header, ids) for header, ids in columns.items()]
        return sorted(matches, key=lambda match: (-match.found.sum(), not len(match.ids.values)))

    def _match(self, header: str, ids: Categorical) -> Match:
        values = ids.values
        if not len(self.items):
            return Match(header, ids, pl.repeat(False, len(ids.codes), eager=True), pl.DataFrame())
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
        # An unknown copy number 5 must not pass for title number 5.
        strangers = where(values, found[""].is_not_null(), lambda taken: f"{header}:" + taken)
        return Match(
            header,
            ids.map(lambda _: products.fill_null(strangers)),
            ids.spread(products.is_not_null()).fill_null(False),
            pl.DataFrame({"item_id": values, "product": products}).filter(values != products),
        )

    def _is_own(self, numbering: str) -> bool:
        """Whether the catalogue's own ids were taken from this numbering."""
        table = self._numberings[numbering]
        return (table["other"] == table["item_id"]).sum() * 2 >= table["item_id"].n_unique()

    def by_other_id(self, ids: pl.Series) -> pl.Series:
        """The product that has each id among its others. A serial number finds none."""
        keys = unless(isbn_keys(ids), ids.str.contains(_SERIAL))
        return pl.select(
            pl.coalesce(_look_up(keys, t) for t in self._numberings.values())
        ).to_series()

    def by_title(self, titles: pl.Series) -> pl.Series:
        """The one product with each title, which may be followed by ` - ` and a variant's name."""
        if "title" not in self.items:
            return titles.clear(len(titles))
        table = self.items.select("item_id", key="title").unique("key", keep="none")
        products = _look_up(titles, table)
        return products.fill_null(_look_up(titles.str.extract("^(.+) - "), table))


def plainly_spelt(ids: pl.Series) -> bool:
    """Whether each id is its own key, so that `same_items` can find no two to join."""
    return not ids.str.contains(r"[^ -`]").any() and isbn_keys(ids).equals(ids)


def same_items(
    items: pl.DataFrame,
) -> pl.DataFrame:
    """`item_id` and `product` for each id that is another spelling of a product's.

    `items` has distinct `item_id`s, their `title`s, and `since`: the number of the first file that
    named each, or null for those that must stay. Ids are one product if they are one ISBN, or
    differ only in case and have one title. The oldest spelling is kept.
    """
    ids = pl.col("item_id")
    keys = isbn_keys(items["item_id"])
    ranked = items.with_columns(
        isbn=keys, upper=ids.str.to_uppercase(), name=pl.col("title").str.to_lowercase()
    )
    # Two spellings cannot both be their key, so only the keys of unusual ids can be shared.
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
    """The numbering that finds most rows: the catalogue's own, unless another finds over half."""
    rows = ids.counts()
    hits = {name: rows @ products.is_not_null().to_numpy() for name, products in found.items()}
    return max(hits, key=lambda name: hits[name] if not name or hits[name] * 2 >= rows.sum() else 0)


def _by_key(ids: pl.DataFrame) -> pl.DataFrame:
    """An id that two products share names neither."""
    ids = ids.drop_nulls()
    keyed = ids.with_columns(key=isbn_keys(ids["other"])).sort(pl.col("other") != pl.col("item_id"))
    return keyed.unique(["key", "item_id"], keep="first").unique("key", keep="none")


def _look_up(keys: pl.Series, table: pl.DataFrame) -> pl.Series:
    return keys.to_frame("key").join(table, "key", "left", maintain_order="left")["item_id"]
