import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws
from sklearn.covariance import EmpiricalCovariance, LedoitWolf

import eigenpanel as ep

X = pd.DataFrame(0.01 * Draws(0).F(260, 8, 1, 1), pd.bdate_range("2020", periods=260))
X.iloc[:70, 0] = X.iloc[150, 1] = np.nan


def test_the_protocol_against_a_plain_loop():
    returns, variances, weights = [], [], []
    for t in range(100, 260, 21):
        C = X[t - 100 : t].dropna(axis=1).cov(ddof=0)
        u = pd.Series(np.linalg.inv(C).sum(axis=0), C.index)
        weights.append((u / u.sum()).reindex(X.columns, fill_value=0))
        returns += list(held := X[t : t + 21].fillna(0) @ weights[-1])
        variances += [1 / u.sum()] * len(held)
    test = ep.backtest_risk(X[::-1], EmpiricalCovariance(), window=100)
    assert_allclose(test.returns, returns)
    assert_allclose(test.portfolios(), weights)
    assert_allclose(test.realised_volatility, np.std(returns, ddof=1) * 252**0.5)
    assert_allclose(test.turnover, pd.DataFrame(weights).diff()[1:].abs().sum(axis=1).mean())
    ratio = np.std(returns, ddof=1) / np.mean(variances) ** 0.5
    assert_allclose(test.realised_over_predicted, ratio)
    assert test.index.equals(X.index[100:])


def test_no_look_ahead():
    changed = X.copy()
    changed.iloc[184:] *= -30
    changed.iloc[184:, 2] = np.nan
    before, after = (ep.backtest_risk(table, window=100) for table in (X, changed))
    assert before.starts[4] == X.index[184]
    for name in "weights", "predicted", "expected":
        assert_array_equal(getattr(before, name)[:5], getattr(after, name)[:5])
    assert_array_equal(before.returns[:84], after.returns[:84])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X[:200], {}, "shorter window"),
        ((1 + X).cumprod(), {}, "look like prices"),
        (X.mul(np.arange(260) > 99, axis=0), {"window": 100}, "ends at 2020-05-19.*constant"),
        (X, {"step": 0}, "step"),
        (X, {"model": LedoitWolf}, "covariance estimator"),
        (X, {"model": ep.PCA()}, "no covariance_"),
        (X, {"model": EmpiricalCovariance(), "window": 5}, "singular.*2020-01-07"),
        (X[[0, 1]][1:].shift(-100).assign(a=X[0]).iloc[:, 1:], {"window": 100}, "No asset"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(ep.InputError, match=message):
        ep.backtest_risk(table, **options)


@pytest.mark.parametrize(
    ("file", "to_beat"),
    [("us20.csv", 0.1664), ("ftse100.csv.gz", 0.1238), ("sp500-members-2013-2018.csv.gz", 0.076)],
)
def test_the_default_beats_shrinkage_and_expects_its_risk(data, file, to_beat):
    test = ep.backtest_risk(ep.prepare(ep.read_table(data / "stocks" / file), "returns"))
    assert test.realised_volatility < to_beat
    assert 0.8 < test.realised_over_expected < 1.25


def test_monthly_industries(data):
    returns = ep.read_table(data / "french/49_Industry_Portfolios.csv")
    ours, theirs = (ep.backtest_risk(returns, m, window=60, step=12) for m in (None, LedoitWolf()))
    assert ours.periods_per_year == 12
    assert ours.realised_volatility < theirs.realised_volatility
    assert 0.8 < ours.realised_over_expected < 1.25
