"""Phrase extraction: find the phrases in a corpus, and rank them by keyness."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.data.texts import Texts
from ..core.errors import InputError
from ..core.runtime.progress import step
from ..core.text.keyness import evidence, keyness
from ..core.text.terms import stand_as_terms_in_text
from .characters import term_spans
from .corpus import Corpus, excerpts, keys_of
from .lexicon import Lexicon, Repeat
from .local_repeats import local_repeats
from .ngram_counts import Numbers
from .occurrences import Occurrences
from .ranking import Spread, contrast
from .removal import Taken, chinese_phrases, segmented
from .repeats import MAX_SHARING, first_copies, long_repeats, outside_shared_passages
from .settings import Grain, Method, Order, PhraseSettings
from .spellings import closed_up
from .stop_list import outside_boilerplate, stop_keys
from .suffix_array import SuffixArray


class Found(NamedTuple):
    """The phrases that were found in a corpus. Each array has one entry for each phrase."""

    keys: NDArray[np.object_]
    """The phrases, normalised."""
    starts: Indices
    """A position where each phrase has its most common spelling."""
    lengths: Indices
    counts: NDArray[np.int64]
    mi: Numbers


class _Text(NamedTuple):
    """A corpus with its suffix array, and masks of the characters to use for finding phrases."""

    suffixes: SuffixArray
    kept: Mask
    """The characters in which phrases are counted. They leave out shop boilerplate such as 本書,
    the phrases in the setting `removed`, and all except one copy of each long repeated passage.
    """
    notices: Indices
    """The positions of the one kept copy of each passage that many documents share."""
    repeats: tuple[Repeat, ...]

    @staticmethod
    def of(suffixes: SuffixArray, settings: PhraseSettings) -> "_Text":
        kept = outside_boilerplate(suffixes, settings.dictionary, settings.removed)
        kept &= first_copies(suffixes)
        documents = np.arange(len(suffixes.corpus), dtype=np.int32)
        notices = np.flatnonzero(kept & ~outside_shared_passages(suffixes, documents, MAX_SHARING))
        return _Text(suffixes, kept, notices.astype(np.int32), long_repeats(suffixes))

    def spread(self, keys: list[str]) -> Spread:
        """Count each term's occurrences, the documents that have it, and the characters beside it.

        `keys` holds the normalised terms. Passages that many documents repeat, such as shipping
        terms, are skipped, because they say nothing about a document's subject.
        """
        kept = self.kept.copy()
        kept[self.notices] = False
        return Spread.of(keys, self.suffixes, kept)


def extract(
    texts: Iterable[str],
    settings: PhraseSettings | None = None,
    *,
    grain: Grain | None = None,
    method: Method | None = None,
    min_count: int | None = None,
    min_mi: float | None = None,
    max_length: int | None = None,
    dictionary: Sequence[str] | None = None,
    stop: Sequence[str] | None = None,
    removed: Sequence[str] | None = None,
    sort: Order | None = None,
    against: Iterable[str] | None = None,
) -> Lexicon:
    """Find the key phrases of some documents, without a dictionary.

    >>> texts = ["機器學習入門", "我愛機器學習。", "用机器学习預測"]
    >>> list(extract(texts))
    [Phrase(phrase='機器學習', count=3, mi=1.0)]
    >>> reviews = ["電池", "電池", "螢幕", "螢幕", "螢幕"]
    >>> list(extract(reviews, against=["螢幕"] * 9).phrases)
    ['電池', '螢幕']

    Args:
        texts: The documents.
        settings: The `[phrase]` settings. Each of the next eight keywords overrides one setting.
        grain: `phrases` keeps compounds such as 機器學習 whole; `words` gives 機器 and 學習.
        method: `paper` uses the published algorithm, whose only test is one MI threshold.
        min_count: The fewest occurrences, at least 2.
        min_mi: The least mutual information (MI) for a phrase of three characters or more. With
            the `paper` method, it applies to every length.
        max_length: The most characters in a Chinese phrase, up to 19.
        dictionary: Terms that are listed wherever they occur.
        stop: Terms that are never listed or matched.
        removed: Phrases that are cut out of the text before anything is counted.
        sort: `key` puts subjects first, and `count` the commonest. The default is `key`, except
            for the `words` grain and the `paper` method.
        against: Background documents. Phrases are then ranked by how much more frequent they are
            in `texts` than in the background.

    Returns:
        The phrases, best first, with their counts, MI and keyness.

    Raises:
        InputError: If a document is not text, there is too much text, a setting is out of range,
            or `against` is empty or comes with `sort="count"`.
    """
    settings = (settings or PhraseSettings()).overridden(
        grain=grain,
        method=method,
        min_count=min_count,
        min_mi=min_mi,
        max_length=max_length,
        dictionary=dictionary,
        stop=stop,
        removed=removed,
    )
    with step("Sorting the text"):
        suffixes = SuffixArray.of(Corpus.of(texts))
    return extract_sorted(suffixes, settings, sort, against)


def extract_sorted(
    suffixes: SuffixArray,
    settings: PhraseSettings,
    sort: Order | None = None,
    against: Iterable[str] | None = None,
) -> Lexicon:
    """Extract the key phrases of a corpus whose suffix array is already built.

    `sort="key"` puts first the phrases most likely to name a subject, with ties broken by count.
    `sort="count"` puts the commonest first. Ties in count are broken by mutual information.
    `against` gives background documents to compare with. Both options are as in `extract`.
    """
    by_keyness = _sorts_by_keyness(settings, sort, contrasted=against is not None)
    background = None if against is None else _background(against)
    with step("Finding phrases"):
        text = _Text.of(suffixes, settings)
        found = _find_phrases(
            suffixes, text.kept, segmented(suffixes, text.kept, settings), settings
        )
        return _ranked(found, text, settings, background, by_keyness=by_keyness)


def keyword_candidates(texts: Iterable[str], settings: PhraseSettings) -> Lexicon:
    """Find the phrases that could be keywords of these texts.

    They are the key phrases that `extract` finds, plus any string that is repeated within a single
    document. The repeated strings are not added if the settings ask for single words, or for the
    published method.
    """
    if (settings.grain, settings.method) != ("phrases", "default"):
        return extract(texts, settings)
    with step("Sorting the text"):
        suffixes = SuffixArray.of(Corpus.of(texts))
    with step("Finding phrases"):
        text = _Text.of(suffixes, settings)
        kept = text.kept
        glued = segmented(suffixes, kept, settings)
        found = _find_phrases(suffixes, kept, glued, settings)
        known = {*found.keys, *stop_keys(settings.stop, settings.dictionary)}
        more = _distinct_terms(
            local_repeats(suffixes, kept, glued, settings), suffixes.corpus, known
        )
        both = Found._make(map(np.concatenate, zip(found, more, strict=True)))
        return _ranked(both, text, settings)


def _ranked(
    found: Found,
    text: _Text,
    settings: PhraseSettings,
    background: SuffixArray | None = None,
    *,
    by_keyness: bool = True,
) -> Lexicon:
    """Score how likely each phrase in `found` is to name a subject, and return a sorted lexicon.

    This score is called keyness. If a `background` corpus is given, the score instead measures how
    much more frequent the phrase is in `text` than in the background. The highest score comes first
    if `by_keyness` is true. Otherwise the highest count comes first.
    """
    keys, counts, mi = found.keys.tolist(), found.counts, found.mi
    spread = text.spread(keys)
    if background is None:
        scores = keyness(keys, counts, spread.frequencies, spread.burstiness)
        scores *= spread.nominality * evidence(counts)
    else:
        other = _Text.of(background, settings).spread(keys)
        scores = contrast(spread, other)
    listed = set(keys_of(settings.dictionary))
    scores *= stand_as_terms_in_text(keys, counts, spread.surroundings, listed)
    best = np.lexsort((-mi, -counts, -scores) if by_keyness else (-mi, -counts))
    return Lexicon(
        phrases=Texts.of(
            excerpts(text.suffixes.corpus.spelled, found.starts[best], found.lengths[best])
        ),
        counts=counts[best],
        mi=mi[best],
        keyness=scores[best],
        frequencies=spread.frequencies[best],
        n_documents=spread.n_documents,
        repeats=text.repeats,
        settings=settings,
    )


def _sorts_by_keyness(settings: PhraseSettings, sort: Order | None, *, contrasted: bool) -> bool:
    if sort is None:
        return contrasted or (settings.grain, settings.method) == ("phrases", "default")
    if sort not in get_args(Order):
        raise InputError(f"sort is {sort!r}. Choose key or count.")
    if contrasted and sort == "count":
        raise InputError("A background ranks by contrast, not by count. Leave out one of the two.")
    return sort == "key"


def _background(texts: Iterable[str]) -> SuffixArray:
    corpus = Corpus.of(texts)
    if not corpus.kinds.any():
        raise InputError("The background holds no text. Give documents to contrast with.")
    with step("Sorting the background"):
        return SuffixArray.of(corpus)


def _find_phrases(
    suffixes: SuffixArray, kept: Mask, glued: Mask, settings: PhraseSettings
) -> Found:
    """Find the Chinese phrases, the user's dictionary terms and the Latin-script words in a text.

    Only the characters marked in `kept` are searched. `glued` marks every character of a word
    except the first, so that a Chinese phrase never starts or ends inside a word.
    """
    corpus = suffixes.corpus
    parts = chinese_phrases(suffixes, kept, glued, settings)
    listed = suffixes.find(sorted(set(keys_of(settings.dictionary))), kept)
    rest = Occurrences.joined([listed, *(part.terms for part in parts)]).outside(kept)
    latin = Counter(
        excerpts(corpus.normalised, *term_spans(corpus.kinds, corpus.inside_term, rest, 2))
    )
    common = sorted(key for key, count in latin.items() if count >= settings.min_count)
    for whole in listed, suffixes.find(common, rest):
        parts.append(Taken(whole, np.ones(len(whole.lengths))))
    return _distinct_terms(parts, corpus, stop_keys(settings.stop, settings.dictionary))


def _distinct_terms(parts: list[Taken], corpus: Corpus, unwanted: set[str]) -> Found:
    """Merge the terms found in `parts` into one sorted list, with each term's total count.

    Spellings that differ only by a space or a middle dot, such as 哈利·波特 and 哈利波特, become
    one term with the commonest spelling. Terms with no occurrences are dropped, and so are the
    normalised terms in `unwanted`.
    """
    terms = Occurrences.joined(part.terms for part in parts)
    mi = np.concatenate([part.mi for part in parts])[terms.counts > 0]
    terms = terms.found()
    starts, counts = terms.commonest(corpus), terms.counts
    closed = list(map(closed_up, excerpts(corpus.normalised, starts, terms.lengths)))
    # Sort by term and then by count, so that the last row of each term is its commonest spelling.
    rows = np.array(sorted(np.argsort(counts, kind="stable").tolist(), key=closed.__getitem__), int)
    names = np.array(closed, object)[rows]
    lasts = np.flatnonzero(names != np.append(names[1:], ""))
    totals = np.diff(np.cumsum(counts[rows])[lasts], prepend=0)
    unwanted = set(map(closed_up, unwanted))
    is_wanted = np.array([name not in unwanted for name in names[lasts]], np.bool_)
    rows = rows[lasts[is_wanted]]
    # New strings lie in memory in sorted order, which speeds up every later pass over the keys.
    keys = np.array(excerpts(corpus.normalised, starts[rows], terms.lengths[rows]), object)
    return Found(keys, starts[rows], terms.lengths[rows], totals[is_wanted], mi[rows])
