"""Statistics for ranking phrases: their spread over documents, and contrast with a background."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.runtime.parallel import map_ranges
from ..core.text.keyness import residual_idf
from ..core.text.terms import Surroundings
from .characters import CHINESE, DIGIT, encode, kinds, looked_up
from .ngram_counts import Numbers
from .occurrences import TERMS_PER_TASK
from .spellings import spellings_in
from .stop_list import characters_in
from .suffix_array import SuffixArray

_BOUNDARY, _AFTER_VERB, _LINK, _BEFORE_NAME, _AFTER_NAME = 1, 2, 4, 8, 16
"""The roles that a character can have beside a term, as bits."""


class Spread(NamedTuple):
    """How each term is distributed over a corpus. Occurrences inside longer phrases count too."""

    surroundings: Surroundings
    n_documents: int
    n_characters: int

    @staticmethod
    def of(keys: list[str], suffixes: SuffixArray, kept: Mask) -> "Spread":
        """Count each term's occurrences and documents, and the kinds of character beside the term.

        `keys` holds the normalised terms, and is searched fastest when sorted. Only the characters
        marked in `kept` are searched.
        """
        corpus = suffixes.corpus
        spellings, bounds = spellings_in(corpus, keys)
        roles = looked_up(_roles(), corpus.normalised)

        def count(start: int, stop: int) -> Indices:
            found = suffixes.find(spellings[bounds[start] : bounds[stop]], kept)
            offsets = found.offsets[bounds[start : stop + 1] - bounds[start]]
            before, after = roles.take(found.positions - 1), roles.take(found.ends)
            documents = corpus.documents_at(found.positions)
            return _count_contexts(offsets, documents, before, after, len(corpus))

        seen = np.hstack([*map_ranges(count, len(keys), TERMS_PER_TASK)])
        n_documents = int(np.count_nonzero(np.diff(corpus.starts) > 1))
        return Spread(Surroundings(*seen), n_documents, int(np.count_nonzero(kept)))

    @property
    def counts(self) -> Indices:
        return self.surroundings.counts

    @property
    def frequencies(self) -> Indices:
        return self.surroundings.frequencies

    @property
    def burstiness(self) -> Numbers:
        """Each term's residual IDF: how strongly its occurrences cluster in few documents."""
        return residual_idf(self.counts, self.frequencies, self.n_documents)

    @property
    def nominality(self) -> Numbers:
        """A factor for each term's score: above 1 if it is used like a noun, and below 1 if not.

        A term is used like a noun if it is often next to a character such as 的 or 和.
        """
        return (4 * (self.surroundings.linked + 1) / (self.counts + 4)) ** 0.25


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


@cache
def _roles() -> NDArray[np.uint8]:
    """Return a table of what each character suggests about a phrase that it stands beside.

    For example, a phrase beside 的 is probably a noun. The table is indexed by code point.
    """
    roles = np.zeros(len(kinds()), np.uint8)
    roles[~np.isin(kinds(), (CHINESE, DIGIT))] |= _BOUNDARY
    roles[characters_in("beside_nouns")] |= _BOUNDARY | _LINK
    roles[characters_in("after_verbs")] |= _AFTER_VERB
    roles[characters_in("before_names")] |= _BEFORE_NAME
    roles[characters_in("after_names")] |= _AFTER_NAME
    roles[encode("\0\r\n")] |= _BEFORE_NAME | _AFTER_NAME
    return roles


@kernel
def _count_contexts(
    offsets: NDArray, documents: Indices, before: NDArray, after: NDArray, n_documents: int
) -> Indices:
    """Count each term's documents, its occurrences, and the kinds of character beside the term.

    The result has a column for each term, and a row for each count in `Surroundings`, such as how
    often the term follows a word boundary.

    Term t has the occurrences from `offsets[t]` up to `offsets[t + 1]`. For each occurrence,
    `documents` gives its document. `before` and `after` hold bit flags for the kinds of its two
    neighbouring characters, such as a boundary or a character that usually follows a verb.
    """
    table = np.zeros((7, len(offsets) - 1), np.int32)
    frequencies, counts, opened, closed = table[0], table[1], table[2], table[3]
    governing, linked, named = table[4], table[5], table[6]
    last_term = np.full(n_documents, -1, np.int32)
    for term in range(len(offsets) - 1):
        for entry in range(offsets[term], offsets[term + 1]):
            left, right = before[entry], after[entry]
            frequencies[term] += last_term[documents[entry]] != term
            last_term[documents[entry]] = term
            counts[term] += 1
            opened[term] += left & _BOUNDARY > 0
            closed[term] += right & _BOUNDARY > 0
            governing[term] += right & _AFTER_VERB > 0
            linked[term] += int(left & _LINK > 0) + int(right & _LINK > 0)
            named[term] += (left & _BEFORE_NAME > 0) & (right & _AFTER_NAME > 0)
    return table
