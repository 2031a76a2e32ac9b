"""The phrase index: a searchable collection of documents that can be updated."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import xxhash

from ..core.arrays import Indices, Mask, require
from ..core.data.ids import as_id
from ..core.data.texts import Texts
from ..core.errors import InputError
from ..core.storage.artifact import Artifact, Folder
from ..core.storage.serialisation import stored
from .characters import normalising_table
from .corpus import Corpus, checked, keys_of, split
from .extraction import extract_sorted
from .lexicon import Lexicon
from .ngram_counts import mutual_information
from .settings import Order, PhraseSettings
from .suffix_array import SuffixArray

KIND = "phrase index"


@dataclass(frozen=True)
class Usage:
    """The counts and neighbouring characters of one string in a `PhraseIndex`.

    Every field except `count` ignores the occurrences that overlap a phrase which the user has
    excluded with the `removed` setting.
    """

    count: int
    """The number of occurrences."""
    remaining: int
    """The number of occurrences that overlap no removed phrase."""
    mi: float
    """The mutual information: how strongly the string's parts hold together, from 0 to 1."""
    before: dict[str, int]
    """How often each character precedes the string, most common first. "" is a document's start."""
    after: dict[str, int]
    """How often each character follows the string, most common first. "" is a document's end."""


@stored("suffixes", "ids", "settings", "folding_checksum")
@dataclass(frozen=True, eq=False)
class PhraseIndex:
    """A collection of documents that can be updated, searched and mined for key phrases.

    Each change returns a new index. Text that is already in the index is not sorted again.

    >>> index = PhraseIndex.of(["機器學習入門", "學習日文"]).with_documents(["用机器学习預測"])
    >>> [entry.phrase for entry in index.lexicon()]
    ['机器学习']
    >>> index.without_phrases(["機器學習"]).usage("學習")
    Usage(count=3, remaining=1, mi=1.0, before={'': 1}, after={'日': 1})

    Attributes:
        suffixes: The suffix array of the documents.
        ids: Each document's id, blank if it was given none.
        settings: The settings that `lexicon` uses to extract phrases.
        folding_checksum: A checksum of the table that normalised the text. If the table has
            changed, `open` sorts the text again.
    """

    suffixes: SuffixArray
    ids: Texts
    settings: PhraseSettings
    folding_checksum: str

    @staticmethod
    def of(
        texts: Iterable[str] = (),
        ids: Iterable[object] | None = None,
        settings: PhraseSettings | None = None,
    ) -> "PhraseIndex":
        """Build an index from some documents.

        >>> len(PhraseIndex.of(["園藝入門", "盆栽"], ids=["a", "b"]))
        2

        Args:
            texts: The documents.
            ids: An id for each document, used to replace or remove the document later.
            settings: The `[phrase]` settings, which the index keeps.

        Raises:
            InputError: If a document is not text, or the ids repeat or do not fit the documents.
        """
        corpus = Corpus.of(texts)
        names = Texts.of(_checked_ids(ids, len(corpus)))
        suffixes = SuffixArray.of(corpus)
        return PhraseIndex(suffixes, names, settings or PhraseSettings(), _normaliser_checksum())

    @staticmethod
    def open(folder: Folder) -> "PhraseIndex":
        """Open a saved index. `save` has an example.

        Args:
            folder: The folder that `save` or `tuijian phrases --index` wrote.

        Raises:
            ArtifactError: If the folder holds no index, or a damaged one.
        """
        index = Artifact(folder, KIND).load(PhraseIndex)
        if index.folding_checksum == _normaliser_checksum():
            return index
        # Another release of OpenCC or Unicode normalises some character differently.
        return PhraseIndex.of(index.documents(), index.ids, index.settings)

    def save(self, folder: Folder) -> None:
        """Save the index as a new version in a folder.

        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     PhraseIndex.of(["園藝"]).save(folder)
        ...     PhraseIndex.open(folder).documents()
        ['園藝']

        Args:
            folder: A new or empty folder, or one that holds an index.

        Raises:
            ArtifactError: If the folder holds anything else.
        """
        Artifact(folder, KIND).save(self)

    def __len__(self) -> int:
        return len(self.ids)

    def documents(self) -> list[str]:
        """Return the documents, in the order in which they were added.

        >>> PhraseIndex.of(["園藝"]).with_documents(["盆栽"]).documents()
        ['園藝', '盆栽']
        """
        return split(self.suffixes.corpus.spelled)

    def lexicon(
        self, *, sort: Order | None = None, against: Iterable[str] | None = None
    ) -> Lexicon:
        """Extract the key phrases of the current documents, using the index's settings.

        >>> list(PhraseIndex.of(["園藝", "園藝"]).lexicon(sort="count"))
        [Phrase(phrase='園藝', count=2, mi=1.0)]

        Args:
            sort: `key` or `count`, with the default of `extract`.
            against: Background documents. Phrases are then ranked by how much more frequent they
                are in the index than in the background.

        Raises:
            InputError: If `against` is empty, or comes with `sort="count"`.
        """
        return extract_sorted(self.suffixes, self.settings, sort, against)

    def with_documents(
        self, texts: Iterable[str], ids: Iterable[object] | None = None
    ) -> "PhraseIndex":
        """Return a new index with these documents added.

        >>> PhraseIndex.of(["園藝"], ids=["a"]).with_documents(["盆栽"], ids=["a"]).documents()
        ['盆栽']

        Args:
            texts: The documents.
            ids: An id for each document. A document replaces any old document with the same id.

        Raises:
            InputError: For the same reasons as `of`, or if the index would hold too much text.
        """
        new = PhraseIndex.of(checked(texts, len(self.suffixes.order)), ids)
        replaced = set(new.ids) - {""}
        old = self._only([id_ not in replaced for id_ in self.ids]) if replaced else self
        ids = Texts(
            np.concatenate([old.ids.utf8, new.ids.utf8]),
            np.concatenate([old.ids.offsets, new.ids.offsets[1:] + old.ids.offsets[-1]]),
        )
        return replace(self, suffixes=old.suffixes.merged(new.suffixes), ids=ids)

    def without_documents(
        self, texts: Iterable[str] = (), ids: Iterable[object] = ()
    ) -> "PhraseIndex":
        """Return a new index with some documents removed.

        >>> PhraseIndex.of(["園藝", "盆栽"], ids=[1, 2]).without_documents(ids=[1]).documents()
        ['盆栽']

        Args:
            texts: For each of these texts, one document with exactly that text is removed.
            ids: The documents with these ids are removed.

        Raises:
            InputError: If the index has no such document.
        """
        if isinstance(ids, str):
            ids = [ids]
        gone = set(map(as_id, ids)) - {""}
        if unknown := sorted(gone.difference(self.ids)):
            raise InputError(f"The index has no document with the id {unknown[0]!r}.")
        kept = [id_ not in gone for id_ in self.ids]
        sought = Corpus.of(texts)
        wanted = Counter(sought.fingerprints.tolist())
        for row, fingerprint in enumerate(self.suffixes.corpus.fingerprints.tolist()):
            if kept[row] and wanted[fingerprint]:
                kept[row] = False
                wanted[fingerprint] -= 1
        for text, fingerprint in zip(
            split(sought.spelled), sought.fingerprints.tolist(), strict=True
        ):
            if wanted[fingerprint]:
                raise InputError(
                    f"The index has no document, or no more copies of it: {text[:40]!r}."
                )
        return self._only(kept)

    def without_phrases(self, phrases: Iterable[str]) -> "PhraseIndex":
        """Return a new index that ignores these phrases in every document, even in later ones.

        >>> list(PhraseIndex.of(["北京大學"] * 2).without_phrases(["大學"]).lexicon().phrases)
        ['北京']

        Args:
            phrases: The phrases to cut out of the text. They are added to the setting `removed`.

        Raises:
            InputError: If `phrases` is one string.
        """
        removed = sorted({*self.settings.removed, *checked(phrases)})
        return self.with_settings(self.settings.overridden(removed=removed))

    def with_settings(self, settings: PhraseSettings) -> "PhraseIndex":
        """Return a new index with other settings. The text is not sorted again.

        >>> len(PhraseIndex.of(["園藝"] * 2).with_settings(PhraseSettings(min_count=3)).lexicon())
        0

        Args:
            settings: These replace all the old settings, including the removed phrases.
        """
        return replace(self, settings=settings)

    def usage(self, string: str) -> Usage:
        """Count a string's occurrences in any script, width or case, including overlapping ones.

        >>> PhraseIndex.of(["園藝入門", "园艺"]).usage("園藝")
        Usage(count=2, remaining=2, mi=1.0, before={'': 2}, after={'': 1, '入': 1})

        Args:
            string: The string to look up. It need not be a key phrase.

        Returns:
            The string's counts, its mutual information, and the characters before and after it.
        """
        (key,) = keys_of([string])
        found = self.suffixes.find([key, key[:-1], key[1:]], self._outside_removed, whole=False)
        remaining, left, right = found.counts.tolist()
        starts = found.positions[:remaining]
        return Usage(
            count=len(self.suffixes.find([key], whole=False).positions),
            remaining=remaining,
            mi=float(mutual_information(remaining, max(left, remaining), max(right, remaining))),
            before=self._character_counts(starts - 1),
            after=self._character_counts(starts + len(key)),
        )

    def check(self) -> None:
        require(len(self.ids) == len(self.suffixes.corpus), "the ids do not fit the documents")

    @cached_property
    def _outside_removed(self) -> Mask:
        kept = np.ones(len(self.suffixes.order), np.bool_)
        self.suffixes.find(self.settings.removed).mark(kept, value=False)
        return kept

    def _character_counts(self, positions: Indices) -> dict[str, int]:
        """Count the characters at these positions, most common first."""
        symbols, counts = np.unique(self.suffixes.corpus.spelled[positions], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return {chr(symbols[entry]).strip("\0"): int(counts[entry]) for entry in order}

    def _only(self, kept: list[bool]) -> "PhraseIndex":
        if all(kept):
            return self
        suffixes = self.suffixes.only(np.array(kept))
        return replace(self, suffixes=suffixes, ids=self.ids.take(np.flatnonzero(kept)))


def _checked_ids(ids: Iterable[object] | None, n_documents: int) -> list[str]:
    """Return one id for each document, or raise `InputError` if ids are missing or repeated."""
    names = [""] * n_documents if ids is None else list(map(as_id, ids))
    if len(names) != n_documents:
        raise InputError(f"{len(names)} ids for {n_documents} documents. Give one for each.")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"Several documents have the id {twice[0]!r}. Give each its own, or none.")
    return names


@cache
def _normaliser_checksum() -> str:
    return xxhash.xxh3_64_hexdigest(normalising_table().data)
