"""The listwise softmax loss, with L2 regularisation, minimised by L-BFGS."""

import numpy as np
import scipy.linalg
import scipy.optimize

from .....core.arrays import Mask, Weights
from .....core.runtime.parallel import limit_loaded_pools
from .examples import Examples

L2 = 2.0
"""The strength of the pull towards the default weights. One request's loss has a weight of 1."""
GATED_L2 = 6.0
"""The stronger pull for the weights of every gate except "always"."""
MAX_STEPS = 60
_CURVATURE_ROWS = 25_000


def fit_weights(features: Weights, gates: Weights, examples: Examples, fixed: Weights) -> Weights:
    """Fit the ranker's weights by a softmax loss over each request's candidates.

    loss = −Σ_request w · mean log softmax(relevant candidates) + Σ L2 · (weight − fixed)² / 2

    A request's w is its number of relevant candidates to the power 0.3. A candidate that was
    sampled with probability p counts 1/p times.
    """
    table = np.ascontiguousarray(features.T).reshape(gates.shape[1], -1)
    by_row = gates.T.copy()
    sizes, starts = examples.sizes, np.cumsum(examples.sizes) - examples.sizes
    n_relevant = np.add.reduceat(examples.relevant.astype(np.float32), starts)
    worth = n_relevant**0.3 / np.mean(n_relevant**0.3)
    target = examples.relevant * np.repeat(worth / n_relevant, sizes)
    offset = -np.log(examples.sampling_rate)
    l2 = _l2(features, gates)

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        change = unit_steps @ position
        weights = (fixed.ravel() + change).reshape(table.shape[1], -1).astype(np.float32)
        scores = np.einsum("ij,ij->i", table @ weights, by_row) + offset
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        odds = np.exp(np.maximum(scores, -60))
        totals = np.add.reduceat(odds, starts)
        errors = odds * np.repeat(worth / totals, sizes) - target
        misfit = (worth * np.log(totals)).sum(dtype=float) - (target * scores).sum(dtype=float)
        slope = (table.T @ (by_row * errors[:, None])).ravel() + l2 * change
        return float(misfit + l2 @ change**2 / 2), unit_steps.T @ slope

    with limit_loaded_pools(1):
        # The signals are correlated, so plain L-BFGS is slow. Precondition it with the Hessian.
        hessian = curvature(features, gates, examples, np.zeros_like(offset))
        unit_steps = scipy.linalg.inv(scipy.linalg.cholesky(hessian))
        options = {"maxiter": MAX_STEPS, "ftol": 2e-6}
        found = scipy.optimize.minimize(
            loss, np.zeros(len(l2)), jac=True, method="L-BFGS-B", options=options
        )
        return (fixed + (unit_steps @ found.x).reshape(fixed.shape)).astype(np.float32)


def mean_loss(examples: Examples, scores: Weights, counted: Mask) -> float:
    """Return the mean softmax loss of the requests, among only the `counted` candidates."""
    request, relevant = examples.request[counted], examples.relevant[counted]
    odds = (np.exp(scores.astype(float) - scores.max(initial=0)) / examples.sampling_rate)[counted]
    losses = -np.log(odds / np.bincount(request, odds)[request])[relevant]
    shares = 1 / np.bincount(request[relevant])[request[relevant]]
    return float(losses @ shares / max(shares.sum(), 1))


def curvature(features: Weights, gates: Weights, examples: Examples, scores: Weights) -> np.ndarray:
    """Estimate the Hessian of the training loss with respect to the ranker's weights.

    It is evaluated at the candidate items' given `scores`, on a sample of the requests.
    """
    sizes = examples.sizes
    sampled = np.arange(len(sizes)) % (len(scores) // _CURVATURE_ROWS + 1) == 0
    rows, counts = np.repeat(sampled, sizes), sizes[sampled]
    starts, odds = np.cumsum(counts) - counts, scores[rows]
    odds = np.exp(np.maximum(odds - np.repeat(np.maximum.reduceat(odds, starts), counts), -30))
    chances = odds / np.repeat(np.add.reduceat(odds, starts), counts)
    # `terms` has a row for each weight, in the order (signal, feature, gate).
    sampled_features = features.compress(rows, axis=-1).transpose(1, 0, 2)
    sampled_gates, roots = gates.compress(rows, axis=-1), np.sqrt(chances)
    terms = np.empty((*sampled_features.shape[:2], *sampled_gates.shape), np.float32)
    for signal, values in enumerate(sampled_features):  # A small array stays in the CPU's cache.
        part = values[:, None] * sampled_gates
        part -= np.repeat(np.add.reduceat(part * chances, starts, axis=-1), counts, axis=-1)
        terms[signal] = part * roots
    terms = terms.reshape(-1, len(chances))
    hessian = (terms @ terms.T).astype(float) * len(sizes) / len(counts)
    return hessian + np.diag(_l2(features, gates))


def _l2(features: Weights, gates: Weights) -> np.ndarray:
    """Return the regularisation strength of each weight, as a flat array."""
    return np.tile([L2] + [GATED_L2] * (len(gates) - 1), features.shape[0] * features.shape[1])
