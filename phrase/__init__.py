"""Text to key phrases, without a dictionary.

`extract` finds a `Lexicon` in documents, subjects first, and `match` counts its phrases in each.
A `PhraseIndex` keeps documents sorted, so that they can be added, removed and asked about.
`normaliser` is the hidden key by which spellings match across script, width and case.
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
