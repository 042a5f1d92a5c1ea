import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracles import Draws, svd_pcr

import eigenpanel as ep
from eigenpanel.core.refits import Refitter
from eigenpanel.core.regression import component_coefficients
from eigenpanel.core.resampling import bootstrap_plan
from eigenpanel.core.weights import row_weights

N = Draws(0).N
X = pd.DataFrame(
    5 + Draws(1).F(90, 4, 2, 0.6) * [1, 30, 1, 0.1], pd.date_range("2020", periods=90), list("abcd")
)
Y = X["a"] - 0.1 * X["b"] + N(90) * (1 + X["c"].abs())
PEER = {
    "classical": {},
    "hc1": {"cov_type": "HC1"},
    "hac": {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}},
}


@pytest.mark.parametrize("method", PEER)
@pytest.mark.parametrize("center", [False, True])
def test_least_squares_equals_statsmodels(method, center):
    design = sm.add_constant(X) if center else X
    peer = sm.OLS(Y, design).fit(use_t=True, **PEER[method])
    shuffled = X.sample(frac=1, random_state=0)
    ours = ep.PCR(None, center=center).fit(X, Y).inference(shuffled, Y, method, level=0.9)
    for name, theirs in (
        ("params", peer.params),
        ("std_errors", peer.bse),
        ("t_values", peer.tvalues),
        ("p_values", peer.pvalues),
        ("conf_int", peer.conf_int(0.1)),
    ):
        assert_allclose(getattr(ours, name), theirs, rtol=1e-9)
    assert ours.df_resid == peer.df_resid
    ends = peer.get_prediction(design[:5] * 1.0).summary_frame(0.1)
    assert_allclose(ours.predict_interval(X[:5]), ends[["obs_ci_lower", "obs_ci_upper"]])
    assert_allclose(
        ours.predict_interval(X[:5], kind="mean"), ends[["mean_ci_lower", "mean_ci_upper"]]
    )


@pytest.mark.parametrize("method", ["classical", "hc1"])
def test_weights_count_rows(method):
    counts = np.random.default_rng(0).integers(0, 4, 90)
    peer = sm.OLS(*(np.repeat(a.to_numpy(), counts, 0) for a in (Y, sm.add_constant(X)))).fit(
        **PEER[method]
    )
    ours = ep.PCR(None).fit(X, Y, counts).inference(X, Y, method, counts)
    assert_allclose(ours.std_errors, peer.bse)


@pytest.mark.parametrize("method", PEER)
def test_on_the_components_it_is_a_regression_on_the_scores(method):
    pcr = ep.PCR(2).fit(X, Y)
    peer = sm.OLS(Y, sm.add_constant(pcr.pca_.scores(X))).fit(use_t=True, **PEER[method])
    table = pcr.inference(X, Y, method).component_table()
    assert_allclose(
        table[["coefficient", "std_error", "p"]], np.c_[peer.params, peer.bse, peer.pvalues][1:]
    )


def test_auto_and_several_targets():
    both = pd.DataFrame({"y": Y, "z": X["d"] + N(90)})
    assert ep.PCR(None).fit(X, Y).inference(X, Y).method == "classical"
    assert_allclose(ep.PCR(0).fit(X, Y).inference(X, Y).std_errors, [Y.sem(), 0, 0, 0, 0])
    ours = ep.PCR(2).fit(X, both).inference(X, both[["z", "y"]], block=5)
    alone = ep.PCR(2).fit(X, both["z"]).inference(X, both["z"], block=5)
    assert ours.method == "bootstrap" and "blocks of 5 rows" in ours.summary()
    assert_allclose(ours.table().loc["z"], alone.table())
    assert_allclose(ours.predict_interval(X)["z"], alone.predict_interval(X))
    assert_allclose(alone.least_squares, sm.OLS(both["z"], sm.add_constant(X)).fit().params)


@pytest.mark.parametrize("block", [1, 7])
def test_each_draw_is_a_fit_to_resampled_rows(block):
    x, y = X.to_numpy(), Y.to_numpy()
    plan = bootstrap_plan(x, y[:, None], row_weights(90), 6, block, None, 0)
    for refits in Refitter(x, y[:, None], 2, center=True, scale=True).run(plan, lambda fits: fits):
        gamma = component_coefficients(refits.projections, np.sqrt(refits.squares))
        for i, draw in enumerate(refits.fits):
            rows = np.repeat(np.arange(90), plan.weights(draw).counts.astype(int))
            slopes = gamma[i, :, 0] @ refits.vectors[i] / refits.scale[i, :4]
            assert len(rows) == 90
            assert_allclose(slopes, svd_pcr(x[rows], y[rows], 2, scale=True)[1])


def test_the_bootstrap_covers_where_the_textbook_formula_does_not():
    covered = []
    for seed in range(80):
        normal = Draws(seed).N
        x = normal((200, 4)) * np.sqrt([4, 1.4, 1, 0.3])
        y = x[:, :3].sum(axis=1) + normal(200)
        pcr = ep.PCR(2, scale=False).fit(x, y)
        ends = (pcr.inference(x, y, m, draws=100).conf_int[1:] for m in ("auto", "classical"))
        covered.append([(e[:, 0] < [1, 1, 0, 0]) & (e[:, 1] > [1, 1, 0, 0]) for e in ends])
    bootstrap, classical = np.mean(covered, axis=(0, 2))
    assert 0.92 <= bootstrap <= 0.98 and classical < 0.7


def test_hard_case_15_a_timestamp():
    x = 1.7e12 + 6e4 * np.arange(200.0)[:, None]
    y = 3 + 1e-6 * (x - x[0]).ravel() + 0.1 * Draws(15).N(200)
    assert ep.PCR(None).fit(x, y).inference(x, y).std_errors[1] == pytest.approx(
        2.067918e-9, rel=1e-6
    )


@pytest.mark.parametrize("scale", [False, True])
def test_collinear_columns_are_named_in_any_units(scale):
    wider = X.assign(e=1e6 * X["a"] - 1e7 * X["d"])
    with pytest.warns(
        ep.DataWarning, match="rank 4, not 5. The columns involved are 'a', 'd', 'e'"
    ):
        pcr = ep.PCR(None, scale=scale).fit(wider, Y)
    assert pcr.collinear_columns_.tolist() == ["a", "d", "e"]
    assert_allclose(
        pcr.inference(wider, Y).std_errors[2:4], sm.OLS(Y, sm.add_constant(X)).fit().bse[["b", "c"]]
    )


def test_refusals():
    pcr = ep.PCR(2).fit(X, Y)
    for arguments in (
        (X, 2 * Y),
        (X, Y.to_numpy()[::-1]),
        (X[1:], Y[1:]),
        (X, Y, "hc1", np.full(90, 2)),
    ):
        with pytest.raises(ep.InputError, match="these data differ"):
            pcr.inference(*arguments)
    with pytest.raises(ep.InputError, match="'hac', 'bootstrap', not 'white'"):
        pcr.inference(X, Y, "white")
    with pytest.raises(ep.InputError, match="no degrees of freedom"):
        ep.PCR(None).fit(X[:5], Y[:5]).inference(X[:5], Y[:5])
