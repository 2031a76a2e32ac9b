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
from ..core.text.terms import is_filler, stand_as_terms
from .corpus import checked, keys_of
from .settings import PhraseSettings
from .spellings import closed_up

KIND = "lexicon"


class Phrase(NamedTuple):
    """One extracted phrase, with its count and its mutual information.

    Mutual information, from 0 to 1, measures how strongly the parts of the phrase hold together.
    """

    phrase: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """The number of occurrences, except those inside a longer or stronger phrase."""
    mi: float
    """The mutual information: how strongly the phrase's parts hold together, from 0 to 1."""


@stored("text", "count")
@dataclass(frozen=True)
class Repeat:
    """A long passage that occurs several times, such as a shipping notice."""

    text: str
    count: int


@stored("phrases", "counts", "mi", "keyness", "frequencies", "n_documents", "repeats", "settings")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """The key phrases of a collection, best first, spelled as the documents spell them.

    Iterating over a lexicon yields a `Phrase` for each entry.

    >>> from tuijian.phrase import extract
    >>> lexicon = extract(["我們", "我們", "我們", "園藝", "園藝"])
    >>> list(lexicon.phrases), lexicon.counts.tolist(), (lexicon.keyness > 0).tolist()
    (['園藝', '我們'], [2, 3], [True, False])

    Attributes:
        phrases: The phrases.
        counts: Each phrase's occurrences, except those inside a longer or stronger phrase.
        mi: Each phrase's mutual information: how strongly its parts hold together.
        keyness: How likely each phrase is to name a subject. Filler, such as 我們, and a piece of
            a clause have zero.
        frequencies: How many documents contain each phrase. Zero if made from a word list.
        n_documents: How many documents the phrases were found in.
        repeats: The long passages that recur, largest first.
        settings: The settings used for extraction. `match` also uses their `dictionary`, `stop`
            and `removed` lists.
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
        """Build a lexicon from a list of words.

        >>> list(Lexicon.of(["機器學習", "机器学习"]))
        [Phrase(phrase='機器學習', count=0, mi=1.0)]

        Args:
            words: The terms. If a term appears in several spellings, the first is kept.

        Raises:
            InputError: If `words` is one string, or holds something that is not text.
        """
        words = [word.strip() for word in checked(words) if word.strip()]
        spellings: dict[str, str] = {}
        for key, word in zip(keys_of(words), words, strict=True):
            spellings.setdefault(closed_up(key), word)
        phrases = Texts.of(spellings.values())
        counts, mi = np.zeros(len(phrases), np.int64), np.ones(len(phrases))
        scores = keyness(list(spellings), counts, counts) * ~is_filler(list(spellings))
        return Lexicon(
            phrases, counts, mi, scores, counts.astype(np.int32), 0, (), PhraseSettings()
        )

    @staticmethod
    def open(folder: Folder) -> "Lexicon":
        """Open a saved lexicon. `save` has an example.

        Args:
            folder: The folder that `save` or `tuijian phrases --out` wrote.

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
        """Return a copy of this lexicon with more terms to match or to ignore.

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
        """Return the text of a file for `jieba.load_userdict`, with one phrase on each line.

        The file has no counts. jieba would compare counts with those of its own, far larger corpus,
        and could then split a phrase. Without counts, jieba picks a frequency that keeps each
        phrase whole.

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
        """Return each term's keyness: a score for how likely the term is to name a subject.

        A term that was extracted into this lexicon keeps the score from that extraction, except
        that the penalty for being rare is removed. Any other term's score is estimated from the
        arguments. A phrase that names nothing, such as 我们, gets zero.

        >>> ones = np.ones(2)
        >>> (Lexicon.of([]).keyness_of(["园艺", "我们"], ones, ones) > 0).tolist()
        [True, False]

        Args:
            keys: The terms, normalised.
            counts: How often each term occurs in the caller's documents.
            frequencies: How many of the caller's documents contain each term.
            burstiness: Each term's residual IDF.
        """
        rows, listed = self._rows(keys), set(keys_of(self.settings.dictionary))
        measured = gather(self.keyness / evidence(self.counts), rows, 0)
        is_measured = (gather(self.frequencies, rows, 0) > 0) & (measured > 0)
        scores = np.where(is_measured, measured, keyness(keys, counts, frequencies, burstiness))
        # The lexicon's verdict on a phrase stands, unless the user has listed the phrase since.
        is_judged = (rows >= 0) & np.array([key not in listed for key in keys], np.bool_)
        return scores * np.where(is_judged, measured > 0, stand_as_terms(keys, listed))

    def key_for(self, key: str) -> str:
        """Return a normalised term with the spaces and middle dots that it has in this lexicon.

        >>> Lexicon.of(["哈利·波特"]).key_for("哈利波特")
        '哈利·波特'

        Args:
            key: The term, normalised. It is returned unchanged if the lexicon lacks it.
        """
        row = self._row_of.get(closed_up(key))
        return key if row is None else self._keys[row]

    def frequencies_of(self, keys: list[str]) -> Indices:
        """Return how many of the lexicon's source documents contain each term, or 0 if unknown.

        >>> from tuijian.phrase import extract
        >>> extract(["園藝", "園藝，園藝"]).frequencies_of(["园艺", "盆栽"]).tolist()
        [2, 0]

        Args:
            keys: The terms, normalised.
        """
        return gather(self.frequencies, self._rows(keys), 0)

    def _rows(self, keys: list[str]) -> Indices:
        rows = (self._row_of.get(closed_up(key), -1) for key in keys)
        return np.fromiter(rows, np.int32, len(keys))

    @cached_property
    def _keys(self) -> list[str]:
        return keys_of(self.phrases)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {closed_up(key): row for row, key in enumerate(self._keys)}

    def __len__(self) -> int:
        return len(self.phrases)

    def __iter__(self) -> Iterator[Phrase]:
        return map(Phrase, self.phrases, self.counts.tolist(), self.mi.tolist())

    def check(self) -> None:
        columns = self.counts, self.mi, self.keyness, self.frequencies
        require(all(len(column) == len(self) for column in columns), "the lexicon is uneven")
