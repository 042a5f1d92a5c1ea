"""Tell levels, such as prices, from changes, such as returns."""

import numpy as np

from eigenpanel.core.arrays import Array, Flags

FEWEST_VALUES = 8  # to judge a column by


def roughness(X: Array) -> Array:
    """Each column's mean squared change over its variance: 2 (1 - rho) for autocorrelation rho.

    It is near 2 for returns and near 6 / n for a random walk. NaN if there is too little to tell.
    """
    with np.errstate(all="ignore"):
        X = np.where(np.isfinite(X), X, np.nan)
        return _mean(np.diff(X, axis=0) ** 2) / _mean((X - _mean(X)) ** 2)


def are_levels(X: Array) -> Flags:
    """Which columns, with rows in time order, stay close to their last value.

    >>> steps = np.random.default_rng(0).standard_normal(100)
    >>> are_levels(np.c_[steps, steps.cumsum()])
    array([False,  True])
    """
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    return (counts >= FEWEST_VALUES) & (
        roughness(X) < np.minimum(0.3 + 10 / np.maximum(counts, 1), 1)
    )


def are_random_walks(X: Array) -> bool:
    """Whether most columns are levels whose changes are more than a flicker around a smooth path.

    Differencing white noise gives autocorrelation -1/2, and so roughness 3. Random walks give 2.
    """
    levels = are_levels(X)
    if 2 * levels.sum() <= X.shape[1]:
        return False
    return bool(np.mean(roughness(np.diff(X[:, levels], axis=0)) < 2.5) > 0.5)


def _mean(X: Array) -> Array:
    return np.nansum(X, axis=0) / np.count_nonzero(~np.isnan(X), axis=0)
