import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenpanel as ep

normal = np.random.default_rng(0).standard_normal
x = np.linspace(-1, 1, 6)
STEPS = normal((400, 3)) @ [5 + 0 * x, 3 * x, 2 * (x**2 - 0.5)] + 0.2 * normal((400, 6))
NAMES = ["3 Mo", "1Y", "DGS2", "5 Yr", "10", "30-year"]
Y = pd.DataFrame(4 + STEPS.cumsum(axis=0) / 100, pd.bdate_range("2020", periods=400), NAMES)
CHANGES = 100 * Y.diff()[1:]
CURVE = ep.curve_pca(Y[sorted(NAMES)][::-1])
V = CURVE.loadings()


def test_components_are_ordered_named_and_signed():
    values, vectors = np.linalg.eigh(CHANGES.cov())
    assert list(V.index) == NAMES and list(V) == ["level", "slope", "curvature"]
    assert_allclose(CURVE.tenors, [0.25, 1, 2, 5, 10, 30])
    assert_allclose(CURVE.pca.explained_variance_, values[:2:-1])
    assert_allclose(V.abs(), np.abs(vectors[:, :2:-1]))
    assert (V["level"] > 0).all() and V["slope"].is_monotonic_increasing
    assert V["curvature"].iloc[0] < 0 < V["curvature"].iloc[2]
    assert CURVE.has_shape.all()
    assert_allclose(CURVE.scores(), (CHANGES - CHANGES.mean()) @ V, atol=1e-10)
    assert pickle.loads(pickle.dumps(CURVE)).summary() == CURVE.summary()


def test_it_says_when_a_component_lacks_its_shape():
    curve = ep.curve_pca(Y.add(0.03 * np.outer(normal(400).cumsum(), [1, -1, 1, -1, 1, -1])))
    assert curve.has_shape.tolist() == [True, False, False]
    assert "named slope does not have that shape" in curve.summary()


@pytest.mark.parametrize("true", ["percent", "decimal", "bp"])
@pytest.mark.parametrize("said", ["percent", "decimal", "bp"])
def test_units(true, said):
    yields = Y * {"percent": 1, "decimal": 0.01, "bp": 100}[true]
    if true == said:
        assert_allclose(ep.curve_pca(yields, said).rich_cheap(), CURVE.rich_cheap())
    else:
        with pytest.raises(ep.InputError, match=f"Set units.*'{true}'"):
            ep.curve_pca(yields, said)


def test_yields_near_and_below_zero_are_accepted():
    assert_allclose(ep.curve_pca((Y - Y.mean()) / 5).loadings(), V)


def test_hedges_cancel_the_leading_components():
    fly = CURVE.hedge_weights("2s5s10s")
    assert fly["5 Yr"] == 1
    assert_allclose(fly @ V.loc[fly.index].iloc[:, :2], 0, atol=1e-14)
    assert_allclose(CURVE.hedge_weights(["10Y", 2, "60M"])[fly.index], fly)
    spread = CURVE.hedge_weights([2, 10], target=2)
    assert_allclose(spread, [1, -V["level"]["DGS2"] / V["level"]["10"]])
    trades = CURVE.hedge({"5Y": 900}, [1, 10, 30])
    assert_allclose(CURVE.risk({"5Y": 900, **trades}).exposures, 0, atol=1e-10)


def test_shocks_and_the_risk_of_a_book():
    assert_allclose(
        CURVE.shock("slope", -2, horizon=9), -6 * (CHANGES @ V["slope"]).std() * V["slope"]
    )
    risk, book = CURVE.risk({"30Y": 300, 2: -500}), np.array([0, 0, -500, 0, 0, 300])
    assert_allclose(risk.volatility, (CHANGES @ book).std())
    assert_allclose(risk.profits, [-CURVE.shock(i) @ book for i in (1, 2, 3)])
    assert_allclose(risk.by_factor()[["contribution", "share"]].sum(), [risk.volatility, 1])


def test_residuals_and_z_scores():
    levels = 100 * (Y - Y.mean())
    residuals = levels - levels @ V @ V.T
    assert_allclose(CURVE.residuals(), residuals, atol=1e-9)
    assert_allclose(CURVE.z_scores(), residuals / residuals.std(), atol=1e-9)
    last = residuals[-60:]
    assert_allclose(CURVE.rich_cheap(60)["z"], (last.iloc[-1] - last.mean()) / last.std())


