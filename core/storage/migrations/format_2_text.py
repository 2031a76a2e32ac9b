"""Convert a lexicon or a product layer, alone or in a model, from format 2 to format 3.

In format 3, a phrase that cannot stand as a term has no keyness. Format 2 lacks the counts of each
phrase's neighbours, so only the grammar is tested. Format 3 also links the titles that may be one
book. Those links stay empty until the next build.
"""

import numpy as np

from ...data.texts import Texts
from ...text.script import simplified
from ...text.terms import stand_as_terms
from ..serialisation import Tree


def converted(old: Tree, kind: str) -> Tree:
    if kind == "model":
        graph = old["graph"]
        return old | {"graph": graph | {"products": _product_layer(graph["products"])}}
    if kind == "product layer":
        return _product_layer(old)
    return _lexicon(old) if kind == "lexicon" else old


def _product_layer(old: Tree) -> Tree:
    n_items, recipe = len(old["work_index"]), old["recipe"]
    is_term = _are_terms(
        old["descriptor_keys"], recipe["statistics"]["frequencies"], recipe["lexicon"]
    )
    return old | {
        "descriptor_keyness": old["descriptor_keyness"] * is_term,
        "near_editions": old["links"]
        | {
            "indptr": np.zeros(n_items + 1, np.int32),
            "indices": np.zeros(0, np.int32),
            "weights": np.zeros(0, np.float32),
        },
        "recipe": recipe | {"lexicon": _lexicon(recipe["lexicon"])},
    }


def _lexicon(old: Tree) -> Tree:
    return old | {"keyness": old["keyness"] * _are_terms(old["phrases"], old["counts"], old)}


def _are_terms(phrases: Tree, counts: np.ndarray, lexicon: Tree) -> np.ndarray:
    keys = [simplified(phrase).lower() for phrase in Texts(phrases["utf8"], phrases["offsets"])]
    listed = {simplified(term).lower() for term in lexicon["settings"]["dictionary"]}
    return stand_as_terms(keys, listed, counts)
