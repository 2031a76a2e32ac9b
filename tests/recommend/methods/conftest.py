"""Small invented shops, and the plain-Python formulas that several references share."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest

from tuijian.core.arrays import NO_TIME
from tuijian.core.data.dataset import Catalogue, Dataset, Table
from tuijian.core.data.events import Events
from tuijian.core.data.ids import Ids
from tuijian.core.data.texts import Texts
from tuijian.core.sparse.links import Links
from tuijian.recommend import LinkWeights, Recommender, RecommendSettings, fit
from tuijian.recommend.methods.item_similarity import OTHER_WEIGHT, USUAL_WEIGHTS
from tuijian.similarity import customer_layer, product_layer

TEXT = ("title", "description")


def table_parts(rows):
    ids = Ids.sorted(rows)
    names = sorted({name for row in rows.values() for name in row})
    columns = {name: Texts.of(rows[id_].get(name, "") for id_ in ids) for name in names}
    return ids, columns, tuple(n for n in names if n not in TEXT), np.ones(len(ids), bool)


def make_shop(items, bought=(), customers=(), links=None, **settings):
    """`bought` maps shoppers to items, or to items and favour. `links` replaces content links."""
    items = items if isinstance(items, dict) else {item: {} for item in items}
    bought = {
        who: what if isinstance(what, dict) else dict.fromkeys(what, 1.0)
        for who, what in dict(bought).items()
    }
    everything = np.ones(len(items), bool)
    items = {id_: {"title": id_} | row for id_, row in items.items()}
    catalogue = Catalogue(*table_parts(items), everything, np.full(len(items), NO_TIME))
    people = Table(*table_parts({who: {} for who in bought} | dict(customers)))
    lines = [(who, item, favour) for who, what in bought.items() for item, favour in what.items()]
    events = Events.of(
        catalogue.ids.indices(item for _, item, _ in lines),
        customer_index=people.ids.indices(who for who, _, _ in lines),
        weight=[favour for _, _, favour in lines],
    )
    products = product_layer(catalogue)
    if links is not None:
        ends = (catalogue.ids.indices(pair[end] for pair in links) for end in (0, 1))
        given = Links.from_pairs(*ends, list(links.values()), (len(items), len(items)))
        products = replace(products, links=given)
    dataset, settings = (
        Dataset(catalogue, people, events),
        RecommendSettings.checked({"min_shoppers": 1} | settings),
    )
    return Recommender(fit(dataset, products, customer_layer(people), settings, prepare=()))


def all_scores(shop, *shopper, **request):
    hits = shop.recommend(*shopper, k=1000, fill=False, editions=True, **request)
    assert all(hit.reason for hit in hits)
    return {hit.item_id: hit.score for hit in hits}


def values_of(name, cell):
    if name != "category":
        return set(cell.split("|")) - {""}
    paths = [path.split(" > ") for path in cell.split("|") if path]
    return {" > ".join(path[: n + 1]) for path in paths for n in range(len(path))}


def overlap(name, one, other):
    ones, others = values_of(name, one.get(name, "")), values_of(name, other.get(name, ""))
    return len(ones & others) / math.sqrt(len(ones) * len(others) or 1)


@dataclass
class Case:
    """A random shop, and a request to it from a member or a visitor."""

    items: dict
    bought: dict
    customers: dict
    links: dict
    weights: LinkWeights
    customer: str | None
    own: dict

    def scores(self, method, approach="hybrid", **settings):
        shop = make_shop(self.items, self.bought, self.customers, self.links, **settings)
        visit = None if self.customer else self.own
        request = {"method": method, "approach": approach, "weights": self.weights}
        return all_scores(shop, self.customer, visit, **request)

    def expect(self, scores):
        offered = {k: s for k, s in scores.items() if k in self.items and k not in self.own}
        return pytest.approx({k: s for k, s in offered.items() if s > 1e-12}, rel=2e-4)

    def attribute_likeness(self, one, other, weights):
        return sum(
            USUAL_WEIGHTS.get(name, OTHER_WEIGHT)
            * weights.attribute(name)
            * overlap(name, one, other)
            for name in one
        )

    def item_likeness(self, j, k, weights):
        by_attributes = self.attribute_likeness(self.items[j], self.items[k], weights)
        return weights.content * self.links.get((j, k), 0) + by_attributes

    def customer_similarity(self, who, weights, count, among):
        mine = self.customers.get(who, {})
        likeness = {
            other: sum(weights.attribute(a) * overlap(a, mine, self.customers[other]) for a in mine)
            * weights.customers
            / 2
            for other in among
            if other != who
        }
        return self.strongest(likeness, count)

    @staticmethod
    def strongest(values, count):
        """Ties go to the earlier id. Items' ids sort before customers'."""
        ranked = sorted(values, key=lambda key: (-round(values[key], 6), key))
        return {key: values[key] for key in ranked[:count] if values[key] > 0}

    @staticmethod
    def length(scores, without):
        return math.sqrt(sum(s * s for k, s in scores.items() if k not in without)) or 1


def random_case(seed):
    """At most ten rows share a value, so the network links every pair that does."""
    chance = random.Random(seed)
    item_ids, customer_ids = [f"b{n}" for n in range(10)], [f"c{n}" for n in range(9)]
    categories = ["", "arts", "arts > film", "arts > music", "law > tax", "arts > film|law"]
    authors = ["", "ann", "bob", "eve", "joe", "ann|bob"]
    items = {
        item: {"author": chance.choice(authors), "category": chance.choice(categories)}
        for item in item_ids
    }
    customers = {
        who: {
            "job": chance.choice(["cook", "vet", ""]),
            "likes": chance.choice(["x", "y", "x|u|v|w"]),
        }
        for who in customer_ids
    }

    def basket(most):
        some = chance.sample(item_ids, chance.randint(1, most))
        return {item: chance.uniform(0.2, 1) for item in some}

    bought = {who: basket(4) for who in customer_ids[:-1]}
    pairs = [(j, k) for j in item_ids for k in item_ids if j != k and chance.random() < 0.3]
    links = {pair: chance.uniform(0.05, 0.9) for pair in pairs}
    weights = LinkWeights()
    if seed % 3:
        content, purchases, peers, author, job = chance.choices([0, 0.5, 1, 3], k=5)
        attributes = {"author": author, "job": job}
        weights = LinkWeights(
            content=content, purchases=purchases, customers=peers, attributes=attributes
        )
    customer = chance.choice(customer_ids) if seed % 2 else None
    own = bought.get(customer, {}) if customer else basket(3)
    return Case(items, bought, customers, links, weights, customer, own)


@pytest.fixture(params=range(12))
def case(request):
    return random_case(request.param)


@pytest.fixture(params=["content", "collaborative", "hybrid"])
def approach(request):
    return request.param


@pytest.fixture
def shop_of():
    return make_shop


@pytest.fixture
def scores_of():
    return all_scores