def test_residuals_with_gaps_are_those_of_one_least_squares_fit():
    yields = Y[:60].copy()
    yields.iloc[:25, 0] = yields.iloc[40:44, 3] = yields.iloc[50, :3] = np.nan
    curve = ep.curve_pca(yields)
    seen = yields.notna().to_numpy()
    design = np.hstack([np.tile(np.eye(6), (60, 1)), np.kron(np.eye(60), curve.loadings())])
    A, y = design[seen.ravel()], 100 * yields.to_numpy()[seen]
    right = np.full(seen.shape, np.nan)
    right[seen] = y - A @ np.linalg.lstsq(A, y, rcond=1e-10)[0]
    right[50] = np.nan
    assert_allclose(curve.residuals(), right, atol=1e-8)


def test_a_number_is_a_maturity_and_never_a_position():
    years = [1, 2, 3, 4, 5, 10]
    named = ep.curve_pca(Y.set_axis([f"{t}Y" for t in years], axis=1))
    for table in Y.to_numpy(), pd.DataFrame(Y.to_numpy()):
        curve = ep.curve_pca(table, tenors=years)
        assert_allclose(curve.risk({2: 1}).volatility, CHANGES.iloc[:, 1].std())
        assert_allclose(curve.hedge_weights([1, 2, 3]), named.hedge_weights("1s2s3s"))
    months = np.array([1, 2, 6, 12, 24, 60])
    curve = ep.curve_pca(Y.set_axis(months, axis=1), tenors=months / 12)
    assert list(curve.hedge_weights("1s2s5s").index) == [12, 24, 60]
    with pytest.raises(ep.InputError, match="Give its unit"):
        curve.risk({2: 1})


def test_a_plain_list_of_dv01s_needs_one_order():
    assert_allclose(ep.curve_pca(Y).risk(np.eye(6)[0]).volatility, CHANGES["3 Mo"].std())
    with pytest.raises(ep.InputError, match="by tenor"):
        CURVE.risk(np.eye(6)[0])


def test_tenors_may_be_given():
    assert_allclose(ep.curve_pca(Y.to_numpy(), tenors=CURVE.tenors).loadings(), V)
    assert_allclose(ep.curve_pca(Y.rename(columns={"10": "x"}), tenors={"x": "10Y"}).loadings(), V)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.curve_pca(Y.diff()), "look like changes"),
        (lambda: ep.curve_pca(Y.assign(SPY=1)), "maturity from 'SPY'"),
        (lambda: ep.curve_pca(Y.assign(DGS10=1)), "'10', 'DGS10' repeat"),
        (lambda: ep.curve_pca(Y.assign(DGS7=np.nan)), "no values in 'DGS7'"),
        (lambda: ep.curve_pca(Y.to_numpy()), "tenors="),
        (lambda: ep.curve_pca(Y[["1Y"]]), "at least 2 tenors"),
        (lambda: ep.curve_pca(Y[:2]), "at least 3 rows"),
        (lambda: ep.curve_pca(Y, "pips"), "units must be"),
        (lambda: CURVE.hedge_weights([2, 7, 10]), "does not know 7"),
        (lambda: CURVE.hedge_weights([2, "2Y", 10]), "duplicate"),
        (lambda: CURVE.hedge_weights(NAMES), "raise n_components"),
        (lambda: CURVE.risk({"7Y": 1}), "does not know '7Y'"),
        (lambda: CURVE.z_scores(1000), "exceeds the curve's 400 rows"),
        (lambda: CURVE.shock("twist"), "does not know 'twist'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ep.InputError, match=message):
        call()


def test_treasury_reference_figures(data):
    yields = ep.read_table(data / "yields/treasury-par-1990-2024.csv").loc["2007":, "1 Yr":]
    assert_allclose(
        ep.curve_pca(yields).variance_table()["std"], [14.4115, 5.2354, 2.4820], atol=5e-5
    )


@pytest.mark.parametrize("file", ["frb-h15.csv", "fred-treasury-daily.txt"])
def test_published_files_with_gaps(data, file):
    curve = ep.curve_pca(ep.read_table(data / "yields" / file))
    assert_allclose(curve.tenors, [1 / 12, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 20, 30])
    assert curve.has_shape[:2].all()


def test_a_tenor_with_one_change_is_refused():
    levels = pd.DataFrame(
        4 + np.sin(np.arange(150).reshape(50, 3) ** 2) / 20, columns=["2Y", "5Y", "10Y"]
    )
    levels.loc[:47, "5Y"] = np.nan
    with pytest.raises(ep.InputError, match="only one change in '5Y'"):
        ep.curve_pca(levels)
