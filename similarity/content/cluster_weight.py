"""Descriptor weights, and the cluster weight that measures how similar two items' texts are.

A descriptor is a key phrase, author or keyword that describes an item. Equation 1 of Huang, Chung
and Chen (2004) gives the weight of descriptor i in item j:

    d_ij = tf_ij · log((N / df_i) · w_i) · pw

Here tf_ij counts the occurrences, N is the number of items, df_i is the number of items with the
descriptor, w_i is its length, and pw is the weight of the text field.

The cluster weight CW(j→k) measures how much of item j's text is found in item k. It is asymmetric,
and has two forms: `Coverage` and `Paper`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Weights
from ...core.sparse.links import Links
from ...core.sparse.products import dot_products
from ...core.storage.serialisation import stored

LENGTH_POWER = 0.7
"""How strongly `Coverage` corrects for text length, from 0 (not at all) to 1 (to unit length)."""


@stored("n_items", "frequencies", "lengths")
@dataclass(frozen=True, eq=False)
class Statistics:
    """The catalogue-wide statistics needed to weight descriptors (key phrases) by TF-IDF."""

    n_items: int
    """N: the number of items that have at least one descriptor."""
    frequencies: Indices
    """df_i: the number of items that have each descriptor."""
    lengths: Weights
    """w_i: the length of each descriptor, in Chinese characters or Latin words."""

    @property
    def idf(self) -> Weights:
        return idf(self.frequencies, self.lengths, self.n_items)


@dataclass(frozen=True, eq=False)
class Coverage:
    """The default text similarity: the weighted share of item j's key phrases that item k covers.

    CW(j→k) = min(1, (v_j · v_k) / (v_j · v_j))        v_j = d_j / ‖d_j‖^0.7
    d_ij    = log(1 + tf_ij · pw) · log(1 + (N / df_i) · w_i)
    """

    descriptors: Links
    statistics: Statistics
    shortlisted: ClassVar[int] = 2
    """How many candidates are scored exactly for each neighbour that is kept."""

    @staticmethod
    def weigh(counts: Links, statistics: Statistics) -> Links:
        """Convert an item-by-phrase matrix of counts to TF-IDF weights, corrected for text length.

        The counts must already be multiplied by the weight of their text field, such as the title.
        """
        weights = counts.with_weights(np.log1p(counts.weights))
        weights = weights.scaled(columns=np.logaddexp(0, statistics.idf))
        return weights.scaled(rows=_inverse(weights.row_sums(2)) ** (LENGTH_POWER / 2))

    @cached_property
    def sources(self) -> Links:
        """Item vectors, scaled so that `sources[j] · targets[k]` is the similarity of j to k."""
        return self.descriptors.scaled(rows=_inverse(self.descriptors.row_sums(2)))

    @property
    def targets(self) -> Links:
        return self.descriptors

    def between(self, rows: Indices, pairs: Links) -> Links:
        """Return `pairs` with each weight set to the similarity of its two items.

        Row r of `pairs` lists the items to compare with item `rows[r]`.
        """
        covered = dot_products(self.sources.take(rows), self.targets, pairs)
        return pairs.with_weights(covered.clip(max=1))


@dataclass(frozen=True, eq=False)
class Paper:
    """Text similarity as published in equation 2 of Huang, Chung and Chen (2004).

        CW(j→k) = (Σ_i d_ijk / Σ_i d_ij) · log(N / n_k) / log N
        d_ijk   = tf_ij · log((N / c_jk) · w_i) if k has i too, else 0

    Item k has n_k descriptors (key phrases), and shares c_jk of them with item j. There is no link
    unless both factors are positive. A descriptor with zero weight, such as a single word that
    every item has, is left out.
    """

    descriptors: Links
    statistics: Statistics
    shortlisted: ClassVar[int] = 10

    @staticmethod
    def weigh(counts: Links, statistics: Statistics) -> Links:
        """Convert phrase counts to TF-IDF weights, and scale each item's row to unit length.

        The weights follow equation 1 of Huang, Chung and Chen (2004). The scaling does not change
        the similarity that their equation 2 gives.
        """
        weights = counts.scaled(columns=statistics.idf)
        return weights.where(weights.weights > 0).unit_rows()

    @cached_property
    def sources(self) -> Links:
        """Item vectors for a quick estimate of text similarity, used to choose candidate items.

        `sources[j] · targets[k]` is an upper bound on the similarity of item j to item k. The bound
        is the similarity formula with the number of shared key phrases set to 1.
        """
        return self._shares.scaled(columns=np.log(self._n_items * self.statistics.lengths))

    @cached_property
    def targets(self) -> Links:
        n_held = np.maximum(self.descriptors.degrees, 1)
        return self._held.scaled(rows=(1 - np.log(n_held) / np.log(self._n_items)).clip(min=0))

    def between(self, rows: Indices, pairs: Links) -> Links:
        """Return `pairs` with each weight set to the similarity of its two items.

        Row r of `pairs` lists the items to compare with item `rows[r]`.
        """
        n_shared = dot_products(self._held.take(rows), self._held, pairs)
        bound = dot_products(self.sources.take(rows), self.targets, pairs)
        shared = dot_products(self._shares.take(rows), self.targets, pairs)
        return pairs.with_weights(bound - shared * np.log(np.maximum(n_shared, 1)))

    @property
    def _n_items(self) -> int:
        return max(self.statistics.n_items, 2)

    @cached_property
    def _held(self) -> Links:
        """A sparse item-by-phrase matrix, with 1 wherever an item has a key phrase."""
        return self.descriptors.with_weights(1)

    @cached_property
    def _shares(self) -> Links:
        """Each key phrase's count in an item, divided by the sum of the item's TF-IDF weights."""
        totals = self.descriptors.row_sums()
        return self.descriptors.scaled(_inverse(totals), _inverse(self.statistics.idf))


ClusterWeight = Coverage | Paper
FORMS: dict[str, type[ClusterWeight]] = {"coverage": Coverage, "paper": Paper}


def _inverse(values: Weights) -> Weights:
    """Return 1 / value for each positive value, and 1 for any other value."""
    return np.reciprocal(np.where(values > 0, values, np.float32(1)))


def document_frequencies(counts: Links) -> NDArray[np.int64]:
    """Return the number of documents (rows) that contain each term (column)."""
    return np.bincount(counts.indices, minlength=counts.n_columns)


def idf(frequencies: NDArray[np.integer], lengths: Weights, n_documents: int) -> Weights:
    """Return each term's inverse document frequency, adjusted for length: log(N / df · length).

    A term that no document contains is treated as if one document did.
    """
    return np.log(max(n_documents, 1) / np.maximum(frequencies, 1) * lengths).astype(np.float32)
