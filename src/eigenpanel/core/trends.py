"""Tell levels, such as prices, from changes, such as returns."""

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions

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
    return _smooth(np.count_nonzero(~np.isnan(X), axis=0), roughness(X))


def are_random_walks(X: Array) -> bool:
    counts, rough = np.count_nonzero(~np.isnan(X), axis=0), roughness(X)
    with np.errstate(invalid="ignore"):
        return bool(_smooth(counts, rough).any()) and mostly_wander(
            counts, rough, roughness(np.diff(X, axis=0))
        )


def mostly_wander(counts: Positions, of_levels: Array, of_changes: Array) -> bool:
    """Whether most columns are levels whose changes are more than a flicker around a smooth path.

    Differencing white noise gives autocorrelation -1/2, and so roughness 3. Random walks give 2.
    """
    levels = _smooth(counts, of_levels)
    return bool(2 * levels.sum() > len(levels) and np.mean(of_changes[levels] < 2.5) > 0.5)


def _smooth(counts: Positions, rough: Array) -> Flags:
    return (counts >= FEWEST_VALUES) & (rough < np.minimum(0.3 + 10 / np.maximum(counts, 1), 1))


def _mean(X: Array) -> Array:
    return np.nansum(X, axis=0) / np.count_nonzero(~np.isnan(X), axis=0)
