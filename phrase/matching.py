"""Dictionary matching: count a lexicon's phrases, and Latin terms, in each document."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Indices, Weights
from ..core.data.ids import Ids
from ..core.data.texts import Texts
from ..core.errors import InputError
from ..core.runtime.jit import kernel
from ..core.sparse.links import Links
from .characters import term_spans
from .corpus import Corpus, excerpts, keys_of
from .lexicon import Lexicon
from .repeats import MAX_SHARING, outside_shared_passages
from .spellings import closed_up, spellings_in
from .stop_list import outside_boilerplate, stop_keys
from .suffix_array import SuffixArray


@dataclass(frozen=True, eq=False)
class Matches:
    """The result of `match`: the terms that were found, and their counts in each document."""

    keys: Ids
    """The terms, normalised."""
    names: Texts
    """Each term's most common spelling in these documents."""
    counts: Links
    """A sparse matrix of occurrence counts, with a row for each document and a column for each
    term.
    """
    _firsts: Links
    _lasts: Links

    @property
    def first_positions(self) -> Weights:
        """Where each term first occurs in each document, in the order of the `counts` entries."""
        return self._firsts.T.weights - 1

    @property
    def last_positions(self) -> Weights:
        """Where each term last occurs in each document, in the order of the `counts` entries."""
        return self._lasts.T.weights - 1


def match(
    texts: Iterable[str],
    lexicon: Lexicon,
    *,
    most_sharing: int | None = MAX_SHARING,
    families: ArrayLike | None = None,
) -> Matches:
    """Count the lexicon's phrases and all Latin terms in each document.

    A phrase is also counted where it is part of a longer phrase. Spellings that differ only by
    a space or a middle dot, such as 哈利·波特 and 哈利波特, count as one phrase.

    >>> found = match(["機器學習與C++", "学习"], Lexicon.of(["机器学习", "學習", "小說"]))
    >>> list(found.keys), found.counts.csr.toarray().tolist()
    (['c++', '学习', '机器学习'], [[1.0, 1.0, 1.0], [0.0, 1.0, 0.0]])

    Args:
        texts: The documents.
        lexicon: The phrases to look for. A phrase never matches part of a Latin term, or part of
            a number with its unit.
        most_sharing: A passage of 20 characters or more is left out if more documents than this
            have it. Pass None for titles, names and lists of tags, which recur with good reason.
        families: A label for each document. Documents with the same label, such as the editions
            of a book, count as one document towards `most_sharing`.

    Returns:
        The terms that were found, as `keys` and `names`, and their `counts` by document.

    Raises:
        InputError: If a document is not text, or `families` has not one label for each document,
            or comes with `most_sharing=None`.
    """
    corpus, settings = Corpus.of(texts), lexicon.settings
    if families is not None and most_sharing is None:
        raise InputError("families only count towards most_sharing. Give both, or no families.")
    if families is not None and np.shape(families) != (len(corpus),):
        raise InputError(f"families needs one label for each of the {len(corpus)} documents.")
    suffixes = SuffixArray.of(corpus)
    documents = np.arange(len(corpus), dtype=np.int32)
    kept = outside_boilerplate(suffixes, settings.dictionary, settings.removed)
    if most_sharing is not None:
        labels = documents if families is None else np.unique(families, return_inverse=True)[1]
        kept &= outside_shared_passages(suffixes, labels.astype(np.int32), most_sharing)
    latin = excerpts(corpus.normalised, *term_spans(corpus.kinds, corpus.inside_term, kept, 2))
    # The lexicon's spelling of a term comes last, so that it becomes the term's key.
    terms = {
        closed_up(key): key for key in [*latin, *keys_of([*settings.dictionary, *lexicon.phrases])]
    }
    stop = set(map(closed_up, stop_keys(settings.stop, settings.dictionary)))
    keys = sorted(key for term, key in terms.items() if term not in stop)
    spellings, bounds = spellings_in(corpus, keys)
    owners = np.repeat(np.arange(len(keys)), np.diff(bounds))
    found = suffixes.find(spellings, kept)
    if settings.method == "default":
        listed = set(map(closed_up, keys_of(settings.dictionary)))
        is_listed = np.array([closed_up(key) in listed for key in keys], bool)
        found = found.uncut(corpus.inside_quantity, is_listed[owners])
    del suffixes
    owners, found = owners[found.counts > 0], found.found()
    present, first_rows = np.unique(owners, return_index=True)
    commonest = np.lexsort((-found.counts, owners))[first_rows]
    names = excerpts(corpus.spelled, found.commonest(corpus)[commonest], found.lengths[commonest])
    offsets = np.append(found.offsets[first_rows], found.offsets[-1])
    indptr, rows, counts, firsts, lasts = _tally(
        offsets, found.positions, corpus.per_character(documents), corpus.starts
    )
    return Matches(
        Ids.of(keys[term] for term in present),
        Texts.of(names),
        Links.from_arrays(indptr, rows, counts, len(corpus)).T,
        Links.from_arrays(indptr, rows, firsts, len(corpus)),
        Links.from_arrays(indptr, rows, lasts, len(corpus)),
    )


@kernel
def _tally(
    offsets: NDArray, positions: Indices, document: Indices, starts: Indices
) -> tuple[Indices, Indices, Weights, Weights, Weights]:
    """Count each term's occurrences in each document, and find its first and last positions.

    Returns CSR arrays with a row for each term: the row pointers, the documents (unsorted), the
    counts, and the first and the last positions. Positions start at 1, because a sparse matrix
    drops zeros.

    Term t occurs at `positions[offsets[t]:offsets[t + 1]]`. `document` gives the document of each
    text position, and `starts` gives the position where each document begins.
    """
    indptr = np.zeros(len(offsets), np.int32)
    documents, counts = np.empty(len(positions), np.int32), np.empty(len(positions), np.float32)
    firsts, lasts = np.empty(len(positions), np.float32), np.empty(len(positions), np.float32)
    cell_of = np.full(document[-1] + 1 if len(document) else 0, -1, np.int32)
    n_cells = 0
    for term in range(len(offsets) - 1):
        for position in positions[offsets[term] : offsets[term + 1]]:
            owner = document[position]
            if cell_of[owner] < indptr[term]:
                # This is the term's first occurrence in this document, so start a new cell.
                cell_of[owner] = n_cells
                documents[n_cells] = owner
                counts[n_cells] = 0
                firsts[n_cells], lasts[n_cells] = np.inf, 0
                n_cells += 1
            cell, place = cell_of[owner], position - starts[owner] + 1
            counts[cell] += 1
            firsts[cell], lasts[cell] = min(firsts[cell], place), max(lasts[cell], place)
        indptr[term + 1] = n_cells
    return indptr, documents[:n_cells], counts[:n_cells], firsts[:n_cells], lasts[:n_cells]
