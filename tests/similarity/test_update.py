import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuijian.core.data.topics import shared_phrases
from tuijian.core.storage.artifact import Artifact
from tuijian.core.storage.serialisation import pack
from tuijian.phrase import Lexicon
from tuijian.similarity import FittedLayer, SimilaritySettings, product_layer, update_product_layer

COLUMNS = ("title", "author", "category", "work_id")
rows = st.tuples(
    st.sampled_from(["", "推理", "推理小說", "科幻小說", "太空船 python", "密室推理 rust"]),
    st.sampled_from(["", "林小雨", "陳大風", "林小雨 / 陳大風", "王三"]),
    st.sampled_from(["", "文學", "文學 > 小說", "科學"]),
    st.sampled_from(["", "", "", "w1", "w2"]),
)
shelves = st.dictionaries(st.sampled_from("abcdefghij"), rows, min_size=4)
edits = st.dictionaries(st.sampled_from("abcxyz0"), st.none() | rows, max_size=3)


@pytest.fixture(scope="module")
def before_and_after(catalogue, lexicon):
    def items_of(shelf):
        columns = map(list, zip(*shelf.values(), strict=True))
        return catalogue(item_id=list(shelf), **dict(zip(COLUMNS, columns, strict=True)))

    def make(shelf, edit):
        before = product_layer(items_of(shelf), lexicon=lexicon)
        items = items_of({id_: row for id_, row in (shelf | edit).items() if row})
        return before, update_product_layer(before, items)

    return make


def cells(attribute):
    values = attribute.values
    found = zip(values.rows, values.indices, values.weights, strict=True)
    return {(row, attribute.keys[column]): weight for row, column, weight in found}


@settings(max_examples=20)
@given(shelf=shelves, edit=edits)
def test_works_and_attributes_equal_a_fresh_layers(before_and_after, lexicon, shelf, edit):
    _, updated = before_and_after(shelf, edit)
    updated.check()
    fresh = product_layer(updated.items, lexicon=lexicon)
    assert updated.work_index.tolist() == fresh.work_index.tolist()
    assert {name: cells(column) for name, column in updated.attributes.items()} == {
        name: cells(column) for name, column in fresh.attributes.items()
    }


@settings(max_examples=20)
@given(shelf=shelves, edit=edits)
def test_links_follow_from_the_descriptors_in_both_directions(before_and_after, shelf, edit):
    _, updated = before_and_after(shelf, edit)
    vectors = updated.descriptors.csr.toarray()
    dots = vectors @ vectors.T
    expected = np.minimum(dots / np.maximum(dots.diagonal(), 1e-9)[:, None], 1)
    np.fill_diagonal(expected, 0)
    assert updated.links.csr.toarray() == pytest.approx(expected, abs=1e-5)
    assert list(updated.descriptor_keys) == sorted(set(updated.descriptor_keys))


@pytest.mark.parametrize("form", ["paper", "coverage"])
def test_a_new_title_takes_the_place_of_a_weaker_neighbour(catalogue, lexicon, tmp_path, form):
    titles = ["密室推理小說", "科幻小說", "食譜", "太空船", "學習", "學習食譜"]
    chosen = SimilaritySettings(cluster_weight=form, neighbours=1)
    artifact = Artifact(tmp_path, "product layer")
    artifact.save(product_layer(catalogue(title=titles), chosen, lexicon))
    layer = artifact.load(FittedLayer)
    updated = update_product_layer(layer, catalogue(title=[*titles, "密室推理"]))
    assert layer.links.row(0)[0].tolist() == [1]
    assert [updated.links.row(item)[0].tolist() for item in (0, 1, 6)] == [[6], [0], [0]]


def test_a_copy_of_an_old_title_is_weighed_as_that_title_was(catalogue, lexicon):
    titles = ["密室推理", "推理小說", "食譜"]
    layer = product_layer(catalogue(title=titles), lexicon=lexicon)
    updated = update_product_layer(layer, catalogue(title=[*titles, "密室推理"]))
    np.testing.assert_equal(updated.descriptors.row(3), layer.descriptors.row(0))


def test_a_new_title_matches_every_kind_of_term_in_the_lexicon(catalogue):
    terms = ["機器學習", "貓", "C 語言", "𠮷野家", "Café"]
    layer = product_layer(catalogue(title=["食譜"]), lexicon=Lexicon.of(["食譜", *terms]))
    updated = update_product_layer(
        layer, catalogue(title=["食譜", "机器学习，猫，c 语言，𠮷野家，café"])
    )
    keys = {updated.descriptor_keys[column] for column in updated.descriptors.row(1)[0]}
    assert keys >= set(map(layer.normaliser.normalise, terms))


def test_a_new_title_is_not_described_by_a_known_notice(catalogue):
    notice = "。訂單滿五百元就免收運費，離島地區另外計算，詳情請洽門市人員"
    texts = [f"book{number}{notice}" for number in range(12)] + ["離島", "離島、門市", "門市"]
    layer = product_layer(catalogue(description=texts))
    updated = update_product_layer(layer, catalogue(description=[*texts, f"book3{notice}"]))
    assert layer.links.row(12)[0].tolist() == [13]
    assert updated.links.row(15)[0].tolist() == [3]


def test_a_new_price_falls_into_the_stored_bands(catalogue):
    prices = ["200", "300", "900"]
    layer = product_layer(catalogue(price=prices))
    values = (
        update_product_layer(layer, catalogue(price=[*prices, "5000"])).attributes["price"].values
    )
    np.testing.assert_equal(values.row(3), layer.attributes["price"].values.row(2))


def test_an_unchanged_catalogue_changes_nothing(catalogue):
    columns = {"title": ["推理", "推理小說"], "author": ["林小雨", "王三"]}
    layer = product_layer(catalogue(**columns))
    np.testing.assert_equal(pack(update_product_layer(layer, catalogue(**columns))), pack(layer))


def test_the_first_text_of_a_catalogue_brings_a_lexicon(catalogue):
    layer = product_layer(catalogue(title=["", ""]))
    updated = update_product_layer(layer, catalogue(title=["機器學習入門", "實用機器學習"]))
    assert shared_phrases(updated, 0, 1, 3) == ("機器學習",)
