"""The updatable phrase index: documents stay in a suffix array while they come and go."""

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
    """How a string is used. All but `count` leave out what a removed phrase touches."""

    count: int
    remaining: int
    mi: float
    before: dict[str, int]
    """The characters just before it, commonest first. A blank is the start of a document."""
    after: dict[str, int]


@stored("suffixes", "ids", "settings", "folding_checksum")
@dataclass(frozen=True, eq=False)
class PhraseIndex:
    """An updatable corpus. Each change returns a new index, and sorts no old text again.

    >>> index = PhraseIndex.of(["機器學習入門", "學習日文"]).with_documents(["用机器学习預測"])
    >>> [entry.phrase for entry in index.lexicon()]
    ['机器学习']
    >>> index.without_phrases(["機器學習"]).usage("學習")
    Usage(count=3, remaining=1, mi=1.0, before={'': 1}, after={'日': 1})

    Attributes:
        suffixes: The sorted text.
        ids: Each document's id, blank if it was given none.
        settings: What `lexicon` extracts with.
        folding_checksum: Names the normaliser that the text was sorted under.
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
        """Start an index.

        >>> len(PhraseIndex.of(["園藝入門", "盆栽"], ids=["a", "b"]))
        2

        Args:
            texts: The documents.
            ids: One for each document, by which it can be replaced or removed.
            settings: The `[phrase]` settings, which the index keeps.

        Raises:
            InputError: If a document is not text, or the ids repeat or do not fit the documents.
        """
        texts = checked(texts)
        names = Texts.of(_checked_ids(ids, len(texts)))
        suffixes = SuffixArray.of(Corpus.of(texts))
        return PhraseIndex(suffixes, names, settings or PhraseSettings(), _folding_checksum())

    @staticmethod
    def open(folder: Folder) -> "PhraseIndex":
        """Open a saved index. `save` has an example.

        Args:
            folder: Where `save` or `tuijian phrases --index` put it.

        Raises:
            ArtifactError: If the folder holds no index, or a damaged one.
        """
        index = Artifact(folder, KIND).load(PhraseIndex)
        if index.folding_checksum == _folding_checksum():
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
        """The documents, in the order in which they were added.

        >>> PhraseIndex.of(["園藝"]).with_documents(["盆栽"]).documents()
        ['園藝', '盆栽']
        """
        return split(self.suffixes.corpus.spelled)

    def lexicon(
        self, *, sort: Order | None = None, against: Iterable[str] | None = None
    ) -> Lexicon:
        """What `extract` finds in the current documents with the current settings.

        >>> list(PhraseIndex.of(["園藝", "園藝"]).lexicon(sort="count"))
        [Phrase(phrase='園藝', count=2, mi=1.0)]

        Args:
            sort: `key` or `count`, with the default of `extract`.
            against: Background documents to rank by contrast with.

        Raises:
            InputError: If `against` is empty, or comes with `sort="count"`.
        """
        return extract_sorted(self.suffixes, self.settings, sort, against)

    def with_documents(
        self, texts: Iterable[str], ids: Iterable[object] | None = None
    ) -> "PhraseIndex":
        """This index with more documents.

        >>> PhraseIndex.of(["園藝"], ids=["a"]).with_documents(["盆栽"], ids=["a"]).documents()
        ['盆栽']

        Args:
            texts: The documents.
            ids: One for each. A document whose id is already here replaces the old one.

        Raises:
            InputError: As `of` does, or if the index would hold too much text.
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
        """This index without some documents.

        >>> PhraseIndex.of(["園藝", "盆栽"], ids=[1, 2]).without_documents(ids=[1]).documents()
        ['盆栽']

        Args:
            texts: One copy of each of these is removed.
            ids: The documents with these ids are removed.

        Raises:
            InputError: If the index has no such document.
        """
        gone = set(map(as_id, [ids] if isinstance(ids, str) else ids)) - {""}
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
        """Cut these phrases out of every document, present and future.

        >>> list(PhraseIndex.of(["北京大學"] * 2).without_phrases(["大學"]).lexicon().phrases)
        ['北京']

        Args:
            phrases: They are added to the setting `removed`.

        Raises:
            InputError: If `phrases` is one string.
        """
        removed = sorted({*self.settings.removed, *checked(phrases)})
        return self.with_settings(self.settings.overridden(removed=removed))

    def with_settings(self, settings: PhraseSettings) -> "PhraseIndex":
        """This index with other settings. Nothing is sorted again.

        >>> len(PhraseIndex.of(["園藝"] * 2).with_settings(PhraseSettings(min_count=3)).lexicon())
        0

        Args:
            settings: They replace all of the old ones, the removed phrases too.
        """
        return replace(self, settings=settings)

    def usage(self, string: str) -> Usage:
        """Count any string, in any script, width or case. Overlapping occurrences all count.

        >>> PhraseIndex.of(["園藝入門", "园艺"]).usage("園藝")
        Usage(count=2, remaining=2, mi=1.0, before={'': 2}, after={'': 1, '入': 1})

        Args:
            string: What to look up.

        Returns:
            Its counts, its MI, and the characters before and after it.
        """
        (key,) = keys_of([string])
        found = self.suffixes.find([key, key[:-1], key[1:]], self._outside_removed, whole=False)
        remaining, left, right = found.counts.tolist()
        starts = found.positions[:remaining]
        return Usage(
            count=len(self.suffixes.find([key], whole=False).positions),
            remaining=remaining,
            mi=float(mutual_information(remaining, max(left, remaining), max(right, remaining))),
            before=self._characters(starts - 1),
            after=self._characters(starts + len(key)),
        )

    def check(self) -> None:
        require(len(self.ids) == len(self.suffixes.corpus), "the ids do not fit the documents")

    @cached_property
    def _outside_removed(self) -> Mask:
        kept = np.ones(len(self.suffixes.order), np.bool_)
        self.suffixes.find(self.settings.removed).mark(kept, False)
        return kept

    def _characters(self, positions: Indices) -> dict[str, int]:
        symbols, counts = np.unique(self.suffixes.corpus.spelled[positions], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return {chr(symbols[entry]).strip("\0"): int(counts[entry]) for entry in order}

    def _only(self, kept: list[bool]) -> "PhraseIndex":
        if all(kept):
            return self
        suffixes = self.suffixes.only(np.array(kept))
        return replace(self, suffixes=suffixes, ids=self.ids.take(np.flatnonzero(kept)))


def _checked_ids(ids: Iterable[object] | None, n_documents: int) -> list[str]:
    names = [""] * n_documents if ids is None else list(map(as_id, ids))
    if len(names) != n_documents:
        raise InputError(f"{len(names)} ids for {n_documents} documents. Give one for each.")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"Several documents have the id {twice[0]!r}. Give each its own, or none.")
    return names


@cache
def _folding_checksum() -> str:
    return xxhash.xxh3_64_hexdigest(normalising_table().data)
