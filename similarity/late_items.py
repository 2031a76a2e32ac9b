"""Read a few items with the lexicon of a whole catalogue."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ..core.dataset import TEXT_FIELDS, Catalogue
from ..core.texts import Texts
from ..phrase import Lexicon
from ..phrase.alphabet import HAN, N_SYMBOLS, encode, folding_table, kinds
from ..phrase.corpus import Corpus
from ..phrase.matching import MOST_SHARING


def without_notices(items: Catalogue, lexicon: Lexicon) -> Catalogue:
    """The items without the passages that the lexicon knows as shared by many.

    A few new items cannot show by themselves that a passage is a notice.
    """
    notices = [repeat.text for repeat in lexicon.repeats if repeat.count > MOST_SHARING]
    cut = {
        name: Texts.of(
            reduce(lambda rest, notice: rest.replace(notice, "\n"), notices, text) for text in cells
        )
        for name, cells in items.columns.items()
        if name in ("description", "foreword")
    }
    return replace(items, columns={**items.columns, **cut})


def narrowed(lexicon: Lexicon, items: Catalogue) -> Lexicon:
    """The lexicon without the Chinese phrases whose first two characters the items lack.

    Looking up every phrase would cost more than all the rest of an update.
    """
    text = Corpus.of(cell for name in TEXT_FIELDS for cell in items.column(name)).folded
    utf8, offsets = lexicon.phrases.utf8, lexicon.phrases.offsets
    characters = folding_table()[encode(utf8.tobytes().decode() + "  ")]
    # In UTF-8 every byte but 10xxxxxx starts a character.
    starts = np.append(0, np.cumsum(utf8 >> 6 != 2))[offsets]
    first, second = characters[starts[:-1]], characters[starts[:-1] + 1]
    chinese = (np.diff(starts) > 1) & (kinds()[first] == HAN) & (kinds()[second] == HAN)
    scale = np.int64(N_SYMBOLS)
    held = np.append(np.sort(text[:-1] * scale + text[1:]), scale**2)
    sought = first * scale + second
    kept = np.flatnonzero(~chinese | (held[np.searchsorted(held, sought)] == sought))
    return replace(
        lexicon,
        phrases=lexicon.phrases.take(kept),
        counts=lexicon.counts[kept],
        mi=lexicon.mi[kept],
    )
