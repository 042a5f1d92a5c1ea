import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import Draws, exact_least_squares, svd_pcr
from window_oracles import market, members_of, ragged

import eigenpanel as ep


def target_of(X):
    return 2 + X[:, 0] - X[:, 3] + Draws(9).N(len(X))


@pytest.mark.parametrize(("p", "window", "k"), [(5, 30, 2), (5, 30, 5), (30, 60, 4), (130, 50, 3)])
@pytest.mark.parametrize("scale", [False, True])
def test_each_window_equals_a_regression_on_its_rows(p, window, k, scale):
    y = target_of(X := market(window + 100, p))
    y[window + 10] = np.nan
    fit = ep.rolling_pcr(X, y, k, window=window, scale=scale)
    for i in range(0, 101, 20):
        rows = i + np.flatnonzero(~np.isnan(y[i : i + window]))
        intercept, slopes = svd_pcr(X[rows], y[rows], k, scale=scale)
        assert_allclose(fit.coefficients().iloc[i], np.r_[intercept, slopes], atol=1e-8)
        assert_allclose(fit.r2[i], 1 - np.var(y[rows] - X[rows] @ slopes) / y[rows].var())


def test_a_bad_tick_leaves_the_window():
    N = Draws(16).N
    X = N((300, 2))
    y = X @ [1, -2] + 0.1 * N(300)
    X[50, 0] = 1e9
    table = ep.rolling_pcr(X, y, None, window=40).coefficients()
    assert_allclose(table.loc[90], [-0.0032481, 1.004516, -2.003353], atol=1e-6)
    for last in 50, 70, 89, 90, 91, 299:
        rows = slice(last - 39, last + 1)
        assert_allclose(table.loc[last], exact_least_squares(X[rows], y[rows]), rtol=1e-8)
    variances = ep.rolling_pca(X, 2, window=40).explained_variance
    assert_allclose(variances[51], [1.231189, 0.778787], atol=1e-6)


def test_slopes_that_a_window_cannot_identify_are_nan():
    X = Draws(0).N((200, 5))
    X[:50, 0], X[60:110, 1], X[150:, 4] = 2, X[60:110, 2], np.nan
    fit = ep.rolling_pcr(X, np.nan_to_num(X) @ [1, 2, 3, 4, 5], None, window=30, coverage=1)
    nan = np.nan
    right = [[nan, 2, 3, 4, 5], [1, nan, nan, 4, 5], [1, 2, 3, 4, 5], [1, 2, 3, 4, nan]]
    assert_allclose(fit.coef[[0, 70, 115, 170]], right)
    assert "absent, constant or collinear" in fit.summary()
    assert np.isnan(ep.rolling_pcr(X[:50, 1:], X[:50, 1], None, window=4).coef).all()


@pytest.mark.parametrize("p", [5, 25, 70])
def test_gaps_are_filled_from_the_window(p):
    y, X = target_of(market(150, p)), ragged(market(150, p), share=0.005)
    fit = ep.rolling_pcr(X, y, 2, window=60, step=15)
    for coef, last in zip(fit.coef, fit.index, strict=True):
        rows = last - 59 + np.flatnonzero(~np.isnan(X[last - 59 : last + 1]).all(axis=1))
        own = X[rows][:, (live := members_of(X[rows]))]
        right = ep.PCR(2).fit(own, y[rows])
        assert_allclose(coef[live], right.coef_, atol=1e-8)
        assert np.isnan(coef[~live]).all()


def test_the_target_is_matched_by_label_and_never_screened():
    X = pd.DataFrame(market(60, 4), pd.bdate_range("2024", periods=60))
    y = pd.Series(target_of(X.to_numpy()), X.index)
    y.iloc[-5] = 1e4
    fit = ep.rolling_pcr(X[::-1], y.sample(frac=1, random_state=0), None, window=30, screen=10)
    assert_allclose(fit.coef[-1], svd_pcr(X[-30:], y[-30:].to_numpy(), 4)[1])
    for bad, message in (y[1:], "matched by row label"), (X, "one series"), (None, "y is None"):
        with pytest.raises(ep.InputError, match=message):
            ep.rolling_pcr(X, bad, 1, window=30)
