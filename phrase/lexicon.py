"""The key phrases of a collection."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import require
from ..core.data.texts import Texts
from ..core.storage.artifact import Artifact, Folder
from ..core.storage.serialisation import stored
from .corpus import checked, keys_of
from .settings import PhraseSettings

KIND = "lexicon"


class Phrase(NamedTuple):
    phrase: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """The occurrences that no longer or stronger phrase had taken."""
    mi: float


@stored("text", "count")
@dataclass(frozen=True)
class Repeat:
    """A long passage that recurs, such as a shipping notice."""

    text: str
    count: int


@stored("phrases", "counts", "mi", "repeats", "settings")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """Phrases, best first, in the text's own spelling.

    >>> list(Lexicon.of(["機器學習", "机器学习"]))
    [Phrase(phrase='機器學習', count=0, mi=1.0)]
    """

    phrases: Texts
    counts: NDArray[np.int64]
    mi: NDArray[np.float64]
    repeats: tuple[Repeat, ...]
    settings: PhraseSettings

    @staticmethod
    def of(words: Iterable[str]) -> "Lexicon":
        """A word list as a lexicon. Of two spellings of one word, the first is kept."""
        words = [word.strip() for word in checked(words) if word.strip()]
        spellings: dict[str, str] = {}
        for key, word in zip(keys_of(words), words, strict=True):
            spellings.setdefault(key, word)
        phrases = Texts.of(spellings.values())
        counts, mi = np.zeros(len(phrases), np.int64), np.ones(len(phrases))
        return Lexicon(phrases, counts, mi, (), PhraseSettings())

    @staticmethod
    def open(folder: Folder) -> "Lexicon":
        return Artifact(folder, KIND).load(Lexicon)

    def save(self, folder: Folder) -> None:
        Artifact(folder, KIND).save(self)

    def amended(self, more: PhraseSettings) -> "Lexicon":
        """For matching: with the dictionary, stop list and removed phrases of `more` added."""
        lists = {
            name: sorted({*getattr(self.settings, name), *getattr(more, name)})
            for name in ("dictionary", "stop", "removed")
        }
        return replace(self, settings=self.settings.overridden(**lists))

    def jieba_dictionary(self) -> str:
        """The text of a file for `jieba.load_userdict`: one phrase on each line.

        It has no counts. jieba would weigh them against those of its own, far larger corpus, and
        could then split a phrase; without them it picks a frequency that keeps the phrase whole.
        """
        return "".join(f"{phrase}\n" for phrase in self.phrases)

    def __len__(self) -> int:
        return len(self.phrases)

    def __iter__(self) -> Iterator[Phrase]:
        return map(Phrase, self.phrases, self.counts.tolist(), self.mi.tolist())

    def check(self) -> None:
        require(len(self.phrases) == len(self.counts) == len(self.mi), "the lexicon is uneven")
