"""The weight of a descriptor in a document: equation 1 of Huang, Chung and Chen (2004).

d_ij = tf_ij · log((N / df_i) · w_i) · pw
"""

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Weights
from ...core.sparse.links import Links


def document_frequencies(counts: Links) -> NDArray[np.int64]:
    """df_i: the number of documents that hold each descriptor."""
    return np.bincount(counts.indices, minlength=counts.n_columns)


def idf(frequencies: NDArray[np.integer], lengths: Weights, n_documents: int) -> Weights:
    """log((N / df_i) · w_i). A descriptor that no document holds counts as held by one."""
    return np.log(max(n_documents, 1) / np.maximum(frequencies, 1) * lengths).astype(np.float32)
