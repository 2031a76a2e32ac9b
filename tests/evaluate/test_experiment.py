from math import log2

import pytest

from tuijian.app import evaluate
from tuijian.app.operations.evaluate import experiment
from tuijian.core.errors import InputError, RequestError
from tuijian.recommend.engine import Engine

HEADER = "customer_id item_id"


@pytest.fixture(scope="module")
def train(table):
    """Return events in which item A has four buyers, B three, C two and D one."""
    rows = "c1 A, c2 A, c3 A, c4 A, c2 B, c3 B, c5 B, c3 C, c6 C, c7 D"
    return table(HEADER, *rows.split(", "))


def test_the_mean_is_over_everyone_and_an_unknown_item_is_a_miss(train, table):
    test = table(HEADER, "c1 C", "c1 Z", "c99 A")
    found = evaluate(train, test=test, methods=[], k=2)
    # c1 owns A and gets B, C. The newcomer gets A, B.
    first = (1 / log2(3)) / (1 + 1 / log2(3))
    means = {metric: estimate.mean for metric, estimate in found["popular"].figures.items()}
    assert means == pytest.approx(
        {
            "precision": 0.5,
            "recall": 0.75,
            "ndcg": (first + 1) / 2,
            "map": (1 / 2 / 2 + 1) / 2,
            "mrr": 0.75,
            "hit_rate": 1,
            "coverage": 0.75,
            "novelty": (log2(8 / 4) + log2(8 / 3) + log2(8 / 5) + log2(8 / 4)) / 4,
            "overlap": 1,
            "concentration": 1,
        }
    )
    assert "1 of the wanted items were unknown" in found.notes[-1]


def test_slices_count_only_their_own_items_and_shoppers(train, table):
    test = table(HEADER, "c1 C", "c1 D", "c1 Z", "c99 A")
    found = evaluate(train, test=test, methods=[], k=2)
    recalls = {name: part["recall"].mean for name, part in found["popular"].slices.items()}
    assert recalls == pytest.approx(
        {"new items": 0, "long tail": 1 / 2, "short histories": 1 / 3, "no history": 1}
    )
    assert (found.sizes["everyone"], found.sizes["long tail"]) == (2, 1)


def test_owned_returned_and_disliked_items_are_not_wanted(train, table):
    rows = "c1 A 1 -", "c1 B 1 -", "c1 B -1 -", "c1 C 1 1", "c1 D 1 5", "c2 A 1 -"
    test = table("customer_id item_id quantity rating", *rows)
    assert [(case.id, case.wanted) for case in experiment(train, test=test).cases] == [
        ("c1", {"D"})
    ]
    again = experiment(train, test=test, config={"request": {"repeats": True}})
    assert [case.wanted for case in again.cases] == [{"A", "D"}, {"A"}]


def test_a_visit_keeps_the_order_of_its_rows_and_is_anonymous(train, table):
    sessions = table("session_id item_id", "c1 D", "c1 A", "c1 C", "c1 D")
    (case,) = experiment(train, test=table("session_id item_id", "c1 B"), sessions=sessions).cases
    assert (case.shopper.customer, list(case.shopper.items)) == (None, ["A", "C", "D"])


def test_a_held_out_customer_comes_back_without_their_name(orders):
    assert {case.shopper.customer for case in experiment(orders, protocol="visitors").cases} == {
        None
    }


def test_visits_without_their_heads_ask_for_the_sessions_file(train, table):
    with pytest.raises(InputError, match="--sessions"):
        experiment(train, test=table("session_id item_id", "s1 B"))


def test_the_training_file_as_a_test_is_refused(train):
    with pytest.raises(InputError, match="nothing to score"):
        experiment(train, test=train)


def test_allow_limits_every_list(train, table):
    fitted = experiment(train, test=table(HEADER, "c1 D"), allow=["C", "D"])
    assert fitted.lists("popular") == [["C", "D"]]
    assert set(fitted.lists("blend")[0]) == {"C", "D"}


def test_an_allow_list_that_matches_nothing_is_refused(train, table):
    with pytest.raises(InputError, match="--allow"):
        evaluate(train, test=table(HEADER, "c1 D"), allow=["Q"])


def test_each_method_is_scored_once_and_the_baselines_always(orders):
    found = evaluate(orders, methods=["direct", "direct:hybrid", "direct:content", "recent"])
    assert [(one.method, one.approach) for one in found.outcomes] == [
        ("direct", "hybrid"),
        ("direct", "content"),
        ("recent", None),
        ("popular", None),
    ]


def test_a_misspelt_method_lists_the_choices(orders):
    with pytest.raises(InputError, match=r"'hopfeld' is not one of: .*hopfield"):
        evaluate(orders, methods=["hopfeld"])


def test_a_method_that_cannot_run_loses_no_other_result(orders, monkeypatch):
    usual = Engine.scorer

    def scorer(self, method):
        if method == "rules":
            raise RequestError("No rules. Lower min_support.")
        return usual(self, method)

    monkeypatch.setattr(Engine, "scorer", scorer)
    found = evaluate(orders, methods=["rules", "associate"])
    assert found.failures == {"rules": "No rules. Lower min_support."}
    assert [one.name for one in found.outcomes] == ["associate", "popular", "recent"]


def test_ready_lists_lose_owned_items_before_the_cut(train, table):
    lists = {"als": {"c1": ["A", "D", "D", "B"]}}
    found = evaluate(
        train, test=table(HEADER, "c1 B", "c2 C"), lists=lists, methods=[], k=2, fill=False
    )
    assert found["als"].figures["mrr"].mean == (1 / 2 + 0) / 2
    assert found.sizes["full lists"] == 1


def test_ready_lists_for_other_ids_are_refused(train, table):
    with pytest.raises(InputError, match=r"are for 0, but .* such as c1"):
        evaluate(train, test=table(HEADER, "c1 B"), lists={"als": {0: ["A"]}})


@pytest.mark.parametrize(
    ("folder", "test", "sessions", "ndcg"),
    [
        ("douban-small", "test.csv", None, 0.040),
        ("hahow", "new-customers-test.csv", None, 0.211),
        ("book-crossing", "test.csv", "sessions.csv", 0.037),
    ],
)
def test_best_sellers_score_as_they_were_measured_elsewhere(
    real_data, folder, test, sessions, ndcg
):
    files = real_data / folder
    found = evaluate(
        files / "train.csv", test=files / test, sessions=sessions and files / sessions, methods=[]
    )
    assert found["popular"].figures["ndcg"].mean == pytest.approx(ndcg, abs=0.0005)
