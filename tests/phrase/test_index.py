from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.errors import ArtifactError, InputError
from tuijian.phrase import PhraseIndex, Usage, extract, normaliser, suffix_array

WORDS = ["機器", "机器", "學習", "的", "，", "山", "水", "𠮷", "Go ", "天下文章" * 6]
document = st.lists(st.sampled_from(WORDS), max_size=10).map("".join)
string = st.lists(st.sampled_from(WORDS[:-2]), min_size=1, max_size=2).map("".join)
change = st.one_of(
    st.tuples(st.just("add"), st.dictionaries(st.sampled_from("abcdefgh"), document)),
    st.tuples(st.just("remove"), st.sets(st.sampled_from("abcdefgh"), max_size=4)),
    st.tuples(st.just("cut"), string),
)


def states(changes):
    """Yield the index after each change, with the documents and removed phrases it should hold."""
    index, current, removed = PhraseIndex.of(), {}, []
    for action, value in changes:
        if action == "add":
            index, current = index.with_documents(value.values(), value), current | value
        elif action == "remove":
            index = index.without_documents(ids=value & set(current))
            current = {id_: text for id_, text in current.items() if id_ not in value}
        else:
            index, removed = index.without_phrases([value]), [*removed, value]
        yield index, [current[id_] for id_ in sorted(current)], removed


@given(st.lists(change, max_size=6))
def test_after_any_changes_the_lexicon_equals_a_fresh_extraction(changes):
    for index, texts, removed in states(changes):
        updated, fresh = index.lexicon(), extract(texts, removed=removed)
        assert (list(updated), updated.repeats) == (list(fresh), fresh.repeats)
        assert updated.keyness.tolist() == fresh.keyness.tolist()
        assert sorted(index.documents()) == sorted(texts)


@given(st.lists(change, max_size=6), string)
def test_after_any_changes_counts_equal_a_plain_search(occurrences, changes, sought):
    key = normaliser().normalise(sought)
    for index, texts, removed in states(changes):
        normalised = [normaliser().normalise(text) for text in texts]
        cut = [list(text) for text in normalised]
        for phrase in map(normaliser().normalise, removed):
            for row, start in occurrences(phrase, normalised):
                cut[row][start : start + len(phrase)] = "_" * len(phrase)
        left = ["".join(text) for text in cut]
        places, usage = occurrences(key, left), index.usage(sought)
        assert (usage.count, usage.remaining) == (len(occurrences(key, normalised)), len(places))
        assert usage.after == Counter(texts[row][start + len(key) :][:1] for row, start in places)
        assert usage.before == Counter(texts[row][:start][-1:] for row, start in places)
        if places and len(key) > 1:
            either = len(occurrences(key[:-1], left)) + len(occurrences(key[1:], left))
            assert usage.mi == pytest.approx(len(places) / (either - len(places)))


@given(st.lists(change, max_size=6))
def test_after_any_changes_the_suffixes_are_in_order(changes):
    for index, _, _ in states(changes):
        text = "".join(normaliser().normalise(document) + "\0" for document in index.documents())
        order = index.suffixes.order.tolist()
        heads = [text[start : start + 20].partition("\0")[0] for start in order]
        shared = [
            max(n for n in range(len(head) + 1) if previous.startswith(head[:n]))
            for previous, head in zip(["", *heads], heads, strict=False)
        ]
        assert (sorted(order), heads) == (list(range(len(text))), sorted(heads))
        assert index.suffixes.lcp.tolist() == [*shared, 0]


def test_adding_to_a_saved_index_sorts_only_the_new_text(tmp_path, monkeypatch):
    PhraseIndex.of(["園藝入門", "盆栽"]).without_phrases(["盆栽"]).save(tmp_path)
    sizes, sort = [], suffix_array._sort
    monkeypatch.setattr(
        suffix_array, "_sort", lambda new: sizes.append(len(new.normalised)) or sort(new)
    )
    index = PhraseIndex.open(tmp_path).with_documents(["園藝，盆栽"])
    assert (list(index.lexicon().phrases), sizes) == (["園藝"], [6])


def test_any_string_can_be_looked_up():
    index = PhraseIndex.of(["Python", "哈哈哈"])
    assert index.usage("YTH") == Usage(1, 1, 1.0, {"P": 1}, {"o": 1})
    assert index.usage("哈哈").mi == 2 / (3 + 3 - 2)
    assert index.usage("無") == index.usage("") == Usage(0, 0, 0.0, {}, {})


def test_removing_by_text_takes_one_copy():
    index = PhraseIndex.of(["園藝", "盆栽", "園藝"]).without_documents(["園藝"])
    assert index.documents() == ["盆栽", "園藝"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda index: index.without_documents(ids=[2]), "no document with the id '2'"),
        (lambda index: index.without_documents(["園藝", "園藝"]), "no more copies"),
        (lambda index: index.with_documents(["甲", "乙"], [7, "7"]), "Several documents"),
        (lambda index: index.with_documents(["甲", "乙"], [7]), "1 ids for 2 documents"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(PhraseIndex.of(["園藝"], [1]))


def test_an_index_made_with_another_normaliser_is_sorted_again(tmp_path):
    index = PhraseIndex.of(["園藝", "园艺"])
    corpus = replace(index.suffixes.corpus, normalised=index.suffixes.corpus.spelled)
    unnormalised = suffix_array.SuffixArray.of(corpus)
    replace(index, suffixes=unnormalised, folding_checksum="other").save(tmp_path)
    assert PhraseIndex.open(tmp_path).usage("園藝").count == 2


def test_a_damaged_index_is_refused(tmp_path):
    PhraseIndex.of(["園藝"]).save(tmp_path)
    (path,) = (path for path in tmp_path.rglob("*.npy") if np.load(path).tolist() == [2, 0, 1])
    np.save(path, np.array([0, 1, 99], np.int32))
    with pytest.raises(ArtifactError, match="damaged"):
        PhraseIndex.open(tmp_path)
