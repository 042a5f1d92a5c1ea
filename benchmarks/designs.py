"""Simulated panels whose number of factors is known. Each design returns (X, count)."""

import numpy as np
from scipy.signal import lfilter


def _ar(shocks, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks, axis=0)


def _factors(g, n, p, k, noise):
    return g.normal(size=(n, k)) @ g.normal(size=(k, p)) + noise * g.normal(size=(n, p))


def _ragged(g, X):
    """Half the series start late or end early."""
    rows, cuts = np.arange(len(X))[:, None], g.integers(0, 0.8 * len(X), X.shape[1])
    fate = g.integers(4, size=X.shape[1])
    return np.where((fate == 0) & (rows < cuts) | (fate == 1) & (rows[::-1] < cuts), np.nan, X)


def _sectors(g, n, p, sectors):
    members = np.arange(p) % (sectors + 2) == np.arange(sectors)[:, None]
    loadings = np.vstack([g.normal(1, 0.25, p), 0.7 * members])
    return g.normal(size=(n, 1 + sectors)) @ loadings + g.normal(size=(n, p)) * g.uniform(
        0.8, 1.6, p
    )


def _neighbours(g, n, p):
    """Noise that each column shares with those beside it."""
    E = g.normal(size=(n, p))
    return _ar(E + 0.3 * (np.roll(E, 1, 1) + np.roll(E, -1, 1)), 0.3)


def _fading(g, n, p, k):
    common = (g.normal(size=(n, k)) * 0.7 ** np.arange(k)) @ g.normal(size=(k, p))
    return common + 0.6 * g.normal(size=(n, p))


def _with_total(X):
    return np.column_stack([X, X.sum(axis=1)])


DESIGNS = {
    "square noise, 80 x 80": lambda g: (g.normal(size=(80, 80)), 0),
    "t(3) noise, 400 x 30": lambda g: (g.standard_t(3, (400, 30)), 0),
    "tiny noise, 12 x 6": lambda g: (g.normal(size=(12, 6)), 0),
    "12 strong, 400 x 120": lambda g: (_factors(g, 400, 120, 12, 1), 12),
    "25 strong, 600 x 150": lambda g: (_factors(g, 600, 150, 25, 2), 25),
    "6 fading, 300 x 80": lambda g: (_fading(g, 300, 80, 6), 6),
    "one, 2,000 x 25": lambda g: (_factors(g, 2000, 25, 1, 1), 1),
    "narrow, 300 x 9": lambda g: (_factors(g, 300, 9, 2, 0.6), 2),
    "market and 7 sectors, 750 x 180": lambda g: (_sectors(g, 750, 180, 7), 8),
    "correlated noise, 150 x 150": lambda g: (
        _factors(g, 150, 150, 4, 0) + 2 * _neighbours(g, 150, 150),
        4,
    ),
    "very wide, 40 x 2,000": lambda g: (_factors(g, 40, 2000, 6, 2), 6),
    "odd units, 200 x 40": lambda g: (_factors(g, 200, 40, 3, 1) * 10 ** g.uniform(-4, 4, 40), 3),
    "with a total, 200 x 21": lambda g: (_with_total(_factors(g, 200, 20, 3, 0.7)), 3),
    "exact rank 8, 100 x 10": lambda g: (_factors(g, 100, 10, 8, 0), 8),
    "exact rank 21, 30 x 90": lambda g: (_factors(g, 30, 90, 21, 0), 21),
    "rank 14 rounded, 200 x 20": lambda g: (_factors(g, 200, 20, 14, 0).round(2), 14),
    "tiny, 12 x 40": lambda g: (_factors(g, 12, 40, 2, 0.5), 2),
    "tiny, 24 x 12": lambda g: (_factors(g, 24, 12, 2, 0.4), 2),
    "random walks, 250 x 40": lambda g: (g.normal(size=(250, 40)).cumsum(axis=0), 0),
    "prices, 500 x 30": lambda g: (np.exp(0.005 * _factors(g, 500, 30, 3, 1).cumsum(axis=0)), 3),
    "common trends, 200 x 50": lambda g: (
        g.normal(size=(200, 2)).cumsum(axis=0) @ g.normal(size=(2, 50)) + g.normal(size=(200, 50)),
        2,
    ),
    "ragged noise, 300 x 60": lambda g: (_ragged(g, g.normal(size=(300, 60))), 0),
    "ragged, 300 x 60": lambda g: (_ragged(g, _factors(g, 300, 60, 4, 1.5)), 4),
    "ragged sectors, 500 x 120": lambda g: (_ragged(g, _sectors(g, 500, 120, 3)), 4),
}
