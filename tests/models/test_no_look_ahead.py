"""Changing or appending later rows never changes earlier output, on any route and with gaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import Draws
from window_oracles import market, ragged

import eigenpanel as ep


def outputs(X, y, last, options, count):
    """All that is dated up to the row `last`."""
    roll, fit = ep.rolling_pca(X, 2, **options), ep.rolling_pcr(X, y, 2, **options)
    names = "explained_variance", "components", "absorption_ratio", "near_tie", "turnover"
    found = [getattr(roll, name)[roll.index <= last] for name in names]
    found += [roll.scores[: last + 1], roll.residuals[: last + 1]]
    found += [values[fit.index <= last] for values in (fit.coef, fit.intercept, fit.r2)]
    shared = {name: options[name] for name in ("window", "scale", "screen")}
    result = ep.walk_forward(
        X,
        y,
        horizon=3,
        target="sum",
        lags=2,
        n_components=count,
        start=last - 8,
        max_components=3,
        **shared,
    )
    return [*found, result.forecast[:9], result.benchmark[:9], result.n_components[:9]]


@pytest.mark.parametrize("seed", range(12))
def test_later_rows_change_nothing(seed):
    g, p = Draws(seed).generator, (5, 24, 60, 130)[seed % 4]
    X, y = ragged(market(150, p, seed), seed, 0.05 / p), g.standard_normal(150)
    y[g.integers(60)] = np.nan
    options = {
        "window": (50, None, 70)[seed % 3],
        "min_periods": 45,
        "half_life": g.choice([None, 40]),
        "step": int(g.choice([1, 3] if p > 50 else [7, 11])),
        "scale": bool(g.integers(2)),
        "screen": g.choice([None, 3.0]),
    }
    last, count = int(g.integers(100, 130)), ("average", "bic", 2, "auto", "aic")[seed % 5]
    changed, other_y = X.copy(), y.copy()
    changed[last + 1 :] = ragged(50 * market(149 - last, p, seed + 1), seed, 0.01)
    changed[-3, 0], other_y[last + 1 :] = 1e9, -1e9
    right = outputs(X[: last + 1], y[: last + 1], last, options, count)
    for later in (X, y), (changed, other_y):
        for ours, theirs in zip(outputs(*later, last, options, count), right, strict=True):
            assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)
