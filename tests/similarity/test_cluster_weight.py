import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuijian.similarity import FieldWeights, SimilaritySettings, product_layer

LENGTHS = {"推理": 2, "小說": 2, "科幻": 2, "食譜": 2, "太空船": 3, "密室": 2, "python": 1}
WEIGHTS = FieldWeights(title=3, description=1)
words = st.lists(st.sampled_from(list(LENGTHS)), max_size=4)
shelves = st.lists(st.tuples(words, words), min_size=1, max_size=12)


def slow_weights(shelf, form):
    """Compute every cluster weight CW(j→k) directly from the formulas."""
    tf = [Counter(title * 3 + description) for title, description in shelf]
    n = sum(map(bool, tf))
    df = Counter(word for counts in tf for word in counts)
    ratio = {word: n / df[word] * LENGTHS[word] for word in df}

    def paper(j, k):
        own, other = ({w: c for w, c in tf[i].items() if ratio[w] > 1} for i in (j, k))
        shared = own.keys() & other.keys()
        if not shared:
            return 0
        together = sum(own[w] * math.log(n / len(shared) * LENGTHS[w]) for w in shared)
        alone = sum(count * math.log(ratio[w]) for w, count in own.items())
        return max(together / alone, 0) * max(math.log(n / len(other)) / math.log(n), 0)

    def coverage(j, k):
        d_j, d_k = (
            {w: math.log1p(c) * math.log1p(ratio[w]) for w, c in tf[i].items()} for i in (j, k)
        )
        dot = sum(weight * d_k.get(w, 0) for w, weight in d_j.items())
        norms = math.hypot(*d_j.values()) ** 1.3 * math.hypot(*d_k.values()) ** 0.7
        return dot and min(dot / norms, 1)

    weight, rows = {"paper": paper, "coverage": coverage}[form], range(len(shelf))
    return np.array([[weight(j, k) if j != k else 0 for k in rows] for j in rows], float)


def layer_of(shelf, catalogue, lexicon, **chosen):
    titles, descriptions = (
        ["，".join(cell) for cell in column] for column in zip(*shelf, strict=True)
    )
    items = catalogue(title=titles, description=descriptions)
    return product_layer(items, SimilaritySettings(field_weights=WEIGHTS, **chosen), lexicon)


@pytest.mark.parametrize("form", ["paper", "coverage"])
@settings(max_examples=20)
@given(shelf=shelves)
def test_links_equal_the_formula(form, catalogue, lexicon, shelf):
    links = layer_of(shelf, catalogue, lexicon, cluster_weight=form).links
    assert links.csr.toarray() == pytest.approx(slow_weights(shelf, form), abs=1e-4)


@pytest.mark.parametrize("form", ["paper", "coverage"])
@settings(max_examples=20)
@given(shelf=shelves)
def test_a_short_list_keeps_the_strongest_links(form, catalogue, lexicon, shelf):
    links = layer_of(shelf, catalogue, lexicon, cluster_weight=form, neighbours=2).links
    kept = np.sort(links.csr.toarray())
    assert kept[:, -2:] == pytest.approx(np.sort(slow_weights(shelf, form))[:, -2:], abs=1e-4)
    assert links.degrees.max() <= 2


def test_equation_two_on_a_worked_example(catalogue, lexicon):
    shelf = [([], ["推理", "小說"]), ([], ["推理"]), ([], ["食譜"]), ([], ["科幻"]), ([], [])]
    links = layer_of(shelf, catalogue, lexicon, cluster_weight="paper").links.csr
    # N = 4. 推理 weighs log 4, 小說 log 8, and a sole shared descriptor log 8.
    assert links[0, 1] == pytest.approx(3 / (2 + 3) * 1)
    assert links[1, 0] == pytest.approx(3 / 2 * 0.5)


def test_a_short_text_is_nearer_to_a_long_one_than_the_reverse(catalogue, lexicon):
    shelf = [([], ["推理"]), ([], ["推理", "小說", "密室"])]
    links = layer_of(shelf, catalogue, lexicon).links.csr
    assert links[0, 1] > links[1, 0] > 0
