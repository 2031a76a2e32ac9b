"""Find key phrases in Chinese text, without a dictionary.

`extract` finds the key phrases of some documents and returns a `Lexicon`. `match` counts a
lexicon's phrases in each document. A `PhraseIndex` is a collection whose documents can be added,
removed and searched. `normaliser` makes spellings match across script, width and case.
"""

from .characters import normaliser
from .extraction import extract
from .index import PhraseIndex, Usage
from .lexicon import Lexicon, Phrase, Repeat
from .matching import Matches, match
from .settings import PhraseSettings

__all__ = [
    "Lexicon",
    "Matches",
    "Phrase",
    "PhraseIndex",
    "PhraseSettings",
    "Repeat",
    "Usage",
    "extract",
    "match",
    "normaliser",
]
