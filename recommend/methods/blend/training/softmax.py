"""The listwise softmax loss, with L2 regularisation, minimised by L-BFGS."""

import numpy as np
import scipy.linalg
import scipy.optimize
from threadpoolctl import threadpool_limits

from .....core.arrays import Weights
from .examples import Examples

L2 = 2.0
"""How strongly weights are held to the fixed ones, in units of one request's evidence."""
GATED_L2 = 6.0
MAX_STEPS = 60
_CURVATURE_ROWS = 25_000


def fit_weights(features: Weights, gates: Weights, examples: Examples, fixed: Weights) -> Weights:
    """Minimise −Σ_request w · mean log softmax(relevant ones) + Σ L2 · (weight − fixed)² / 2.

    A request's w is its number of relevant candidates to the power 0.3. A candidate that was kept
    with probability p stands for 1/p of its kind.
    """
    table, gates = np.ascontiguousarray(features.T).reshape(gates.shape[1], -1), gates.T.copy()
    sizes, starts = examples.sizes, np.cumsum(examples.sizes) - examples.sizes
    n_relevant = np.add.reduceat(examples.relevant.astype(np.float32), starts)
    worth = n_relevant**0.3 / np.mean(n_relevant**0.3)
    target = examples.relevant * np.repeat(worth / n_relevant, sizes)
    offset = -np.log(examples.sampling_rate)
    l2 = np.tile([L2] + [GATED_L2] * (gates.shape[1] - 1), table.shape[1])

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        change = unit_steps @ position
        weights = (fixed.ravel() + change).reshape(table.shape[1], -1).astype(np.float32)
        scores = np.einsum("ij,ij->i", table @ weights, gates) + offset
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        odds = np.exp(np.maximum(scores, -60))
        totals = np.add.reduceat(odds, starts)
        errors = odds * np.repeat(worth / totals, sizes) - target
        misfit = (worth * np.log(totals)).sum(dtype=float) - (target * scores).sum(dtype=float)
        slope = (table.T @ (gates * errors[:, None])).ravel() + l2 * change
        return float(misfit + l2 @ change**2 / 2), unit_steps.T @ slope

    with threadpool_limits(1):
        unit_steps = _unit_steps(table, gates, sizes, l2)
        options = {"maxiter": MAX_STEPS, "ftol": 2e-6}
        found = scipy.optimize.minimize(
            loss, np.zeros(len(l2)), jac=True, method="L-BFGS-B", options=options
        )
        return (fixed + (unit_steps @ found.x).reshape(fixed.shape)).astype(np.float32)


def _unit_steps(table: Weights, gates: Weights, sizes: np.ndarray, l2: np.ndarray) -> np.ndarray:
    """Directions of about equal curvature. Signals overlap, so plain L-BFGS would crawl."""
    sampled = np.arange(len(sizes)) % (len(table) // _CURVATURE_ROWS + 1) == 0
    rows, counts = np.repeat(sampled, sizes), sizes[sampled]
    terms = (table[rows, :, None] * gates[rows, None, :]).reshape(counts.sum(), -1)
    means = np.add.reduceat(terms, np.cumsum(counts) - counts) / counts[:, None].astype(np.float32)
    terms -= np.repeat(means, counts, axis=0)
    curvature = (terms.T @ terms).astype(float) * len(sizes) / len(terms) + np.diag(l2)
    return scipy.linalg.inv(scipy.linalg.cholesky(curvature))
