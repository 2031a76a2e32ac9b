"""Convert a lexicon, a phrase index or a product layer from format 1 to format 2.

Format 2 adds keyness, a score for how likely a phrase is to name a subject. Format 1 lacks the text
needed to compute keyness, so it is estimated from the saved counts, assuming that no phrase repeats
within a document.
"""

import numpy as np

from ...data.texts import Texts
from ...text.keyness import evidence, keyness
from ...text.script import simplified
from ..serialisation import Tree


def lexicon(old: Tree) -> Tree:
    counts = old["counts"]
    keys = [simplified(phrase).lower() for phrase in _strings(old["phrases"])]
    return old | {
        "keyness": keyness(keys, counts, counts) * evidence(counts),
        "frequencies": counts.astype(np.int32),
        "n_documents": int(counts.max(initial=0)),
    }


def phrase_index(old: Tree) -> Tree:
    return old


def product_layer(old: Tree) -> Tree:
    recipe = old["recipe"]
    frequencies = recipe["statistics"]["frequencies"]
    scores = keyness(_strings(old["descriptor_keys"]), frequencies, frequencies)
    return old | {
        "descriptor_keyness": scores.astype(np.float32),
        "recipe": recipe | {"lexicon": lexicon(recipe["lexicon"])},
    }


def _strings(texts: Tree) -> list[str]:
    return list(Texts(texts["utf8"], texts["offsets"]))
