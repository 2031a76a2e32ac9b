import random

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.errors import InputError
from tuijian.recommend import RecommendSettings, refit
from tuijian.recommend.methods.blend.training.holdout import training_splits
from tuijian.recommend.summary import summarise


def shop_led_by(cause):
    """Make a shop whose customers keep to one publisher or one category; the other is noise."""
    chance = random.Random(1)
    items = [(f"b{n}", f"house{n % 30}", f"shelf{chance.randrange(30)}") for n in range(900)]
    column = ["publisher", "category"].index(cause) + 1
    lines = []
    for customer in range(400):
        taste = chance.choice(items)[column]
        liked = [item[0] for item in items if item[column] == taste]
        lines += [(f"c{customer}", item) for item in chance.sample(liked, 5)]
    return build(
        pl.DataFrame(items, ["item_id", "publisher", "category"], orient="row"),
        pl.DataFrame(lines, ["customer_id", "item_id"], orient="row"),
    )


@pytest.mark.parametrize(("cause", "noise"), [("publisher", "category"), ("category", "publisher")])
def test_it_learns_which_signal_drives_this_shop(cause, noise):
    summary = summarise(shop_led_by(cause))
    worth = {row["signal"]: row["worth"] for row in summary["signals"]}
    assert worth[f"same {cause}"] > 1 > 0.2 > worth[f"same {noise}"]
    members = summary["hold_out"][0]
    assert members["blend"] > 5 * members["best_sellers"]


def test_the_breakdown_adds_up_to_the_score_and_starts_with_the_reason(bookshop):
    for hit in bookshop.recommend("M0042", breakdown=True):
        assert sum(part.score for part in hit.breakdown) == pytest.approx(hit.score, abs=1e-4)
        assert hit.breakdown[0].reason == hit.reason


def test_a_reason_names_one_of_the_shoppers_own_books(bookshop, bought):
    parts = [hit.breakdown[0] for hit in bookshop.recommend("M0042", breakdown=True)]
    sources = {part.via[0] for part in parts if part.via}
    assert sources and sources <= bought("M0042")


@pytest.mark.parametrize(
    ("request_", "draws_on"),
    [
        ({"approach": "content"}, {"content", "attributes", "catalogue"}),
        ({"approach": "collaborative"}, {"purchases", "customers", "sales"}),
        (
            {"weights": {"content": 0, "purchases": 0}},
            {"attributes", "catalogue", "customers", "sales"},
        ),
    ],
)
def test_a_request_limits_the_signals_that_count(bookshop, request_, draws_on):
    kinds = {row["signal"]: row["draws_on"] for row in summarise(bookshop)["signals"]}
    hits = bookshop.recommend("M0042", breakdown=True, **request_)
    assert {kinds.get(part.signal, "sales") for hit in hits for part in hit.breakdown} == draws_on


def test_more_weight_on_price_brings_nearer_prices(bookshop, tables):
    prices = {id_: float(price) for id_, price in tables.items.select("item_id", "price").rows()}

    def gap(**request):
        hits = bookshop.recommend(items=["B001"], **request)
        return sum(abs(prices[hit.item_id] - prices["B001"]) for hit in hits)

    assert gap(weights={"attributes": {"price": 30}}) < gap()


def test_a_customer_known_only_by_attributes_gets_what_their_like_buy(bookshop, tables):
    categories = dict(tables.items.select("item_id", "category").rows())
    hits = bookshop.recommend(attributes={"occupation": "家管", "age": 38}, k=5)
    assert not any(hit.fallback for hit in hits)
    assert all(categories[hit.item_id].endswith(("繪本", "料理", "咖啡")) for hit in hits)


def test_a_filter_removes_items_without_changing_the_scores_of_others(bookshop):
    hits = bookshop.recommend("M0042", k=12, damping=False)
    assert bookshop.recommend("M0042", allow=hits.item_ids[1::2], damping=False) == hits[1::2]


@pytest.mark.parametrize("n_lines", [0, 55])
def test_with_few_orders_or_none_fixed_weights_keep_to_the_shelf(tables, n_lines):
    shop = build(tables.items, tables.events.head(n_lines) if n_lines else ())
    categories = dict(tables.items.select("item_id", "category").rows())
    assert summarise(shop)["learned_from_requests"] == 0
    assert {categories[id_] for id_ in shop.recommend(items=["B001"], k=3).item_ids} == {
        categories["B001"]
    }


def test_without_text_purchases_alone_lead(events_of):
    shop = build(events=events_of(dict.fromkeys("abc", "AB") | dict.fromkeys("defg", "CD")))
    hit = shop.recommend(items=["A"])[0]
    assert (hit.item_id, hit.reason_kind, hit.reason_items) == ("B", "together", ("A",))


def test_a_bulk_account_links_nothing(events_of):
    school = [f"b{n}" for n in range(2500)]
    others = {f"c{n}": [f"b{n}"] for n in range(30)}
    shop = build(
        events=events_of({"school": school, "x": ["b1", "b2"], "y": ["b1", "b2"]} | others)
    )
    assert [hit.item_id for hit in shop.recommend(items=["b1"]) if not hit.fallback] == ["b2"]


@pytest.mark.parametrize("dated", [True, False])
def test_no_answer_of_an_inner_hold_out_is_in_its_graph(tables, dated):
    events = tables.events if dated else tables.events.drop("time")
    graph = build(
        tables.items, events, config={"recommend": {"blend": {"learn": False}}}
    ).model.graph
    situations = set()
    for split in training_splits(graph, RecommendSettings()):
        assert not dated or split.graph.events.time.max() < split.graph.now
        for holdout in split.holdouts:
            for query, answers in zip(holdout.queries, holdout.answers, strict=True):
                situations.add(holdout.situation)
                assert not np.isin(answers, query.items).any()
                assert holdout.situation != "new items" or not split.graph.sales[answers].any()
                if query.customer >= 0:
                    assert np.isin(answers, graph.purchases.row(query.customer)[0]).all()
    assert situations >= {"members", "visitors", "new items"}


def test_the_model_does_not_depend_on_row_order_or_threads(bookshop, tables, monkeypatch):
    monkeypatch.setenv("TUIJIAN_THREADS", "3")
    other = build(*(table.sample(fraction=1, shuffle=True, seed=1) for table in tables))
    members = [f"M{n:04}" for n in range(1, 40)]
    assert list(other.recommend_many(members)) == list(bookshop.recommend_many(members))


def test_a_refit_keeps_the_weights(bookshop):
    model = bookshop.model
    dataset = model.dataset.subset(np.arange(len(model.dataset.events)) % 2 == 0)
    again = refit(model, dataset, model.graph.products, model.graph.customers)
    before, after = (
        one.prepared["blend"].training.rankers["hybrid"].weights for one in (model, again)
    )
    assert np.array_equal(before, after)
    retrained = refit(model, dataset, model.graph.products, model.graph.customers, retrain=True)
    assert not np.array_equal(
        before, retrained.prepared["blend"].training.rankers["hybrid"].weights
    )
    assert again.graph.sales.sum() < model.graph.sales.sum()


def test_leaving_out_an_unknown_signal_lists_the_known_ones(events_of):
    with pytest.raises(InputError, match="shared buyers"):
        build(
            events=events_of({"a": "AB", "b": "AB"}),
            config={"recommend": {"blend": {"without": ["luck"]}}},
        )
