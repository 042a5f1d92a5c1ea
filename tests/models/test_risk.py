import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.covariance import LedoitWolf
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenpanel as ep
from eigenpanel.core import memory


def market(n, p, seed=0):
    """Simulated daily returns with two factors, and their true covariance."""
    g = np.random.default_rng(seed)
    B = np.array([1 + 0.3 * g.standard_normal(p), 0.6 * g.standard_normal(p)]) / 100
    noise = g.uniform(0.01, 0.02, p)
    X = g.standard_normal((n, 2)) @ B + noise * g.standard_normal((n, p))
    frame = pd.DataFrame(X, pd.bdate_range("2020", periods=n), [f"s{j}" for j in range(p)])
    return frame, B.T @ B + np.diag(noise**2), noise**2


def fit(X, *args, **options):
    return ep.FactorRiskModel(*args, **options).fit(X)


X = market(300, 30)[0]
RAGGED = X.copy()
RAGGED.iloc[:280, 0] = RAGGED.iloc[200:, 1] = RAGGED.iloc[::7, 2] = np.nan
MODEL = fit(RAGGED)
C = MODEL.covariance_
W = pd.Series(np.random.default_rng(1).standard_normal(30), X.columns)


@pytest.mark.filterwarnings("ignore::eigenpanel.DataWarning")
@parametrize_with_checks([ep.FactorRiskModel()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_covariance_interface_agrees_with_dense_algebra():
    assert_allclose(MODEL.get_precision() @ C, np.eye(30), atol=1e-12)
    assert_allclose(MODEL.location_, RAGGED.mean())
    D = X.to_numpy() - MODEL.location_
    assert_allclose(MODEL.mahalanobis(X.iloc[:, ::-1]), (D @ np.linalg.inv(C) * D).sum(axis=1))
    assert_allclose(MODEL.score(X), multivariate_normal(MODEL.location_, C).logpdf(X).mean())
    assert MODEL.error_norm(MODEL.covariance().iloc[::-1, ::-1]) == 0
    explained = MODEL.exposures_**2 @ MODEL.factor_variance_
    assert_allclose(explained + MODEL.specific_variance_, C.diagonal())
    assert_allclose(pickle.loads(pickle.dumps(MODEL)).covariance_, C)


def test_full_shrinkage_leaves_factors_and_a_diagonal():
    model = fit(X, 2, shrinkage=1)
    common = model.exposures_ * model.factor_variance_ @ model.exposures_.T
    assert_allclose(model.covariance_, common + np.diag(model.specific_variance_))


@pytest.mark.parametrize("p", [2, 5, 40])
def test_a_long_history_gives_the_true_covariance(p):
    returns, truth, _ = market(20_000, p)
    deviations = np.sqrt(np.outer(truth.diagonal(), truth.diagonal()))
    assert_allclose(fit(returns).covariance_ / deviations, truth / deviations, atol=0.05)


def test_more_assets_than_rows_beats_ledoit_wolf_and_knows_its_own_risk():
    returns, truth, _ = market(200, 400)
    model, theirs = fit(returns), LedoitWolf().fit(returns).precision_.sum(axis=0)
    ours, theirs = model.min_variance_weights().to_numpy(), theirs / theirs.sum()
    assert model.n_components_ == 2
    assert ours @ truth @ ours < theirs @ truth @ theirs
    assert 0.8 < (ours @ truth @ ours) ** 0.5 / model.expected_risk_ < 1.25


@pytest.mark.parametrize("shape", [(2, 1), (2, 9), (3, 3), (5, 60), (60, 1), (60, 6)])
@pytest.mark.parametrize("options", [{}, {"shrinkage": 0}, {"n_components": None}])
def test_always_positive_definite(shape, options):
    returns = market(*shape)[0]
    for table in returns, returns.assign(copy=returns["s0"], total=returns.sum(axis=1)):
        model = fit(table, **options)
        np.linalg.cholesky(model.covariance_)
        assert_allclose(model.precision_ @ model.covariance_, np.eye(table.shape[1]), atol=1e-6)


def test_units_and_order_do_not_matter():
    other = fit(100 * RAGGED.iloc[::-1, ::-1])
    assert_allclose(other.covariance_[::-1, ::-1], 1e4 * C, rtol=1e-6)
    assert_allclose(other.exposures_[::-1], MODEL.exposures_, atol=1e-6)
    assert_allclose(other.expected_risk_, 100 * MODEL.expected_risk_, rtol=1e-6)
    assert "percent" in other.summary() and "decimals" in MODEL.summary()


def test_filled_cells_do_not_hide_specific_risk():
    returns, truth, specific = market(500, 80)
    returns.iloc[:400, :20] = np.nan
    model = fit(returns)
    assert 0.9 < np.mean(model.specific_variance_[:20] / specific[:20]) < 1.15
    assert 0.9 < np.mean(model.covariance_.diagonal()[:20] / truth.diagonal()[:20]) < 1.15


@pytest.mark.parametrize("days", [2, 5, 10])
def test_a_calm_new_listing_does_not_look_safe(days):
    returns = X.assign(new=0.1 * X["s0"].shift(1)[-days:])
    model = fit(returns)
    assert model.specific_variance_[-1] > 0.5 * np.median(model.specific_variance_)
    assert model.min_variance_weights().idxmax() != "new"
    assert "Short histories lean on the typical asset: 'new'" in model.summary()


def test_a_quiet_fund_with_half_a_history_stays_quiet():
    model = fit(X.assign(bills=0.02 * X["s0"].shift(1)[150:]))
    assert model.risk({"bills": 1}) < 0.1 * model.risk({"s0": 1})


def test_stale_and_constant_prices_do_not_look_safe():
    returns = X.assign(dead=0.0)
    returns.iloc[100:, 3] = 0
    with pytest.warns(ep.DataWarning, match="never vary.*'dead'"):
        model = fit(returns)
    assert 0.8 < model.risk({"s3": 1}) / X["s3"].std() < 1.25
    assert model.risk({"dead": 1}) > X.std().min()
    assert "stale" in model.summary()


def test_recent_volatility_counts_only_where_it_clusters():
    steady = market(500, 60)[0]
    regimes = np.exp(0.04 * np.random.default_rng(2).standard_normal(steady.shape).cumsum(axis=0))
    assert fit(steady).recency_ <= 0.1
    assert fit(steady * regimes).recency_ >= 0.5
    assert fit(steady * regimes, half_life=np.inf).recency_ == 0
    doubled = steady.mul(np.repeat([1, 2], 250), axis=0)
    ratios = fit(doubled, half_life=30).asset_table()["volatility"] / steady.std()
    assert_allclose(ratios.mean(), 2, rtol=0.1)


def test_noisy_series_count_less():
    normal = np.random.default_rng(11).standard_normal
    f = normal((400, 1))
    table = f + np.repeat([0.3, 1.5], 10) * normal((400, 20))
    assert np.corrcoef(ep.PCA(1).fit_transform(table).T, f.T)[0, 1] < 0.97
    assert np.corrcoef(fit(table, 1).factor_returns(table).T, f.T)[0, 1] > 0.995


def test_the_parts_sum_to_the_whole():
    benchmark = {"s3": 0.5, "s9": 0.5}
    active = W.sub(pd.Series(benchmark), fill_value=0)[W.index]
    for parts, w in (MODEL.attribution(W[::-1]), W), (MODEL.attribution(W, benchmark), active):
        assert_allclose(parts.volatility, np.sqrt(w @ C @ w))
        assert_allclose(parts.asset_contributions, w * (C @ w) / parts.volatility)
        for table in parts.by_factor(), parts.by_asset():
            sums = table[["contribution", "annual", "share"]].sum()
            assert_allclose(sums, [parts.volatility, parts.volatility * 252**0.5, 1])
    assert type(MODEL.risk(W)) is float and MODEL.risk(W, W) == 0


def test_minimum_variance_weights():
    for assets in X.columns, ["s7", "s1", "s0"]:
        found = MODEL.min_variance_weights(assets)
        u = np.linalg.inv(MODEL.covariance().loc[found.index, found.index]).sum(axis=0)
        assert_allclose(found, u / u.sum())


def test_minimum_variance_holds_no_asset_that_has_ceased_to_trade():
    returns, truth, _ = market(1000, 30)
    returns.iloc[:, :10] /= 10  # calm, and so attractive
    returns.iloc[-5:, :10] = returns.iloc[-4:, 10] = np.nan
    found = (model := fit(returns)).min_variance_weights()
    u = np.linalg.inv(model.covariance_[10:, 10:]).sum(axis=0)
    assert_allclose(found, np.r_[np.zeros(10), u / u.sum()])
    assert_allclose(model.min_variance_risk_, u.sum() ** -0.5)
    assert_allclose(model.expected_risk_, (found @ truth @ found) ** 0.5, rtol=0.1)
    assert "leaves them out: 's0'" in model.summary()


def test_eigenportfolios_track_one_factor_each():
    P = MODEL.eigenportfolios()
    assert_allclose(P.abs().sum(), 1)
    assert_allclose(P.T @ MODEL.exposures(), np.eye(2), atol=1e-12)
    assert abs(P["PC1"] @ C @ P["PC2"]) < 1e-16
    assert_allclose(MODEL.factor_returns(X), X @ P)
    assert MODEL.factor_returns(RAGGED).corrwith(X @ P).min() > 0.95


def test_hedges():
    names, S = ["s9", "s4", "s5"], MODEL.covariance()
    G, pull = S.loc[names, names], S.loc[names] @ W
    assert_allclose(MODEL.hedge(W, names), -np.linalg.solve(G, pull))
    B = MODEL.exposures()
    system = np.block(
        [[G.to_numpy(), B.loc[names].to_numpy()], [B.loc[names].T.to_numpy(), np.zeros((2, 2))]]
    )
    right = -np.linalg.solve(system, np.r_[pull, W @ B])[:3]
    assert_allclose(MODEL.hedge(W, names, neutral=["PC1", "PC2"]), right)
    with pytest.raises(ep.InputError, match="cannot cancel 2 factors"):
        MODEL.hedge(W, "s9", neutral=["PC1", "PC2"])


def test_shocks():
    moves = -3 * MODEL.factor_variance_[1] ** 0.5 * MODEL.exposures_[:, 1]
    assert_allclose(MODEL.shock({"PC2": -3}), moves)
    assert_allclose(MODEL.shock({"PC2": -3}, weights=W[::-1]), W * moves)
    given = C[:, [4, 2]] @ np.linalg.solve(C[np.ix_([4, 2], [4, 2])], [-0.1, 0])
    assert_allclose(MODEL.shock(assets={"s4": -0.1, "s2": 0}), given, atol=1e-15)


def test_many_assets_need_no_square_matrix():
    returns = market(60, 5000)[0]
    tracemalloc.start()
    model = fit(returns)
    model.attribution(weights := model.min_variance_weights()).summary()
    model.hedge(weights, ["s1", "s2"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2 * 8 / 4


@pytest.mark.parametrize(("freq", "periods"), [("D", 365), ("W", 52), ("MS", 12), ("QE", 4)])
def test_frequency_comes_from_the_dates(freq, periods):
    model = fit(X[:80].set_axis(pd.date_range("2000", periods=80, freq=freq)))
    assert model.periods_per_year_ == periods
    assert f"a year is {periods} rows" in model.summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit((1 + X).cumprod()), "look like prices"),
        (lambda: fit((1 + X).cumprod().to_numpy()), "look like prices"),
        (lambda: fit(X.assign(index=100 * (1 + X["s0"]).cumprod())), "^'index' look"),
        (lambda: fit(X.assign(none=np.nan)), "no values in 'none'"),
        (lambda: fit(X.assign(bad=np.inf)), "infinite.*'bad'"),
        (lambda: fit(0 * X), "constant"),
        (lambda: fit(pd.concat([X, X])), "duplicate date"),
        (lambda: fit(X, 31), "out of range"),
        (lambda: fit(X, shrinkage=2), "shrinkage"),
        (lambda: fit(X, periods_per_year=0), "periods_per_year"),
        (lambda: MODEL.risk({"s1": 1, "TSLA": 1}), "does not know 'TSLA'"),
        (lambda: MODEL.risk(pd.Series([1, 2], ["s1", "s1"])), "duplicate"),
        (lambda: MODEL.risk({"s1": None}), "no finite number for 's1'"),
        (lambda: MODEL.risk([1, 2]), "needs 30 numbers"),
        (lambda: MODEL.hedge(W, []), "instruments is empty"),
        (lambda: MODEL.shock({"PC9": 1}), "does not know 'PC9'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ep.InputError, match=message):
        call()


def test_empty_weekends_are_not_part_of_the_year():
    calendar = X.asfreq("D")
    assert fit(calendar).periods_per_year_ == 252 and "daily" in fit(calendar).summary()
    tests = (ep.backtest_risk(table, window=200) for table in (calendar, X))
    assert_allclose(*(test.realised_volatility for test in tests))


@pytest.mark.parametrize("name", ["covariance_", "precision_"])
def test_a_matrix_that_cannot_fit_is_refused(monkeypatch, name):
    monkeypatch.setattr(memory, "_SURE_TO_FIT", 0)
    monkeypatch.setattr(memory, "available_bytes", lambda: 1000)
    with pytest.raises(ep.InputError, match="30 x 30 assets needs about"):
        getattr(MODEL, name)
