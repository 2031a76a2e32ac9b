"""The other recommenders (peers) that the accuracy benchmark compares with Tuijian.

Each peer is a generator that yields a label and a scoring function for each setting in a small
grid. A peer yields nothing for a task that it cannot do.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sparse
from sklearn.preprocessing import normalize

from benchmarks.tasks import Task
from tuijian.core.sparse.links import Links
from tuijian.core.sparse.top_k import top_k, top_k_product
from tuijian.recommend.graph.graph import Graph

Matrix = Any
EASE_ITEMS = 25_000
"""The most sold items for which EASE is run. Its item-by-item matrix then takes 2.5 GB."""


class ShopperBatch(NamedTuple):
    """A batch of test shoppers for a peer to score."""

    histories: Matrix
    """A sparse shopper-by-item matrix, with 1 for each item in a shopper's history."""
    steps: np.ndarray
    """For each stored entry of `histories`, the number of later items in that history."""
    rows: np.ndarray
    """Each shopper's row in the training matrix, or -1 for an unknown shopper."""

    def decayed(self, power: float) -> Matrix:
        """Return the histories weighted by recency: the n-th latest item has weight n ** -power."""
        cells = self.histories.indices, self.histories.indptr
        return sparse.csr_matrix(((1 + self.steps) ** -power, *cells), self.histories.shape)


Score = Callable[[ShopperBatch], np.ndarray]
"""A function that returns a dense shopper-by-item matrix of scores for a batch of shoppers."""
SettingsGrid = Iterator[tuple[str, Score]]


@dataclass(frozen=True)
class TrainingData:
    """A task's training events and item features, as the matrices that the peers need."""

    graph: Graph
    task: Task

    @property
    def of_goal(self) -> "TrainingData":
        """The same data without views, carts and wish lists."""
        return TrainingData(self.graph.of_goal, self.task)

    @cached_property
    def matrix(self) -> Matrix:
        """The sparse shopper-by-item matrix, with 1 for each item that was bought or browsed."""
        return sparse.csr_matrix(self.graph.purchases.with_weights(1).csr)

    def faded(self, *parts: int) -> Iterator[tuple[str, Matrix]]:
        """Yield the purchase matrix unweighted, then with time decay if the events have dates.

        Each n in `parts` gives a half-life of 1/n of the history's length. Each matrix has a label.
        """
        yield "", self.matrix
        for part in parts if self.graph.span else ():
            fading = np.exp2(np.maximum(-self.graph.ages * part / self.graph.span, -30))
            yield (
                f" half-life=1/{part}",
                sparse.csr_matrix(self.graph.purchases.with_weights(fading).csr),
            )

    @property
    def decays(self) -> tuple[float, ...]:
        """The recency exponents to try. Without dates, only 0, which weighs all items equally."""
        return (0, 1, 2) if self.graph.span else (0,)

    @cached_property
    def words(self) -> Matrix | None:
        """The item-by-word TF-IDF matrix of all the catalogue's text, segmented by jieba."""
        import jieba
        from sklearn.feature_extraction.text import TfidfVectorizer

        columns = self.graph.items.columns.values()
        texts = [" ".join(jieba.cut(" ".join(row))) for row in zip(*columns, strict=True)]
        vectorizer = TfidfVectorizer(min_df=2, max_features=20_000, sublinear_tf=True)
        return vectorizer.fit_transform(texts).astype("f") if texts else None

    @cached_property
    def traits(self) -> Matrix | None:
        """The shopper-by-value matrix of customer attributes, or None if there are none."""
        if not (columns := self.graph.customers.attributes):
            return None
        traits = sparse.hstack([column.values.csr for column in columns.values()], "csr")
        traits.resize(self.matrix.shape[0], traits.shape[1])
        return traits


def needs_purchases(
    peer: Callable[[TrainingData], SettingsGrid],
) -> Callable[[TrainingData], SettingsGrid]:
    """Make a peer skip the cold-start tasks, whose test items or customers have no purchases."""

    @wraps(peer)
    def grid(training: TrainingData) -> SettingsGrid:
        if not training.task.cold:
            yield from peer(training)

    return grid


def along(training: TrainingData, setting: str, links: Matrix) -> SettingsGrid:
    """Yield scorers that sum the item-to-item `links` from a shopper's items, one per decay."""
    for decay in training.decays:
        yield (
            f"{setting} decay={decay}",
            lambda asked, d=decay: (asked.decayed(d) @ links).toarray(),
        )


