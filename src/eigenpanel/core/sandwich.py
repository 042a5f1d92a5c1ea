"""The sampling covariance of regression coefficients, kept as a root R with covariance R'R.

Coefficients are ordered as the fitted value at the mean of X, then the slopes. In that form they
do not cancel when the means are large.
"""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.plans import Recounted
from eigenpanel.core.refits import Refits, Refitter
from eigenpanel.core.regression import component_coefficients
from eigenpanel.core.scaling import Scaling


def newey_west_lags(n: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (n / 100) ** (2 / 9))


def long_run_scatter(terms: Array, lags: int) -> Array:
    """The sum of the rows' products up to `lags` apart, under Bartlett's falling weights.

    >>> long_run_scatter(np.array([[1.0], [1.0], [-1.0], [2.0]]), 1)
    array([[5.]])
    """
    S = terms.T @ terms
    for lag in range(1, min(lags, len(terms) - 1) + 1):
        across = (1 - lag / (lags + 1)) * (terms[lag:].T @ terms[:-lag])
        S += across + across.T
    return S


def robust_root(meat: Array, bread: Array) -> Array:
    """The root of bread' meat bread."""
    values, vectors = np.linalg.eigh(meat)
    return (vectors * np.sqrt(np.maximum(values, 0))).T @ bread


def bootstrap_coefficients(refitter: Refitter, plan: Recounted, scaling: Scaling) -> Array:
    """Each draw's coefficients, (draws, q, 1 + p), with levels relative to the mean of [X Y]."""
    p = refitter.X.shape[1]

    def use(refits: Refits) -> Array:
        gamma = component_coefficients(refits.projections, np.sqrt(refits.squares))
        slopes = gamma.swapaxes(1, 2) @ refits.vectors / refits.scale[:, None, :p]
        shift = (refits.origin - scaling.origin) + (refits.offset - scaling.offset)
        levels = shift[:, p:] - np.einsum("bqp,bp->bq", slopes, shift[:, :p])
        return np.concatenate([levels[:, :, None], slopes], axis=2)

    return np.concatenate(refitter.run(plan, use))
