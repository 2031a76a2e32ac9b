import math

import pytest

from tuijian.recommend import LinkWeights

SETTINGS = {"neighbours": 3, "customers": 0.4, "content_share": 0.3}


def content(case, weights):
    return {
        k: sum(favour * case.item_likeness(j, k, weights) for j, favour in case.own.items())
        for k in case.items
    }


def collaborative(case, weights):
    def cosine(theirs):
        dot = sum(favour * theirs.get(item, 0) for item, favour in case.own.items())
        return dot and dot / math.hypot(*case.own.values()) / math.hypot(*theirs.values())

    cosines = {who: cosine(theirs) for who, theirs in case.bought.items() if who != case.customer}
    by_purchases = case.strongest(cosines, 3)
    by_attributes = case.customer_similarity(case.customer, weights, 3, case.bought)
    return {
        k: sum(
            (weights.purchases * by_purchases.get(who, 0) + 0.4 * by_attributes.get(who, 0))
            * theirs.get(k, 0)
            for who, theirs in case.bought.items()
        )
        for k in case.items
    }


def hybrid(case, weights):
    scores = dict.fromkeys(case.items, 0)
    for side, share in ((content, 0.3), (collaborative, 0.7)):
        length = case.length(side(case, LinkWeights()), case.own)
        for item, score in side(case, weights).items():
            scores[item] += share * score / length
    return scores


def test_direct_equals_its_reference(case, approach):
    reference = {"content": content, "collaborative": collaborative, "hybrid": hybrid}[approach]
    expected = case.expect(reference(case, case.weights))
    assert case.scores("direct", approach, direct=SETTINGS) == expected


def test_the_reason_names_the_item_that_counted_most(shop_of):
    items = {"A": {"author": "Ann Lee"}, "B": {"author": "Bo"}, "C": {"author": "Ann Lee"}}
    hit = shop_of(items).recommend(items=["A", "B"], method="direct")[0]
    assert (hit.item_id, hit.reason) == ("C", "By Ann Lee, like “A”")


def test_a_breakdown_adds_up_to_the_score(shop_of):
    items = {"A": {"author": "Ann"}, "B": {"author": "Ann"}}
    customers = {"me": {"job": "vet"}, "you": {"job": "vet"}}
    shop = shop_of(items, {"me": "A", "you": "AB"}, customers)
    hit = shop.recommend("me", method="direct", breakdown=True)[0]
    assert {part.signal for part in hit.breakdown} == {"author", "taste", "like_you"}
    assert sum(part.score for part in hit.breakdown) == pytest.approx(hit.score)


def test_price_counts_by_nearness_and_can_outweigh_the_author(shop_of):
    prices = {"A": 100, "B": 900, "C": 105, "D": 300, "E": 500, "F": 700, "G": 1200, "H": 2000}
    items = {item: {"price": str(price)} for item, price in prices.items()}
    items["A"]["author"] = items["B"]["author"] = "Ann"
    shop = shop_of(items, links={})
    assert shop.recommend(items=["A"], method="direct")[0].item_id == "B"
    thrifty = shop.recommend(items=["A"], method="direct", weights={"attributes": {"price": 50}})
    assert (thrifty[0].item_id, thrifty[0].reason) == ("C", "Close in price to “A”")
