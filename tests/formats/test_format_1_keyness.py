"""Format 1 has no keyness. What it saved gets one on opening."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tuijian.app import update
from tuijian.phrase import Lexicon, normaliser
from tuijian.recommend import Recommender
from tuijian.similarity import keywords


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path)
    return tmp_path


def keyness_by_name(shop):
    layer = shop.model.graph.products
    assert np.isfinite(layer.descriptor_keyness).all()
    return dict(zip(layer.descriptor_names, layer.descriptor_keyness.tolist(), strict=True))


def test_a_lexicon_tells_subjects_from_filler(old):
    lexicon = Lexicon.open(old / "lexicon")
    keyness = dict(zip(lexicon.phrases, lexicon.keyness.tolist(), strict=True))
    assert keyness["人工智慧"] > keyness["一個"] == 0
    assert keywords(["一個人工智慧"], lexicon=lexicon) == [["人工智慧"]]


@pytest.mark.parametrize("folder", ["layer", "model"])
def test_a_layer_tells_subjects_from_filler(old, folder):
    keyness = keyness_by_name(Recommender.open(old / folder))
    assert keyness["密室殺人"] > keyness["一個"] == 0


def test_an_update_keeps_the_keyness_and_gives_new_descriptors_one(old):
    shop = Recommender.open(old / "model")
    if shop.data.products.normaliser != normaliser():
        pytest.skip(
            "this OpenCC normalises script in another way, so an update makes the layer anew"
        )
    before = keyness_by_name(shop)
    after = keyness_by_name(update(old / "model", pl.DataFrame([{"item_id": "N", "title": "Zig"}])))
    assert after.pop("Zig") > 0
    assert after == before
