"""Compare the compiled counting and removal with a reference in plain Python."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.phrase import extract
from tuijian.phrase.corpus import Corpus, excerpts
from tuijian.phrase.ngram_counts import NgramCounts
from tuijian.phrase.suffix_array import SuffixArray

# Too short for a long repeat.
documents = st.lists(st.text("山水天，", max_size=19), max_size=12)


def places(texts, length):
    found = defaultdict(list)
    for row, text in enumerate(texts):
        for start in range(len(text) - length + 1):
            if "，" not in (string := "".join(text[start : start + length])):
                found[string].append((row, start))
    return found


def mi(string, texts):
    whole, shorter = places(texts, len(string)), places(texts, len(string) - 1)
    count = len(whole[string])
    return count / (len(shorter[string[:-1]]) + len(shorter[string[1:]]) - count)


def entropy(neighbours):
    counts = Counter(
        n if character == "，" else character for n, character in enumerate(neighbours)
    )
    return -sum(c / len(neighbours) * math.log(c / len(neighbours)) for c in counts.values())


def reference_paper(texts, threshold):
    texts, lexicon = [list(text) for text in texts], {}
    for length in range(8, 1, -1):
        scores = {s: mi(s, texts) for s, found in places(texts, length).items() if len(found) > 1}
        for string in sorted(scores, key=lambda s: (-scores[s], s)):
            apart = []
            for row, start in places(texts, length)[string]:
                if not apart or (row, start - length) >= apart[-1]:
                    apart.append((row, start))
            if scores[string] >= threshold and len(apart) > 1:
                lexicon[string] = (len(apart), pytest.approx(scores[string]))
                for row, start in apart:
                    texts[row][start : start + length] = "，" * length
    return lexicon


@given(documents, st.integers(2, 4))
def test_candidates_have_the_count_mi_and_entropy_of_the_definitions(texts, length):
    corpus = Corpus.of(texts)
    ngrams = NgramCounts(SuffixArray.of(corpus), np.ones(len(corpus.normalised), bool))
    found = ngrams.candidates(
        length, min_count=2, min_mi=0, min_entropy=-1, is_wanted=lambda found: found.frequency > 0
    )
    strings = excerpts(corpus.normalised, found.start, np.full(len(found.start), length))
    expected = {s: where for s, where in places(texts, length).items() if len(where) > 1}
    assert strings == sorted(expected)
    for row, string in enumerate(strings):
        sides = [
            [f"，{texts[document]}，"[start + offset] for document, start in expected[string]]
            for offset in (0, length + 1)
        ]
        assert found.frequency[row] == len(expected[string])
        assert found.mi[row] == pytest.approx(mi(string, texts))
        assert found.entropy[row] == pytest.approx(min(map(entropy, sides)), abs=1e-6)


@given(documents, st.sampled_from([0.05, 0.3, 0.6]))
def test_the_papers_form_equals_removal_in_plain_python(texts, threshold):
    lexicon = extract(texts, method="paper", min_mi=threshold)
    assert {entry.phrase: (entry.count, entry.mi) for entry in lexicon} == reference_paper(
        texts, threshold
    )
