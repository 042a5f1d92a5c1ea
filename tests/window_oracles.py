"""Slow but plain fits of one window at a time."""

import numpy as np
from oracles import Draws


def market(n, p, seed=0):
    """Simulated returns with a market factor and two weaker ones."""
    draws = Draws(seed)
    return 3 + 1.5 * draws.N((n, 1)) + 0.5 * draws.F(n, p, 2, 2)


def ragged(X, seed=0, share=0.002):
    """A late starter, an early leaver, an empty row and scattered gaps."""
    X = np.where(Draws(seed).generator.random(X.shape) < share, np.nan, X)
    X[: len(X) // 3, 1] = X[-len(X) // 5 :, 2] = X[len(X) // 2] = np.nan
    return X


def members_of(rows, coverage=0.9):
    seen = ~np.isnan(rows[~np.isnan(rows).all(axis=1)])
    return seen.mean(axis=0) >= coverage - 1e-12


def without_outliers(rows, ranges):
    low, median, high = np.nanquantile(rows, [0.25, 0.5, 0.75], axis=0)
    return np.where(np.abs(rows - median) > ranges * (high - low), np.nan, rows)


def assert_same_components(found, right, atol=1e-8):
    signs = np.sign((found * right).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(found * signs, right, rtol=0, atol=atol)
