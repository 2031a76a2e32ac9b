"""Actions, searches and link weights, as a request gives them."""

import json

import pytest

from tuijian.app.cli import main
from tuijian.app.store.policies import Policies
from tuijian.core.errors import RequestError
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend.graph.favour import FavourSettings
from tuijian.recommend.request.actions import holdings_after

BOOKS = {
    "A": {"title": "紅樓夢", "author": "曹雪芹"},
    "B": {"title": "红楼梦研究", "author": "俞平伯"},
    "C": {"title": "Learning Python", "author": "Ann Lee", "description": "Django and testing"},
    "D": {"title": "Web Sites", "author": "Ann Lee", "description": "Django and hosting"},
    "E": {"title": "茶經"},
}
BOUGHT = {"reader": "AE", "fan": "A", "coder": "CE", "novice": "C"}


@pytest.mark.parametrize(
    ("actions", "favour"),
    [
        ([{}], 0.2),
        ([{"seconds": 60}], 0.2 + 0.4 / 2),
        ([{"event": "search"}], 0.3),
        ([{"event": "remark"}], 0.5),
        ([{"event": "download"}], 0.8),
        ([{"event": "cart"}, {}], 0.6),
        ([{"event": "purchase"}], 1),
        ([{"event": "rating", "rating": 4}], 0.8),
        ([{"event": "rating", "rating": 1}, {"event": "purchase"}], 0),
    ],
)
def test_behaviour_becomes_favour(bookshop, actions, favour):
    graph, steps = bookshop.model.graph, [{"item": "B007"} | action for action in actions]
    holdings, _ = holdings_after(graph, steps, FavourSettings())
    assert holdings[graph.items.index("B007")].favour == pytest.approx(favour)


@pytest.mark.parametrize(
    "action", [{"event": "stare"}, {"event": "rating"}, {"rating": 9}, {"seconds": -1}]
)
def test_a_faulty_action_is_refused(shop_of, action):
    with pytest.raises(RequestError, match=r"actions: (event|rating|seconds)"):
        shop_of("A").recommend(actions=[{"item": "A"} | action], method="popular")


def test_actions_weigh_a_visit_and_a_low_rating_bars_its_item(shop_of, scores_of):
    shop = shop_of("ABCD", {"c1": "AB", "c2": "AC", "c3": "CD"})
    actions = [{"item": "A", "event": "cart"}, {"item": "C", "rating": 1}]
    assert scores_of(shop, actions=actions, method="associate") == {"B": pytest.approx(0.6)}


def test_a_glance_at_a_purchase_does_not_lessen_it(shop_of, scores_of):
    shop = shop_of(BOOKS, BOUGHT)
    assert scores_of(shop, "fan", actions=[{"item": "A"}], method="associate") == {"E": 1}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("紅樓夢", "AB"),
        ("红楼梦", "AB"),
        ("紅樓 俞平伯", "B"),
        ("ＰＹＴＨＯＮ", "C"),
        ("how to use django?", "CD"),
        ("E", "E"),
        (".*", ""),
        (" ", ""),
    ],
)
def test_search_finds_titles_authors_phrases_and_ids_in_either_script(shop_of, query, found):
    items, _ = shop_of(BOOKS).engine.searcher.find(query)
    listed = "".join("ABCDE"[item] for item in items)
    assert listed.startswith(found) if found else not listed


def test_a_search_joins_the_visit_and_its_matches_stay_on_offer(shop_of):
    request = {"search": "红楼梦", "method": "associate", "fill": False, "language": "en"}
    shop = shop_of(BOOKS, BOUGHT)
    assert [(hit.item_id, hit.reason) for hit in shop.recommend(**request)] == [
        ("A", "Matches your search"),
        ("E", "Related to your search"),
    ]
    assert shop.recommend("fan", **request).item_ids == ["E"]


def test_an_overlong_search_is_refused(shop_of):
    with pytest.raises(RequestError, match="at most 200"):
        shop_of(BOOKS).recommend(search="書" * 201, method="popular")


def test_stored_weights_are_one_customers_own_and_yield_to_the_request(shop_of, scores_of):
    stored = {"novice": {"purchases": 0, "content": 0, "attributes": {"author": 0}}}
    shop = shop_of(BOOKS, BOUGHT, customer_weights=stored)
    lists = shop.recommend_many(["fan", "novice", "fan"], method="associate", fill=False)
    assert [result.item_ids for result in lists] == [["E"], [], ["E"]]
    assert list(scores_of(shop, "novice", method="direct", weights={"purchases": 1})) == ["E"]
    by_author = {"attributes": {"author": 2}}
    assert list(scores_of(shop, "novice", method="direct", weights=by_author)) == ["D"]


def test_a_stored_weight_for_no_attribute_is_named(shop_of):
    with pytest.raises(RequestError, match=r"customer_weights\.fan.*'colour'"):
        shop_of(BOOKS, BOUGHT, customer_weights={"fan": {"attributes": {"colour": 2}}})


def test_the_command_line_takes_actions_a_search_and_weights(shop_of, tmp_path, capsys):
    Artifact(tmp_path, "model").save(shop_of(BOOKS, BOUGHT).model)
    Policies().write(Artifact(tmp_path, "model"))
    words = "--action view=60:C --search 曹雪芹 --weight purchases=2 --method associate -k 1"
    with pytest.raises(SystemExit):
        main(["recommend", str(tmp_path), *words.split(), "--format", "json"])
    [hit] = json.loads(capsys.readouterr().out)
    assert (hit["item_id"], hit["score"]) == ("E", pytest.approx(2 * (0.4 + 0.3)))
