import numpy as np
import pytest

from tuijian.app.demo import demo_shop
from tuijian.core.data.layers import ProductLayer
from tuijian.core.data.topics import shared_phrases
from tuijian.core.errors import InputError
from tuijian.core.storage.artifact import Artifact
from tuijian.core.storage.serialisation import pack
from tuijian.ingest import read_dataset
from tuijian.phrase import Lexicon, PhraseSettings
from tuijian.similarity import (
    FieldWeights,
    SimilaritySettings,
    lexicon_of,
    neighbours,
    product_layer,
    update_product_layer,
)
from tuijian.similarity.content import item_text
from tuijian.similarity.content import neighbours as content_neighbours


@pytest.fixture(scope="module")
def books():
    return read_dataset(demo_shop().items).dataset.items


def descriptors(layer, item):
    return {layer.descriptor_names[column] for column in layer.descriptors.row(item)[0]}


@pytest.mark.parametrize("form", ["paper", "coverage"])
@pytest.mark.parametrize("titles", [[], [""], ["！？"], ["推理小說"], ["", ""]])
def test_next_to_no_text_gives_a_layer_without_links(catalogue, tmp_path, titles, form):
    items = catalogue(title=titles or [""])
    items = items.aligned(items.ids.take(range(len(titles))))
    Artifact(tmp_path, "product layer").save(
        product_layer(items, SimilaritySettings(cluster_weight=form))
    )
    links = Artifact(tmp_path, "product layer").load(ProductLayer).links
    assert (links.shape, links.n_links) == ((len(titles), len(titles)), 0)


def test_authors_and_keywords_count_whole_without_the_lexicon(catalogue, lexicon):
    items = catalogue(
        title=["機器學習"],
        author=["[美] 安娜·林 著"],
        keywords=["推理小說|冷硬派，短篇 得獎|film noir"],
    )
    expected = {"機器學習", "學習", "安娜·林", "推理小說", "冷硬派", "短篇", "得獎", "film noir"}
    assert descriptors(product_layer(items, lexicon=lexicon), 0) == expected


def test_an_author_is_the_same_descriptor_as_a_keyword_that_names_them(catalogue):
    layer = product_layer(catalogue(author=["安娜・林", ""], keywords=["", "安娜·林"]))
    assert layer.links.csr[0, 1] > 0


def test_the_stop_list_covers_keywords(catalogue):
    items = catalogue(keywords=["特價|推理"])
    layer = product_layer(items, phrase_settings=PhraseSettings(stop=("特价",)))
    assert descriptors(layer, 0) == {"推理"}


def test_shared_phrases_pass_over_filler_in_a_built_and_an_updated_layer(catalogue):
    titles, lexicon = (
        ["第一章園藝", "第一章園藝", "盆栽"],
        Lexicon.of(["第一章", "園藝", "盆栽", "一個"]),
    )
    layer = product_layer(catalogue(title=titles), lexicon=lexicon)
    assert shared_phrases(layer, 0, 1, 3) == ("園藝",)
    layer = update_product_layer(layer, catalogue(title=[*titles, "一個Bonsai"]))
    key = dict(zip(layer.descriptor_names, layer.descriptor_keyness > 0, strict=True))
    assert key == {"第一章": False, "一個": False, "園藝": True, "盆栽": True, "Bonsai": True}


def test_a_field_with_no_weight_is_left_out(catalogue, lexicon):
    settings = SimilaritySettings(field_weights=FieldWeights(title=0))
    layer = product_layer(catalogue(title=["推理"], foreword=["食譜"]), settings, lexicon)
    assert descriptors(layer, 0) == {"食譜"}


def test_a_notice_on_many_works_links_none_of_them(catalogue, lexicon):
    notice = "。訂單滿五百元就免收運費，離島地區另外計算，詳情請洽門市人員"
    texts = [topic + notice for topic in ["推理", "食譜"] * 6]
    layer = product_layer(catalogue(description=texts), lexicon=lexicon)
    assert layer.links.row(0)[0].tolist() == [2, 4, 6, 8, 10]


def test_many_editions_keep_their_one_blurb(catalogue, lexicon):
    blurb = "颱風夜裡的旅館發生了一樁密室命案，六位房客人人都有嫌疑"
    layer = product_layer(catalogue(description=[blurb] * 12, work_id=["w"] * 12), lexicon=lexicon)
    assert descriptors(layer, 0) == {"密室"}


def test_items_that_only_events_name_change_no_weight(books):
    more = books.aligned(books.ids.sorted([*books.ids, "A", "B0505", "Z"]))
    np.testing.assert_equal(
        pack(product_layer(more).links), pack(product_layer(books).aligned(more).links)
    )


def test_threads_and_batches_change_no_link(books, monkeypatch):
    whole = product_layer(books)
    monkeypatch.setenv("TUIJIAN_THREADS", "3")
    monkeypatch.setattr(content_neighbours, "ROWS_PER_TASK", 16)
    monkeypatch.setattr(item_text, "BATCH_BYTES", 5000)
    np.testing.assert_equal(pack(product_layer(books).links), pack(whole.links))


def test_a_large_catalogue_learns_phrases_from_a_sample_and_links_every_item(books, monkeypatch):
    n_phrases = len(lexicon_of(product_layer(books)))
    monkeypatch.setattr(item_text, "LEXICON_BYTES", 12_000)
    layer = product_layer(books)
    assert 0 < len(lexicon_of(layer)) < n_phrases
    assert layer.links.degrees.all()


def test_neighbours_come_nearest_first_with_their_shared_phrases(lexicon):
    texts = ["密室推理小說", "", "科幻小說", "密室推理", "食譜"]
    found = neighbours(texts, k=3, lexicon=lexicon)
    assert [(near.position, set(near.phrases)) for near in found[0]] == [
        (3, {"密室", "推理"}),
        (2, {"小說"}),
    ]
    assert found[1] == found[4] == []


def test_neighbours_refuses_one_string_and_an_empty_list_length():
    with pytest.raises(InputError, match="one string"):
        neighbours("推理小說")
    with pytest.raises(InputError, match="at least one"):
        neighbours(["推理小說"], k=0)
