import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, svd_pca
from scipy import stats
from window_oracles import market, members_of, ragged, without_outliers

import eigenpanel as ep


def predictable(X):
    return np.roll(X[:, :4].mean(axis=1), 1) + Draws(5).N(len(X))


def regression_at(t, X, y, k, horizon=1, lags=0, window=None, summed=False, screen=None):
    """A statsmodels fit from the rows up to t, and its forecast."""
    rows = np.arange(0 if window is None else t + 1 - window, t + 1)
    rows = rows[~np.isnan(X[rows]).all(axis=1)]
    Z = X[rows][:, members_of(X[rows])]
    Z = without_outliers(Z, screen) if screen else Z
    if np.isnan(Z).any():
        factors = ep.PCA(k, scale=True).fit_transform(Z)
    else:
        factors = stats.zscore(Z) @ svd_pca(Z, scale=True)[1][:k].T
    known = pd.Series(y[: t + 1])
    outcome = (known.rolling(horizon).sum() if summed else known).shift(-horizon).to_numpy()[rows]
    A = np.column_stack([np.ones(len(rows)), *(known.shift(j)[rows] for j in range(lags)), factors])
    fit = sm.OLS(outcome, A, missing="drop").fit()
    return fit, A[-1] @ fit.params


@pytest.mark.parametrize(
    ("p", "gaps"), [(6, False), (30, False), (120, False), (6, True), (70, True)]
)
@pytest.mark.parametrize(
    "options",
    [{}, {"horizon": 3, "lags": 2, "window": 70}, {"horizon": 4, "summed": True, "lags": 1}],
)
def test_each_forecast_equals_a_fresh_fit(p, gaps, options):
    y = predictable(X := market(160, p))
    options = options | ({"screen": 2.5} if gaps and p > 50 else {})
    if gaps:
        X, y[30] = ragged(X), np.nan
    given = {name: value for name, value in options.items() if name != "summed"}
    target = "sum" if "summed" in options else "point"
    result = ep.walk_forward(X, y, n_components=3, start=125, target=target, **given)
    for t in 125, 141, 159:
        assert_allclose(
            result.forecast[t - 125], regression_at(t, X, y, 3, **options)[1], rtol=1e-8
        )
        if not gaps:
            assert_allclose(result.benchmark[t - 125], regression_at(t, X, y, 0, **options)[1])
    assert result.live_forecast == result.forecast[-1]
    assert np.isnan(result.actual).sum() == options.get("horizon", 1)


def test_overlapping_targets_do_not_leak():
    N = Draws(18).N
    r, X = N(320), N((300, 30)).cumsum(0)
    options = {"horizon": 20, "target": "sum", "n_components": 10, "start": 150, "scale": False}
    result = ep.walk_forward(X, r[:300], **options)
    assert_allclose([result.forecast[0], result.rmse], [-9.685302, 11.905786], atol=1e-6)
    assert result.n_outcomes == 130
    assert_allclose(result.actual[:130], [r[t + 1 : t + 21].sum() for t in range(150, 280)])


def test_counts_are_averaged_or_chosen_at_each_origin():
    y = predictable(X := market(120, 20))
    fits = [regression_at(119, X, y, k, lags=1) for k in range(9)]
    forecasts = np.array([forecast for _, forecast in fits])
    assert_allclose(ep.walk_forward(X, y, lags=1).live_forecast, forecasts[1:].mean())
    counts = {rule: np.argmin([getattr(fit, rule) for fit, _ in fits]) for rule in ("aic", "bic")}
    counts |= {rule: ep.PCA(rule, scale=True).fit(X).n_components_ for rule in ("auto", "er")}
    for rule, count in counts.items():
        result = ep.walk_forward(X, y, lags=1, n_components=rule, start=110)
        assert result.n_components[-1] == count
        assert_allclose(result.live_forecast, forecasts[count])


def test_a_lag_that_the_factors_span_is_harmless():
    X = market(100, 4)
    with_lag, without = (ep.walk_forward(X, X[:, 0], n_components=4, lags=n) for n in (1, 0))
    assert_allclose(with_lag.forecast, without.forecast)


@pytest.mark.parametrize("horizon", [1, 6])
def test_the_tests_equal_newey_west_regressions(horizon):
    y = predictable(X := market(300, 10))
    result = ep.walk_forward(X, y, horizon=horizon, target="sum", n_components=2)
    f, b, actual = result.table().dropna().to_numpy().T[:3]
    n, gains, lags = len(f), (actual - b) ** 2 - (actual - f) ** 2, result.clark_west.lags
    plain, adjusted = (
        sm.OLS(d, np.ones(n)).fit(cov_type="HAC", cov_kwds={"maxlags": lags}).tvalues[0]
        for d in (gains, gains + (f - b) ** 2)
    )
    plain *= np.sqrt((n - horizon) * (n - horizon + 1)) / n
    assert lags >= horizon - 1
    assert_allclose(result.r2_oos, gains.sum() / ((actual - b) ** 2).sum())
    assert_allclose(result.diebold_mariano.statistic, plain)
    assert_allclose(result.diebold_mariano.p_value, 2 * stats.t.sf(abs(plain), n - 1))
    assert_allclose(result.clark_west.p_value, stats.norm.sf(adjusted))


