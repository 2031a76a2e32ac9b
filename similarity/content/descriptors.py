"""The weight of a descriptor in a document: equation 1 of Huang, Chung and Chen (2004).

d_ij = tf_ij · log((N / df_i) · w_i) · pw
"""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Weights
from ...core.data.script import UNSPACED
from ...core.sparse.links import Links

_UNIT = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def descriptor_lengths(keys: Iterable[str]) -> Weights:
    """w_i: a Chinese character counts as one, and so does a whole Latin word.

    >>> descriptor_lengths(["机器学习", "python", "c++ 入门", "+"]).tolist()
    [4.0, 1.0, 3.0, 1.0]
    """
    return np.fromiter((len(_UNIT.findall(key)) or 1 for key in keys), np.float32)


def document_frequencies(counts: Links) -> NDArray[np.int64]:
    """df_i: the number of documents that hold each descriptor."""
    return np.bincount(counts.indices, minlength=counts.n_columns)


def idf(frequencies: NDArray[np.integer], lengths: Weights, n_documents: int) -> Weights:
    """log((N / df_i) · w_i). A descriptor that no document holds counts as held by one."""
    return np.log(max(n_documents, 1) / np.maximum(frequencies, 1) * lengths).astype(np.float32)


def descriptor_weights(counts: Links, keys: Iterable[str]) -> Links:
    """d_ij from `counts`, which links each document to its descriptors with tf_ij · pw.

    N counts only the documents that hold some descriptor.

    >>> weights = descriptor_weights(Links.of([[2, 1], [0, 1], [0, 0]]), ["推理", "小说"])
    >>> np.exp(weights.csr.toarray()).round().tolist()
    [[16.0, 2.0], [1.0, 2.0], [1.0, 1.0]]
    """
    n_documents = int(np.count_nonzero(counts.degrees))
    factors = idf(document_frequencies(counts), descriptor_lengths(keys), n_documents)
    return counts.scaled(columns=factors)
