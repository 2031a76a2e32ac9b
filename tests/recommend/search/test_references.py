"""The index, the scores and the suggestions equal those of slow references."""

import re
from collections import Counter, defaultdict
from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypinyin import Style, lazy_pinyin

from tuijian.app import build
from tuijian.core.runtime.parallel import sharing
from tuijian.core.sparse.links import Links
from tuijian.phrase import normaliser
from tuijian.recommend.search import index as indexing
from tuijian.recommend.search import scoring, tokens
from tuijian.recommend.search.index import FIELDS, K1, SearchIndex
from tuijian.recommend.search.key_phrases import KeyPhrases
from tuijian.recommend.search.numerals import volume_words, volumes_in_title
from tuijian.recommend.search.readings import Reader
from tuijian.recommend.search.units import UNIT, normalised, token_text

PIECES = [*"紅红楼夢梦重长林深森的", "Python", "py", "C++", "É", "07", "7", "ｘ", " ", "，", "·"]


def index_without_phrases(shop):
    return SearchIndex.of(shop.data.products, KeyPhrases([], Links.empty(0, len(shop.data.items))))


def shop_of_texts(n_items):
    chance = np.random.default_rng(0)

    def column(most):
        return ["".join(chance.choice(PIECES, chance.integers(1, most))) for _ in range(n_items)]

    ids = [f"item-{n}" for n in range(n_items)]
    return build(pl.DataFrame({"item_id": ids, "title": column(7), "description": column(20)}))


@pytest.fixture(scope="module")
def shop():
    return shop_of_texts(60)


@pytest.fixture(scope="module")
def index(shop):
    return index_without_phrases(shop)


def reference_tokens(text, field, sounds):
    """List the tokens of one normalised cell, in a catalogue where every character is rare."""
    found = []
    for clause in re.split("[|>,;!?。、\n]", text):
        units = [token_text(unit) for unit in UNIT.findall(clause)]
        found += [tokens.LITERAL + one + other for one, other in pairwise(units)]
        for before, unit in pairwise([" ", *units]):
            in_prose = field.is_prose and sounds.of(unit)
            found.append((tokens.IN_PROSE if in_prose else tokens.LITERAL) + unit)
            if not field.is_prose:
                spoken = product(["", *sounds.of(before)], sounds.of(unit))
                found += [tokens.SOUND + "".join(pair) for pair in spoken]
                longest = min(len(unit) - 1, tokens.LONGEST_PREFIX) if unit[0].isalpha() else 0
                found += [tokens.PREFIX + unit[:n] for n in range(3, longest + 1)]
    if field.name == "title" and text:
        units = UNIT.findall(text)
        found.append(tokens.TITLE + "".join(map(token_text, units)))
        spoken = [(*sounds.of(unit), token_text(unit))[0] for unit in units]
        found.append(tokens.WHOLE_SOUND + "".join(spoken))
        initials = "".join((*sounds.of(character), character)[0][0] for character in text)
        found.append(tokens.INITIALS + "".join(map(token_text, UNIT.findall(initials))))
        for volume in volumes_in_title(text, normaliser()):
            words = [*map(token_text, UNIT.findall(volume_words(volume)))]
            found.append(
                tokens.VOLUME + "".join([*map(token_text, UNIT.findall(volume.stem)), *words])
            )
            found += [tokens.LITERAL + word for word in words if volume.certain]
        for place in tokens.droppable_places(len(text)):
            if sounds.of(text[place]):
                rest = UNIT.findall(text[:place] + text[place + 1 :])
                found.append(tokens.SHORTENED + "".join(map(token_text, rest)))
    return found


@pytest.fixture(scope="module")
def impacts(shop, index):
    """Give the impact of each token in each item, by the formula of BM25F."""
    frequencies = defaultdict(Counter)
    for field in FIELDS:
        cells = shop.data.items.column(field.name)
        cells = [normalised(cell, shop.data.products.normaliser) for cell in cells]
        lengths = [len(UNIT.findall(cell)) for cell in cells]
        mean = np.mean([length for length in lengths if length] or [1])
        for item, cell in enumerate(cells):
            for token in reference_tokens(cell, field, index.sounds):
                damping = 1 - field.b + field.b * lengths[item] / mean
                frequencies[token][item] += field.weight / damping
    return {
        token: {item: value / (value + K1) for item, value in sorted(items.items())}
        for token, items in frequencies.items()
    }


def test_the_posting_lists_equal_the_reference(index, impacts):
    assert len(index.keys) == len(impacts) + index.n_items  # Each item also has an id.
    for expected, start, stop in zip(impacts.values(), *index.spans(impacts), strict=True):
        assert index.items[start:stop].tolist() == list(expected)
        assert index.impacts[start:stop] / 254 == pytest.approx([*expected.values()], abs=0.012)


