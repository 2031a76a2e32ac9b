import polars as pl
import pytest

from tuijian.app.cli import main
from tuijian.app.cli.tour import NEW_ITEM
from tuijian.app.demo import build_demo, demo_shop
from tuijian.recommend import Recommender


def test_the_shop_is_the_same_every_time():
    assert all(one.equals(other) for one, other in zip(demo_shop(), demo_shop(), strict=True))


def test_no_title_is_sold_before_it_comes_out():
    items, events, _ = demo_shop()
    assert events.join(items, on="item_id").filter(pl.col("time") < pl.col("published")).is_empty()
    assert NEW_ITEM not in events["item_id"]


def test_nearly_every_title_is_most_like_one_from_its_own_department():
    shop, items = build_demo(), demo_shop().items
    department = {id_: path[:2] for id_, path in items.select("item_id", "category").rows()}
    nearest = {id_: shop.similar(id_, 1, "content")[0].item_id for id_ in department}
    assert sum(department[id_] == department[other] for id_, other in nearest.items()) >= 115


def test_the_tour_says_it_is_invented_and_saves_a_model_on_request(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "--out", str(tmp_path / "model")])
    shown = capsys.readouterr().out
    for expected in ("invented", "機器學習", "霧港最後一班渡輪", "member M0", "tuijian build"):
        assert expected in shown
    assert "主題：霧島燈" not in shown
    assert len(Recommender.open(tmp_path / "model").recommend(customer="M0042")) == 10
