"""Other recommenders, each as a small grid of settings that yields scoring functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sparse

from tuijian.core.sparse.links import Links
from tuijian.core.sparse.top_k import top_k_product
from tuijian.recommend.base.graph import Graph

Matrix = Any
Score = Callable[[Matrix, np.ndarray], np.ndarray]
"""From some shoppers' histories and their rows in the training matrix (or -1) to dense scores."""
Grid = Iterator[tuple[str, Score]]
EASE_ITEMS = 7000


@dataclass(frozen=True)
class Training:
    graph: Graph
    new_items: bool
    """Whether the items to rank have no purchases."""

    @property
    def matrix(self) -> Matrix:
        return sparse.csr_matrix(self.graph.purchases.with_weights(1).csr)


def along(links: Matrix) -> Score:
    return lambda histories, rows: (histories @ links).toarray()


def als(training: Training) -> Grid:
    from implicit.als import AlternatingLeastSquares

    large = training.graph.purchases.n_links > 500_000
    sizes = [256] if large else [16, 64] if training.graph.n_items < 5000 else [32, 128]
    for factors, (alpha, ridge) in product(sizes, [(2, 20), (10, 50), (30, 10)]):
        model = AlternatingLeastSquares(factors, ridge, alpha, iterations=10, random_state=0)
        model.fit(training.matrix, show_progress=False)

        def score(histories: Matrix, rows: np.ndarray, model: Any = model) -> np.ndarray:
            known = (rows >= 0).all()
            vectors = model.user_factors[rows] if known else model.recalculate_user(rows, histories)
            return vectors @ model.item_factors.T

        yield f"factors={factors} alpha={alpha} regularization={ridge}", score


def item_knn(training: Training) -> Grid:
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    for k, b in product([100, 1000], [None, 0.0, 0.3, 0.75]):
        model = CosineRecommender(K=k) if b is None else BM25Recommender(K=k, B=b)
        model.fit(training.matrix.astype(float), show_progress=False)
        yield f"{type(model).__name__} K={k} B={b}", along(model.similarity)


def rp3beta(training: Training) -> Grid:
    bought = Links.of(training.matrix)
    sales, sizes = np.maximum(bought.T.degrees, 1.0), np.maximum(bought.degrees, 1.0)
    for alpha, beta in [*product([0.3, 0.6], [0, 0.15, 0.3]), (1, 0), (1, 0.3), (1, 0.6)]:
        steps = bought.T.scaled(sales**-alpha, sizes**-alpha), bought.scaled(None, sales**-beta)
        links = top_k_product(*steps, 300, skip=np.arange(len(sales)))
        yield f"alpha={alpha} beta={beta}", along(links.csr)
        yield f"alpha={alpha} beta={beta} normalised", along(links.normalised(1).csr)


def ease(training: Training) -> Grid:
    head = np.argsort(-training.graph.sales, kind="stable")[:EASE_ITEMS]
    bought = training.matrix[:, head]
    gram = (bought.T @ bought).toarray()
    for ridge in (50, 400):
        shifted = gram + ridge * np.eye(len(head), dtype=np.float32)
        inverse = scipy.linalg.inv(shifted, overwrite_a=True, assume_a="pos")
        weights = np.ascontiguousarray(-inverse / inverse.diagonal())

        def score(histories: Matrix, rows: np.ndarray, weights: Matrix = weights) -> np.ndarray:
            scores = np.full(histories.shape, -np.inf, np.float32)
            scores[:, head] = histories[:, head] @ weights
            return scores

        yield f"lambda={ridge}", score


def lightfm(training: Training) -> Grid:
    """WARP, without features and with jieba's words and the customers' attributes.

    LightFM cannot fold a visitor in, so a visit is the mean of its items' vectors.
    """
    from lightfm import LightFM

    matrix = training.matrix
    plain = (
        sparse.identity(matrix.shape[1], "f", "csr"),
        sparse.identity(matrix.shape[0], "f", "csr"),
    )
    rich = _features(training, *plain)
    choices = {"ids": plain}
    if training.graph.items.columns or training.graph.customers.attributes:
        choices["features"] = rich
    for name, (items, shoppers) in choices.items():
        model = LightFM(48, loss="warp", item_alpha=1e-6, user_alpha=1e-6, random_state=0)
        for epochs in (5, 10, 15):
            model.fit_partial(matrix, shoppers, items, epochs=5)
            yield f"{name} epochs={epochs}", _embedded(model, items, shoppers)


def _embedded(model: Any, items: Matrix, shoppers: Matrix) -> Score:
    biases, item_vectors = model.get_item_representations(items)
    shopper_vectors = model.get_user_representations(shoppers)[1]

    def score(histories: Matrix, rows: np.ndarray) -> np.ndarray:
        visits = histories @ item_vectors / np.maximum(histories.getnnz(axis=1), 1)[:, None]
        vectors = np.where(rows[:, None] >= 0, shopper_vectors[rows], visits)
        return vectors.astype(np.float32) @ item_vectors.T + biases

    return score


def _features(training: Training, items: Matrix, shoppers: Matrix) -> tuple[Matrix, Matrix]:
    import jieba
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    graph = training.graph
    if graph.items.columns:
        texts = [
            " ".join(jieba.cut(" ".join(row)))
            for row in zip(*graph.items.columns.values(), strict=True)
        ]
        words = TfidfVectorizer(min_df=2, max_features=20_000, sublinear_tf=True).fit_transform(
            texts
        )
        # An item's own vector would take what its words should learn, and a new item has none.
        items = words if training.new_items else sparse.hstack([items, normalize(words, "l1")])
    if graph.customers.attributes:
        traits = sparse.hstack(
            [column.values.csr for column in graph.customers.attributes.values()]
        )
        traits.resize(shoppers.shape[0], traits.shape[1])
        shoppers = sparse.hstack([shoppers, normalize(traits, "l1")])
    return sparse.csr_matrix(items, dtype="f"), sparse.csr_matrix(shoppers, dtype="f")


PEERS: dict[str, Callable[[Training], Grid]] = {
    "ALS": als,
    "item kNN": item_knn,
    "RP3beta": rp3beta,
    "EASE": ease,
    "LightFM": lightfm,
}
