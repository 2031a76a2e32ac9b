"""The lexicon: the key phrases of a collection, with their statistics."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, gather, require
from ..core.data.texts import Texts
from ..core.storage.artifact import Artifact, Folder
from ..core.storage.serialisation import stored
from ..core.text.keyness import evidence, keyness
from .corpus import checked, keys_of
from .settings import PhraseSettings

KIND = "lexicon"


class Phrase(NamedTuple):
    """One entry of a lexicon."""

    phrase: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """The occurrences that no longer or stronger phrase had taken."""
    mi: float
    """Its mutual information."""


@stored("text", "count")
@dataclass(frozen=True)
class Repeat:
    """A long passage that recurs, such as a shipping notice."""

    text: str
    count: int


@stored("phrases", "counts", "mi", "keyness", "frequencies", "n_documents", "repeats", "settings")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """Phrases, best first, in the text's own spelling. Iterating gives a `Phrase` for each.

    >>> from tuijian.phrase import extract
    >>> lexicon = extract(["我們", "我們", "我們", "園藝", "園藝"])
    >>> list(lexicon.phrases), lexicon.counts.tolist(), (lexicon.keyness > 0).tolist()
    (['園藝', '我們'], [2, 3], [True, False])

    Attributes:
        phrases: The phrases.
        counts: The occurrences of each that no longer or stronger phrase had taken.
        mi: The mutual information of each.
        keyness: How much of a subject each is. Filler has zero.
        frequencies: How many documents hold each. Zero in a word list.
        n_documents: How many documents the phrases were found in.
        repeats: The long passages that recur, largest first.
        settings: What the phrases were found with. Matching uses its lists of terms.
    """

    phrases: Texts
    counts: NDArray[np.int64]
    mi: NDArray[np.float64]
    keyness: NDArray[np.float64]
    frequencies: Indices
    n_documents: int
    repeats: tuple[Repeat, ...]
    settings: PhraseSettings

    @staticmethod
    def of(words: Iterable[str]) -> "Lexicon":
        """Make a lexicon of a word list.

        >>> list(Lexicon.of(["機器學習", "机器学习"]))
        [Phrase(phrase='機器學習', count=0, mi=1.0)]

        Args:
            words: The terms. Of two spellings of one, the first is kept.

        Raises:
            InputError: If `words` is one string, or holds something that is not text.
        """
        words = [word.strip() for word in checked(words) if word.strip()]
        spellings: dict[str, str] = {}
        for key, word in zip(keys_of(words), words, strict=True):
            spellings.setdefault(key, word)
        phrases = Texts.of(spellings.values())
        counts, mi = np.zeros(len(phrases), np.int64), np.ones(len(phrases))
        scores = keyness(list(spellings), counts, counts)
        return Lexicon(
            phrases, counts, mi, scores, counts.astype(np.int32), 0, (), PhraseSettings()
        )

    @staticmethod
    def open(folder: Folder) -> "Lexicon":
        """Open a saved lexicon. `save` has an example.

        Args:
            folder: Where `save` or `tuijian phrases --out` put it.

        Raises:
            ArtifactError: If the folder holds no lexicon, or a damaged one.
        """
        return Artifact(folder, KIND).load(Lexicon)

    def save(self, folder: Folder) -> None:
        """Save the lexicon as a new version in a folder.

        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     Lexicon.of(["園藝"]).save(folder)
        ...     list(Lexicon.open(folder).phrases)
        ['園藝']

        Args:
            folder: A new or empty folder, or one that holds a lexicon.

        Raises:
            ArtifactError: If the folder holds anything else.
        """
        Artifact(folder, KIND).save(self)

    def amended(self, more: PhraseSettings) -> "Lexicon":
        """This lexicon with more terms to match, or to pass over.

        >>> Lexicon.of(["園藝"]).amended(PhraseSettings(stop=("盆栽",))).settings.stop
        ('盆栽',)

        Args:
            more: Settings whose `dictionary`, `stop` and `removed` are added to the lexicon's.
        """
        lists = {
            name: sorted({*getattr(self.settings, name), *getattr(more, name)})
            for name in ("dictionary", "stop", "removed")
        }
        return replace(self, settings=self.settings.overridden(**lists))

    def jieba_dictionary(self) -> str:
        """The text of a file for `jieba.load_userdict`: one phrase on each line.

        It has no counts. jieba would weigh them against those of its own, far larger corpus, and
        could then split a phrase; without them it picks a frequency that keeps the phrase whole.

        >>> Lexicon.of(["園藝", "盆栽"]).jieba_dictionary().split()
        ['園藝', '盆栽']
        """
        return "".join(f"{phrase}\n" for phrase in self.phrases)

    def keyness_of(
        self,
        keys: list[str],
        counts: NDArray,
        frequencies: NDArray,
        burstiness: NDArray | float = 0.0,
    ) -> NDArray[np.float64]:
        """The keyness of any terms: as it was measured in extraction, or else from these figures.

        Being rare does not count against a phrase here, since it does stand in the text at hand.

        >>> ones = np.ones(2)
        >>> (Lexicon.of([]).keyness_of(["园艺", "我们"], ones, ones) > 0).tolist()
        [True, False]

        Args:
            keys: The terms, normalised.
            counts: How often each occurs in the documents at hand.
            frequencies: How many of those hold each.
            burstiness: The residual IDF of each.
        """
        listed = set(keys_of(self.settings.dictionary))
        estimates = keyness(keys, counts, frequencies, burstiness, listed)
        measured = gather(self.keyness / evidence(self.counts), self._rows(keys), 0)
        return np.where((self.frequencies_of(keys) > 0) & (measured > 0), measured, estimates)

    def frequencies_of(self, keys: list[str]) -> Indices:
        """How many of the lexicon's own documents hold each term, or zero if it is not here.

        >>> from tuijian.phrase import extract
        >>> extract(["園藝", "園藝，園藝"]).frequencies_of(["园艺", "盆栽"]).tolist()
        [2, 0]

        Args:
            keys: The terms, normalised.
        """
        return gather(self.frequencies, self._rows(keys), 0)

    def _rows(self, keys: list[str]) -> Indices:
        return np.fromiter((self._row_of.get(key, -1) for key in keys), np.int32, len(keys))

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(keys_of(self.phrases))}

    def __len__(self) -> int:
        return len(self.phrases)

    def __iter__(self) -> Iterator[Phrase]:
        return map(Phrase, self.phrases, self.counts.tolist(), self.mi.tolist())

    def check(self) -> None:
        columns = self.counts, self.mi, self.keyness, self.frequencies
        require(all(len(column) == len(self) for column in columns), "the lexicon is uneven")