def test_several_targets_and_horizons_equal_single_runs():
    X = pd.DataFrame(market(130, 8), pd.period_range("2000-01", periods=130, freq="M"))
    Y = pd.DataFrame({"a": predictable(X.to_numpy()), "b": X[0]})
    kinds, options = {"a": "point", "b": "sum"}, {"start": "2008", "lags": 2}
    results = pickle.loads(
        pickle.dumps(ep.walk_forward(X, Y[::-1], horizon=[1, 3], target=kinds, **options))
    )
    assert len(results) == len(results.accuracy_table()) == 4
    for name, horizon in results.accuracy_table().index:
        one = ep.walk_forward(X, Y[name], horizon=horizon, target=kinds[name], **options)
        assert_array_equal(results[name, horizon].forecast, one.forecast)
    assert str(one.index[0]) == "2008-01" and "'b' summed over the next 3 rows" in results.summary()
    with pytest.raises(ep.InputError, match="does not name one"):
        results["a"]


def test_a_missing_last_value_leaves_no_live_forecast():
    y = predictable(X := market(100, 5))
    y[-1] = np.nan
    result = ep.walk_forward(X, y, lags=1)
    assert np.isnan(result.live_forecast) and "The last forecast, from row 98" in result.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "horizon must be"),
        ({"horizon": []}, "horizon is empty"),
        ({"horizon": 200}, "needs 207 rows"),
        ({"target": "mean"}, "target must be"),
        ({"n_components": 6}, "at most 5"),
        ({"n_components": "best"}, "n_components must be"),
        ({"start": 3}, "from row 7 to row 99"),
        ({"start": 100}, "after the last row"),
        ({"start": "soon"}, "start must be"),
        ({"window": 5}, "Lengthen"),
        ({"y": np.full(100, np.nan)}, "too few values"),
        ({"y": np.zeros(99)}, "same rows"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ep.InputError, match=message):
        ep.walk_forward(**{"X": market(100, 5), "y": Draws(1).N(100)} | options)


def test_fred_md(data):
    X = ep.read_table(data / "fred-md/2015-01-transformed.csv.gz")["1960":].dropna(axis=1)
    Y, options = (
        X[["INDPRO", "PAYEMS", "UNRATE"]],
        {"n_components": 8, "lags": 4, "start": "1984-12"},
    )
    results = ep.walk_forward(X, Y, horizon=[1, 6], target="sum", **options)
    found = [results[key] for key in (("INDPRO", 1), ("PAYEMS", 1), ("UNRATE", 6))]
    assert X.shape[1] == 92 and [one.n_outcomes for one in found] == [360, 360, 355]
    assert [f"{one.r2_oos:.2%}" for one in found] == ["6.56%", "-13.29%", "24.33%"]


@pytest.mark.parametrize("p", [6, 30, 130])
@pytest.mark.parametrize(
    "options", [{"lags": 2}, {"horizon": 600, "lags": 1}, {"horizon": 3, "window": 900}]
)
def test_forecasts_from_long_histories_equal_a_fresh_fit(p, options):
    """With a holiday, a late series, a stretch with no target and a jump in every level."""
    y = predictable(X := market(2000, p))
    X[1000:] += 5
    X[:1900, 1] = X[700] = y[990:1100] = np.nan
    result = ep.walk_forward(X, y + 1e4, n_components=3, start=1150, **options)
    for t in 1150, 1400, 1599, 1728, 1999:
        found, right = result.forecast[t - 1150], regression_at(t, X, y, 3, **options)[1]
        assert found == pytest.approx(right + 1e4, abs=1e-8)


def test_long_histories_of_ill_conditioned_series():
    X = Draws(0).with_singular_values(1200, 5, np.geomspace(1, 1e-5, 5))
    y = np.roll(X @ np.linalg.svd(X)[2][-1], 1) * 1e6 + Draws(1).N(1200)
    result = ep.walk_forward(X, y, n_components=5, start=900)
    for t in 900, 1199:
        assert result.forecast[t - 900] == pytest.approx(regression_at(t, X, y, 5)[1], rel=1e-8)


def test_a_target_that_starts_late_and_far_from_zero():
    y = predictable(X := market(1400, 6))
    y[:1100] = np.nan
    result = ep.walk_forward(X, y + 1e6, n_components=2, lags=1, start=1050)
    for t in 1120, 1170, 1399:
        right = regression_at(t, X, y, 2, lags=1)[1]
        assert result.forecast[t - 1050] - 1e6 == pytest.approx(right, abs=1e-8)


@pytest.mark.parametrize("row", [1, 50])
def test_a_bad_outcome_leaves_no_trace_once_it_has_passed(row):
    y = predictable(X := market(1700, 5))
    y[row] = 1e15
    result = ep.walk_forward(X, y, n_components=2, window=800, start=1500)
    assert_allclose(result.forecast[-1], regression_at(1699, X, y, 2, window=800)[1], rtol=1e-10)


@pytest.mark.parametrize(("rule", "count"), [("average", 1.5), (4, 2), ("aic", None)])
def test_series_that_list_later_do_not_change_earlier_forecasts(rule, count):
    y = predictable(X := market(150, 6))
    X[:130, 2:] = np.nan
    found = ep.walk_forward(X, y, n_components=rule, start=100)
    right = ep.walk_forward(X[:, :2], y, n_components=2 if rule == 4 else rule, start=100)
    assert_allclose(found.forecast, right.forecast, rtol=1e-10)
    assert_array_equal(found.n_components, right.n_components)
    assert count is None or (found.n_components == count).all()
