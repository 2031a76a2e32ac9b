"""From format 1 to 2: a model.

Its links may rest on one shopper, so its methods are derived again, and only what the blend had
learned is carried over. Its blocks and pins are in `standing.json` already. It has no records:
they are made from its dataset when it is first updated.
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
    """It kept no difference between an item that is sold out and one that is off sale."""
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
    """An unlisted item's title is from an order line. One with contact details is blanked."""
    if "title" not in items["columns"] or items["listed"].all():
        return items
    titles = zip(unpack(Texts, items["columns"]["title"]), items["listed"], strict=True)
    clean = Texts.of(
        title if listed or not re.search(CONTACT, unicodedata.normalize("NFKC", title)) else ""
        for title, listed in titles
    )
    return items | {"columns": items["columns"] | {"title": pack(clean)}}