def test_the_heading_holders_equal_the_reference(shop, index, impacts):
    titles = [normalised(title, normaliser()) for title in shop.data.items.column("title")]
    held = [set(reference_tokens(title, FIELDS[0], index.sounds)) for title in titles]
    for token in impacts:
        expected = [item for item in range(len(titles)) if token in held[item]]
        assert index.heading_holders(token).tolist() == expected


def reference_scores(index, units):
    """Return each item's relevance, coverage and heading coverage, one posting at a time."""
    own = [tokens.LITERAL + one.text if one.text else tokens.SOUND + one.sounds[0] for one in units]
    counts = index.counts(own)
    for at, (one, other) in enumerate(pairwise(units)):
        if one.text and other.text:
            [of_pair] = index.counts([tokens.LITERAL + one.text + other.text])
            counts[at : at + 2] = counts[at : at + 2].clip(min=of_pair)
    importance = scoring.idf(counts, index.n_items) * [not unit.is_filler for unit in units]
    terms, ways, headed = defaultdict(dict), defaultdict(set), set()
    for token, weight, start, stop, way, needs_heading in scoring.probes_of(units):
        in_heading = set(index.heading_holders(token))
        [first], [last] = index.spans([token])
        weight *= scoring.idf(last - first, index.n_items)
        weight *= (
            scoring.FILLER_WEIGHT if units[start].is_filler or units[stop - 1].is_filler else 1
        )
        for item, impact in zip(index.items[first:last], index.impacts[first:last], strict=True):
            terms[item][token] = weight * impact / 254
            for unit in range(start, stop):
                is_stray = needs_heading and item not in in_heading
                ways[item, unit].add(scoring.STRAY if is_stray else way)
                if item in in_heading and way == scoring.IN_WORD:
                    headed.add((item, unit))

    def credit(item, unit):
        return 1 - np.prod([1 - scoring.CREDITS[way] for way in ways[item, unit]])

    return {
        item: (
            sum(terms[item].values()) / importance.sum(),
            np.average([credit(item, unit) for unit in range(len(units))], weights=importance),
            np.average([(item, unit) in headed for unit in range(len(units))], weights=importance),
        )
        for item in terms
    }


@pytest.fixture(scope="module")
def large_shop():
    """Give a shop with more items than the scoring kernel takes at a time."""
    return shop_of_texts(scoring._BLOCK + 50)


@pytest.mark.parametrize("query", ["紅樓夢", "深林 python", "honglou 7", "我想买重长的梦", "pyt"])
def test_the_scores_equal_the_reference(large_shop, query):
    index = large_shop.engine.searcher.tables.index
    reader = Reader(index, large_shop.data.products.normaliser, [], is_traditional=False)
    for reading in reader.readings(query):
        expected = reference_scores(index, reading.units)
        best = max((coverage for _, coverage, _ in expected.values()), default=0)
        least = max(scoring.MIN_COVERAGE, scoring.SHARE_OF_BEST * best)
        kept = sorted(item for item in expected if expected[item][1] >= least)
        items, *values = scoring.score(index, reading.units)
        assert items.tolist() == kept
        assert np.allclose(np.ravel(values, "F"), np.ravel([expected[n] for n in kept]), atol=1e-4)


def test_the_index_does_not_depend_on_the_threads(shop, index, monkeypatch):
    monkeypatch.setattr(indexing, "_ITEMS_PER_TASK", 7)
    with sharing(3):
        other = index_without_phrases(shop)
    for name in "keys", "indptr", "items", "impacts":
        assert np.array_equal(getattr(index, name), getattr(other, name))


def starts_with(text, typed, sounds):
    """Return whether `typed` is the start of a text in characters, syllables or initials."""
    if not (typed and text):
        return not typed
    ways = {text[0]}
    for pinyin in sounds.of(text[0]):
        ways |= {pinyin, pinyin[0], pinyin[:2] if pinyin[1:2] == "h" else pinyin}
    return any(
        way.startswith(typed)
        or (typed.startswith(way) and starts_with(text[1:], typed[len(way) :], sounds))
        for way in ways
    )


@given(
    st.lists(st.sampled_from([*"红林hlmzsp7", "hong", "lo", "ch", "sen"]), min_size=1, max_size=3)
)
def test_the_suggested_titles_equal_the_reference(shop, index, pieces):
    def key(text):
        return "".join(UNIT.findall(normalised(text, shop.data.products.normaliser)))

    typed, titles = "".join(pieces), {key(title) for title in shop.data.items.column("title")}
    found = {key(one.text) for one in shop.suggest(typed, k=1000)}
    assert found & titles == {title for title in titles if starts_with(title, typed, index.sounds)}


def test_zhuyin_is_read_as_pypinyin_writes_it(index):
    text = "小王子绿女月日思而安熊云一五鱼"
    zhuyin = [re.sub("[ˊˇˋ˙]", "", one) for one in lazy_pinyin(text, Style.BOPOMOFO)]
    assert [index.sounds.cuts(one) for one in zhuyin] == [[(one,)] for one in lazy_pinyin(text)]
