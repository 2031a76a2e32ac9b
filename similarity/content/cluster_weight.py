"""The cluster weight CW(j→k): how much of item j is found in item k. Both forms are asymmetric."""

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


@stored("n_items", "frequencies", "lengths")
@dataclass(frozen=True, eq=False)
class Statistics:
    """What equation 1 needs to know of the whole catalogue."""

    n_items: int
    """N: the items that have descriptors."""
    frequencies: Indices
    """df_i"""
    lengths: Weights
    """w_i"""

    @property
    def idf(self) -> Weights:
        return idf(self.frequencies, self.lengths, self.n_items)


@dataclass(frozen=True, eq=False)
class Coverage:
    """The default: what k's descriptors cover of j's, each counted by its own weight.

    CW(j→k) = min(1, (v_j · v_k) / (v_j · v_j))        v_j = d_j / ‖d_j‖^0.7
    d_ij    = log(1 + tf_ij · pw) · log(1 + (N / df_i) · w_i)
    """

    descriptors: Links
    statistics: Statistics
    shortlisted: ClassVar[int] = 2
    """How many candidates are scored exactly for each neighbour that is kept."""

    @staticmethod
    def weigh(counts: Links, statistics: Statistics) -> Links:
        """v_ij from tf_ij · pw."""
        weights = counts.with_weights(np.log1p(counts.weights))
        weights = weights.scaled(columns=np.logaddexp(0, statistics.idf))
        return weights.scaled(rows=_inverse(weights.row_sums(2)) ** (LENGTH_POWER / 2))

    @cached_property
    def sources(self) -> Links:
        """CW(j→k) is row j of this times row k of `targets`."""
        return self.descriptors.scaled(rows=_inverse(self.descriptors.row_sums(2)))

    @property
    def targets(self) -> Links:
        return self.descriptors

    def between(self, rows: Indices, pairs: Links) -> Links:
        """The weight from item `rows[r]` to each item in row r of `pairs`."""
        covered = dot_products(self.sources.take(rows), self.targets, pairs)
        return pairs.with_weights(covered.clip(max=1))


@dataclass(frozen=True, eq=False)
class Paper:
    """Equation 2 of Huang, Chung and Chen (2004).

        CW(j→k) = (Σ_i d_ijk / Σ_i d_ij) · log(N / n_k) / log N
        d_ijk   = tf_ij · log((N / c_jk) · w_i) if k has i too, else 0

    Item k has n_k descriptors and shares c_jk with j. Where either factor is not positive there
    is no link. A descriptor whose weight is zero (one word that every item has) is left out.
    """

    descriptors: Links
    statistics: Statistics
    shortlisted: ClassVar[int] = 10

    @staticmethod
    def weigh(counts: Links, statistics: Statistics) -> Links:
        """Equation 1, with each row at unit length. Equation 2 does not depend on that length."""
        weights = counts.scaled(columns=statistics.idf)
        return weights.where(weights.weights > 0).normalised()

    @cached_property
    def sources(self) -> Links:
        """Row j of this times row k of `targets` is CW(j→k) as if c_jk were 1: an upper bound."""
        return self._shares.scaled(columns=np.log(self._n_items * self.statistics.lengths))

    @cached_property
    def targets(self) -> Links:
        n_held = np.maximum(self.descriptors.degrees, 1)
        return self._held.scaled(rows=(1 - np.log(n_held) / np.log(self._n_items)).clip(min=0))

    def between(self, rows: Indices, pairs: Links) -> Links:
        """The weight from item `rows[r]` to each item in row r of `pairs`."""
        n_shared = dot_products(self._held.take(rows), self._held, pairs)
        bound = dot_products(self.sources.take(rows), self.targets, pairs)
        shared = dot_products(self._shares.take(rows), self.targets, pairs)
        return pairs.with_weights(bound - shared * np.log(np.maximum(n_shared, 1)))

    @property
    def _n_items(self) -> int:
        return max(self.statistics.n_items, 2)

    @cached_property
    def _held(self) -> Links:
        return self.descriptors.with_weights(1)

    @cached_property
    def _shares(self) -> Links:
        """tf_ij / Σ_i d_ij"""
        totals = self.descriptors.row_sums()
        return self.descriptors.scaled(_inverse(totals), _inverse(self.statistics.idf))


ClusterWeight = Coverage | Paper
FORMS: dict[str, type[ClusterWeight]] = {"coverage": Coverage, "paper": Paper}


def _inverse(values: Weights) -> Weights:
    return np.reciprocal(np.where(values > 0, values, np.float32(1)))


def document_frequencies(counts: Links) -> NDArray[np.int64]:
    """df_i: the number of documents that hold each descriptor."""
    return np.bincount(counts.indices, minlength=counts.n_columns)


def idf(frequencies: NDArray[np.integer], lengths: Weights, n_documents: int) -> Weights:
    """log((N / df_i) · w_i). A descriptor that no document holds counts as held by one."""
    return np.log(max(n_documents, 1) / np.maximum(frequencies, 1) * lengths).astype(np.float32)
