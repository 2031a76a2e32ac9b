"""Statistics for ranking phrases: their spread over documents, and contrast with a background."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.keyness import residual_idf
from .characters import Symbols
from .ngram_counts import Numbers
from .repeats import MAX_SHARING, outside_shared_passages
from .stop_list import characters_in
from .suffix_array import SuffixArray


class Spread(NamedTuple):
    """How each term is distributed over a corpus. Occurrences inside longer phrases count too."""

    counts: NDArray[np.int64]
    frequencies: Indices
    """The number of documents that contain each term."""
    linked: Indices
    """How often each term is next to a character that usually adjoins a noun: 的, 和 or 、."""
    n_documents: int
    n_characters: int

    @staticmethod
    def of(keys: list[str], suffixes: SuffixArray, kept: Mask) -> "Spread":
        """Count each term's occurrences and documents, and how often it is next to 的, 和, etc.

        `keys` holds the normalised terms. Only the characters marked in `kept` are searched, and
        passages that many documents share are skipped.
        """
        corpus, documents = suffixes.corpus, np.arange(len(suffixes.corpus), dtype=np.int32)
        # Skip every copy of a notice that many documents share, since its words are not subjects.
        kept = kept & outside_shared_passages(suffixes, documents, MAX_SHARING)
        found = suffixes.find(keys, kept)
        frequencies, linked = _count_contexts(
            found.offsets,
            found.positions,
            found.lengths,
            corpus.per_character(documents),
            corpus.normalised,
            characters_in("beside_nouns"),
        )
        n_documents = int(np.count_nonzero(np.diff(corpus.starts) > 1))
        return Spread(found.counts, frequencies, linked, n_documents, int(kept.sum()))

    @property
    def burstiness(self) -> Numbers:
        """Each term's residual IDF: how strongly its occurrences cluster in few documents."""
        return residual_idf(self.counts, self.frequencies, self.n_documents)

    @property
    def nominality(self) -> Numbers:
        """A factor for each term's score: above 1 if it is used like a noun, and below 1 if not.

        A term is used like a noun if it is often next to a character such as 的 or 和.
        """
        return (4 * (self.linked + 1) / (self.counts + 4)) ** 0.25


def contrast(here: Spread, background: Spread) -> Numbers:
    """Score how much more frequent each term is in one corpus than in a background corpus.

    The score is log(1 + exp(±√G²)), where G² is Dunning's log-likelihood ratio. It is about √G² for
    a term that is more frequent `here`, and falls towards zero for a term that is more frequent in
    the background.
    """
    counts = np.array([here.counts, background.counts], np.float64)
    sizes = np.array([[here.n_characters], [background.n_characters]], np.float64)
    expected = counts.sum(axis=0) * sizes / max(sizes.sum(), 1)
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=counts > 0)
    g_squared = (2 * counts * np.log(ratios)).sum(axis=0).clip(min=0)
    return np.logaddexp(0, np.sign(counts[0] - expected[0]) * np.sqrt(g_squared))


@kernel
def _count_contexts(
    offsets: NDArray,
    positions: Indices,
    lengths: Indices,
    document: Indices,
    text: Symbols,
    linking: Mask,
) -> tuple[Indices, Indices]:
    """Count the documents that contain each term, and how often given characters are next to it.

    `linking` marks those characters, such as 的 and 和, by code point. Term t occurs at
    `positions[offsets[t]:offsets[t + 1]]`, and `document` gives each position's document.
    """
    frequencies, linked = np.zeros(len(lengths), np.int32), np.zeros(len(lengths), np.int32)
    last_term = np.full(document[-1] + 1 if len(document) else 0, -1, np.int32)
    for term, length in enumerate(lengths):
        for start in positions[offsets[term] : offsets[term + 1]]:
            frequencies[term] += last_term[document[start]] != term
            last_term[document[start]] = term
            linked[term] += int(linking[text[start - 1]]) + int(linking[text[start + length]])
    return frequencies, linked