def best_sellers(training: TrainingData) -> SettingsGrid:
    if not training.task.new_items:
        for setting, matrix in training.of_goal.faded(*(2**power for power in range(1, 11))):
            sales = matrix.sum(axis=0).A1
            yield setting, lambda asked, sales=sales: np.tile(sales, (len(asked.rows), 1))


def own_count(training: TrainingData) -> SettingsGrid:
    """Yield scorers that rank by the customer's own purchases or views, then by recent sales."""
    if not (training.task.repeats or training.graph.has_browsing):
        return
    events = training.graph.events
    events = events.take((events.customer_index >= 0) & (events.quantity > 0))
    shape = training.matrix.shape[0] + 1, training.matrix.shape[1]  # Row -1 is empty.
    pairs = events.customer_index, events.item_index
    counts = sparse.csr_matrix((np.ones(len(events)), pairs), shape)
    for setting, matrix in training.of_goal.faded(4, 16, 64):
        sales = matrix.sum(axis=0).A1
        sales /= 2 * sales.max()
        yield setting, lambda asked, sales=sales: counts[asked.rows].toarray() + sales


@needs_purchases
def als(training: TrainingData) -> SettingsGrid:
    from implicit.als import AlternatingLeastSquares

    large = training.graph.purchases.n_links > 500_000
    sizes = [256] if large else [16, 64] if training.graph.n_items < 5000 else [32, 128]
    for factors, (alpha, ridge) in product(sizes, [(2, 20), (10, 50), (30, 10)]):
        model = AlternatingLeastSquares(factors, ridge, alpha, iterations=10, random_state=0)
        model.fit(training.matrix, show_progress=False)

        def score(asked: ShopperBatch, model: Any = model) -> np.ndarray:
            histories, _, rows = asked
            known = (rows >= 0).all() and histories.nnz == training.matrix[rows].nnz
            vectors = model.user_factors[rows] if known else model.recalculate_user(rows, histories)
            return vectors @ model.item_factors.T

        yield f"factors={factors} alpha={alpha} regularization={ridge}", score


@needs_purchases
def item_knn(training: TrainingData) -> SettingsGrid:
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    # implicit warns about a matrix that it makes itself.
    warnings.filterwarnings("ignore", "Method expects CSR")
    for (fade, matrix), k, b in product(training.faded(4, 16), [100, 1000], [None, 0, 0.3, 0.75]):
        model = CosineRecommender(K=k) if b is None else BM25Recommender(K=k, B=b)
        model.fit(matrix.astype(float), show_progress=False)
        yield from along(training, f"{type(model).__name__} K={k} B={b}{fade}", model.similarity)


@needs_purchases
def rp3beta(training: TrainingData) -> SettingsGrid:
    bought = Links.of(training.matrix)
    sales, sizes = np.maximum(bought.T.degrees, 1.0), np.maximum(bought.degrees, 1.0)
    powers = [*product([0.3, 0.6], [0, 0.15, 0.3]), (1, 0), (1, 0.3), (1, 0.6)]
    for (fade, matrix), (alpha, beta) in product(training.faded(8, 64), powers):
        back = bought.T.scaled(sales**-alpha, sizes**-alpha)
        on = Links.of(matrix).scaled(None, sales**-beta)
        links = top_k_product(back, on, 300, skip=np.arange(len(sales)))
        yield from along(training, f"alpha={alpha} beta={beta}{fade}", links.csr)
        yield from along(
            training, f"alpha={alpha} beta={beta}{fade} normalised", links.unit_rows(1).csr
        )


@needs_purchases
def session_knn(training: TrainingData) -> SettingsGrid:
    """Yield session-kNN scorers, which recommend the items of the most similar histories.

    Recent items and recent histories have more weight.
    """
    matrix, sales = training.matrix, np.maximum(training.matrix.getnnz(axis=0), 1)
    holders = Links.of(normalize(matrix)).T.scaled(rows=np.log1p(matrix.shape[0] / sales))
    for (fade, votes), k, decay in product(training.faded(8, 64), [100, 500], training.decays):

        def score(
            asked: ShopperBatch, votes: Matrix = votes, k: int = k, d: float = decay
        ) -> np.ndarray:
            nearest = top_k_product(Links.of(asked.decayed(d)), holders, k, skip=asked.rows)
            return (nearest.csr.power(2) @ votes).toarray()

        yield f"k={k}{fade} decay={decay}", score


