"""The sampling covariance of regression coefficients, kept as a root R with covariance R'R.

Coefficients are ordered as the fitted value at the mean of X, then the slopes. In that form they
do not cancel when the means are large.
"""

import numpy as np
from scipy.linalg.lapack import dpstrf

from eigenpanel.core.arrays import Array
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.plans import Recounted
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.regression import component_coefficients, slope_terms


def newey_west_lags(n: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (n / 100) ** (2 / 9))


def long_run_scatter(terms: Array, lags: int) -> Array:
    """The sum of the rows' products up to `lags` apart, under Bartlett's falling weights.

    >>> long_run_scatter(np.array([[1.0], [1.0], [-1.0], [2.0]]), 1)
    array([[5.]])
    """
    if not lags:
        return terms.T @ terms
    # Two rows that lie l apart share lags + 1 - l of the runs of lags + 1 rows.
    n, running = len(terms), np.cumsum(terms, axis=0)
    reach = min(lags, n - 1)
    sums = np.concatenate([running, np.tile(running[-1], (reach, 1))])
    sums[reach + 1 :] -= running[:-1]
    return (sums.T @ sums + (lags - reach) * np.outer(running[-1], running[-1])) / (lags + 1)


def robust_root(meat: Array, bread: Array) -> Array:
    """The root of bread' meat bread. Pivoting lets Cholesky's method take a singular meat."""
    R, pivots, rank, _ = dpstrf(meat)
    R[rank:] = 0
    return np.triu(R) @ bread[pivots - 1]


def bootstrap_roots(refitter: Refitter, plan: Recounted, whole: Decomposition) -> Array:
    """For each target a root, (q, draws + 1, 1 + p), from refits of the first k of `whole`."""
    p, k, scaling, vectors = (
        refitter.X.shape[1],
        refitter.count,
        whole.scaling,
        whole.spectrum.vectors,
    )
    gamma = component_coefficients(whole.projections, np.sqrt(whole.spectrum.squares))
    terms = slope_terms(gamma[: k + 1], vectors[: k + 1], scaling.scale[:p])

    def use(refits: Refits) -> tuple[Array, float]:
        gamma = component_coefficients(refits.projections, np.sqrt(refits.squares))
        slopes = gamma.swapaxes(1, 2) @ refits.vectors / refits.scale[:, None, :p]
        shift = (refits.origin - scaling.origin) + (refits.offset - scaling.offset)
        levels = shift[:, p:] - np.einsum("bqp,bp->bq", slopes, shift[:, :p])
        # Distances from the fit, not from the draws' mean, take in their bias as well.
        moves = np.concatenate([levels[:, :, None], slopes - terms[:k].sum(axis=0)], axis=2)
        return moves, float(((refits.vectors @ vectors[k : k + 1].T) ** 2).sum())

    moves, leaks = zip(*refitter.run(plan, use), strict=True)
    # A sample overstates the gap at the cut, so its draws swap the components on either side less
    # often than the population may have. The swap is added, by how much of the first dropped
    # component the draws take in. `benchmarks/intervals.py` shows the coverage that results.
    swap = np.zeros((1, terms.shape[1], 1 + p))
    if 0 < k < whole.spectrum.rank:
        swap[0, :, 1:] = min(3 * sum(leaks) / len(plan), 0.5) * (terms[k] - terms[k - 1])
    return np.concatenate([np.concatenate(moves) / np.sqrt(len(plan)), swap]).swapaxes(0, 1)
