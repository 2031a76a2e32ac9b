"""The passes that are split among threads, compared with plain versions."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.runtime.parallel import sharing
from tuijian.core.text.patterns import QUANTITY
from tuijian.phrase import extract
from tuijian.phrase.corpus import Corpus
from tuijian.phrase.quantities import quantity_positions
from tuijian.phrase.suffix_array import SuffixArray


@pytest.mark.parametrize("threads", [1, 3])
def test_small_tasks_on_any_threads_give_the_lexicon_of_one_task(monkeypatch, threads):
    generator = random.Random(0)
    words = ["機器", "學習", "的", "股價", "預測", "，", "R", " ", "語言", "三個", "模型", "和"]
    texts = ["".join(generator.choices(words, k=12)) for _ in range(200)]
    whole = extract(texts)
    for module in "suffix_array", "ngram_counts":
        monkeypatch.setattr(f"tuijian.phrase.{module}.RANKS_PER_TASK", 100)
    for module in "occurrences", "ranking", "suffix_array":
        monkeypatch.setattr(f"tuijian.phrase.{module}.TERMS_PER_TASK", 3)
    for module in "characters", "segmentation":
        monkeypatch.setattr(f"tuijian.phrase.{module}.CHARACTERS_PER_TASK", 10)
    monkeypatch.setattr("tuijian.phrase.ngram_counts.STRINGS_PER_TASK", 3)
    with sharing(threads):
        split = extract(texts)
    assert len(whole) > 20
    assert (list(split), split.keyness.tolist()) == (list(whole), whole.keyness.tolist())


@given(st.text("第一三十几多余百分之星期统这个年平方公里 .-ab05山", max_size=30))
def test_quantities_are_those_of_the_pattern_on_the_whole_text(text):
    expected = [at for one in QUANTITY.finditer(text) for at in range(one.start() + 1, one.end())]
    assert quantity_positions(Corpus.of([text]).normalised).tolist() == expected


@given(st.text("山水", min_size=2, max_size=30), st.integers(1, 5))
def test_a_capped_count_equals_a_plain_count(occurrences, text, most):
    starts = np.arange(len(text) - 1, dtype=np.int32)
    expected = [min(len(occurrences(text[at : at + 2], [text])), most) for at in starts]
    assert SuffixArray.of(Corpus.of([text])).counts_up_to(most, starts, 2).tolist() == expected


@pytest.mark.parametrize("n_characters", [255, 256, 3000, 16383, 16384])
def test_suffixes_are_in_order_for_any_size_of_alphabet(n_characters):
    alphabet = [chr(0xF0000 + number) for number in range(n_characters)]
    text = "".join(alphabet + random.Random(0).choices(alphabet, k=n_characters)) + "\0"
    order = SuffixArray.of(Corpus.of([text[:-1]])).order
    starts = [text[start : start + 20] for start in order]
    assert starts == sorted(text[start : start + 20] for start in range(len(text)))


@given(st.lists(st.integers(0, 150), max_size=8))
def test_the_document_of_each_position_is_found(sizes):
    corpus = Corpus.of("山" * size for size in sizes)
    found = corpus.documents_at(np.arange(len(corpus.normalised), dtype=np.int32))
    assert found.tolist() == [row for row, size in enumerate(sizes) for _ in range(size + 1)]