@needs_purchases
def ease(training: TrainingData) -> SettingsGrid:
    sold = np.flatnonzero(training.graph.sales).astype(np.int32)
    bought = training.matrix[:, sold]
    if len(sold) > EASE_ITEMS:
        return
    for ridge in (50, 400):
        gram = (bought.T @ bought + ridge * sparse.identity(len(sold), "f")).toarray(order="F")
        weights = scipy.linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos").T
        weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        for decay in training.decays:

            def score(
                asked: ShopperBatch, weights: Matrix = weights, d: float = decay
            ) -> np.ndarray:
                scores = np.full(asked.histories.shape, -1e9, np.float32)
                scores[:, sold] = asked.decayed(d)[:, sold] @ weights
                return scores

            yield f"lambda={ridge} decay={decay}", score


def tf_idf(training: TrainingData) -> SettingsGrid:
    """Yield scorers that rank items by TF-IDF cosine similarity to the shopper's items."""
    words = training.words
    if words is None or training.task.new_customers:
        return
    for decay in training.decays:
        yield (
            f"decay={decay}",
            lambda asked, d=decay: (words @ (asked.decayed(d) @ words).T.toarray()).T,
        )


def attribute_knn(training: TrainingData) -> SettingsGrid:
    """Yield scorers that rank by sales among the customers with the most similar attributes."""
    if training.traits is None or not training.task.new_customers:
        return
    traits = normalize(training.traits)
    buyers = traits.multiply(training.matrix.getnnz(axis=1)[:, None] > 0).T.tocsr()
    for k, power in product([100, 300, 1000], [1, 3]):

        def score(asked: ShopperBatch, k: int = k, power: int = power) -> np.ndarray:
            nearest = top_k(Links.of(traits[asked.rows] @ buyers), k)
            return (nearest.csr.power(power) @ training.matrix).toarray()

        yield f"k={k} power={power}", score


def lightfm(training: TrainingData) -> SettingsGrid:
    """Yield LightFM scorers with WARP loss, with and without item words and customer attributes.

    LightFM has no vector for a new visitor, so a visitor gets the mean vector of the visit's items.
    """
    from lightfm import LightFM

    matrix, words, traits = training.matrix, training.words, training.traits
    shoppers, items = (sparse.identity(size, "f", "csr") for size in matrix.shape)
    choices = {"ids": (items, shoppers)}
    if words is not None:
        # For new items, use words alone. Per-item vectors would absorb what the word vectors should
        # learn, and a new item has no trained vector of its own.
        items = words if training.task.new_items else sparse.hstack([items, normalize(words, "l1")])
    if traits is not None:
        shoppers = sparse.hstack([shoppers, normalize(traits, "l1")])
    if words is not None or traits is not None:
        choices["features"] = (
            sparse.csr_matrix(items, dtype="f"),
            sparse.csr_matrix(shoppers, dtype="f"),
        )
    for name, (items, shoppers) in choices.items():
        model = LightFM(48, loss="warp", item_alpha=1e-6, user_alpha=1e-6, random_state=0)
        for epochs in (5, 10, 15):
            model.fit_partial(matrix, shoppers, items, epochs=5)
            yield f"{name} epochs={epochs}", _embedded(model, items, shoppers)


def _embedded(model: Any, items: Matrix, shoppers: Matrix) -> Score:
    """Return a scorer that uses a fitted LightFM model's current vectors and biases."""
    biases, item_vectors = model.get_item_representations(items)
    shopper_vectors = model.get_user_representations(shoppers)[1]

    def score(asked: ShopperBatch) -> np.ndarray:
        histories, _, rows = asked
        visits = histories @ item_vectors / np.maximum(histories.getnnz(axis=1), 1)[:, None]
        vectors = np.where(rows[:, None] >= 0, shopper_vectors[rows], visits)
        return vectors.astype(np.float32) @ item_vectors.T + biases

    return score


PEERS: dict[str, Callable[[TrainingData], SettingsGrid]] = {
    "best sellers": best_sellers,
    "ALS": als,
    "item kNN": item_knn,
    "RP3beta": rp3beta,
    "session kNN": session_knn,
    "EASE": ease,
    "LightFM": lightfm,
    "TF-IDF": tf_idf,
    "own count": own_count,
    "attribute kNN": attribute_knn,
}
