"""A model of an older format can be searched as soon as it is opened."""

import shutil
from pathlib import Path

import pytest
from pypinyin import lazy_pinyin

from tuijian.recommend import Recommender


@pytest.mark.parametrize("format", [1, 2])
def test_an_old_model_finds_a_title_by_its_pinyin(format, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{format}.tar.xz"), tmp_path)
    shop = Recommender.open(tmp_path / "model")
    title = shop.data.items.title(shop.data.best_sellers(1)[0])
    typed = "".join(lazy_pinyin(title))
    assert shop.search(typed)[0].title == shop.suggest(typed)[0].text == title
