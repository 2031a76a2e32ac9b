"""Convert a model from format 1 to format 2.

In format 1, a link between items could come from a single shopper. So the methods' data is derived
again, and only the blend's learned weights are kept. Blocks and pins are already in
`standing.json`. Format 1 has no records of the shop's files. `ingest/migration.py` estimates them
at the first update.
"""

import re
import unicodedata

import numpy as np

from ...data.texts import Texts
from ...text.patterns import CONTACT
from ..serialisation import Tree, pack, unpack
from .format_1_text import product_layer

MIN_SHOPPERS = 2


def model(old: Tree) -> Tree:
    products = product_layer(old["graph"]["products"])
    products |= {"items": _without_contacts(products["items"])}
    blend = old["prepared"].get("blend")
    return {
        "graph": old["graph"]
        | {"products": products, "min_shoppers": MIN_SHOPPERS, "findings": None},
        "settings": old["settings"] | {"min_shoppers": MIN_SHOPPERS},
        "prepared": {},
        "inherited": _training(blend) if blend and blend["lesson"] else None,
        "recipe": old["recipe"] or {},
        "records": None,
        "live": _live(products["items"], old["recipe"] or {}),
    }


def _live(items: Tree, recipe: Tree) -> Tree:
    """Build the stock, guest id and time zone data that a model saved in file format 1 lacks.

    The result is the saved form of a `LiveState`. `recipe` holds the options with which the shop's
    files were read. Format 1 did not record whether an item was sold out or taken off sale. So
    every unavailable item that came from the shop's catalogue is treated as sold out.
    """
    return {
        "mark": {"journal": "", "deletions": 0, "events": 0, "changes": 0},
        "sold_out": np.flatnonzero(items["listed"] & ~items["available"]).astype(np.int32),
        "guests": [id_.lower() for id_ in recipe.get("guest_ids", ())],
        "utc_offset": recipe.get("utc_offset"),
    }


def _training(blend: Tree) -> Tree:
    rankers = {
        name: one | {"medians": one["usual"], "ceilings": np.full_like(one["usual"], np.inf)}
        for name, one in blend["weighings"].items()
    }
    return {
        "rankers": rankers,
        "report": blend["lesson"] | {"validation": blend["lesson"]["checks"]},
        "damping": None,
    }


def _without_contacts(items: Tree) -> Tree:
    """Blank the titles that contain contact details, for items not in the shop's own catalogue.

    Such titles come from order lines, where they can hold a buyer's phone number or address.
    """
    if "title" not in items["columns"] or items["listed"].all():
        return items
    titles = zip(unpack(Texts, items["columns"]["title"]), items["listed"], strict=True)
    clean = Texts.of(
        title if listed or not re.search(CONTACT, unicodedata.normalize("NFKC", title)) else ""
        for title, listed in titles
    )
    return items | {"columns": items["columns"] | {"title": pack(clean)}}
