"""Text to key phrases, without a dictionary.

`extract` finds a `Lexicon` in documents, and `match` counts a lexicon's phrases in each of them.
`folding` is the hidden key by which spellings match across script, width and case.
"""

from .alphabet import folding
from .extraction import extract
from .lexicon import Lexicon, Phrase, Repeat
from .matching import Matches, match
from .settings import PhraseSettings

__all__ = [
    "Lexicon",
    "Matches",
    "Phrase",
    "PhraseSettings",
    "Repeat",
    "extract",
    "folding",
    "match",
]
