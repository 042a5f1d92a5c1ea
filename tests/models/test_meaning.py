"""Rotation, shares by series, outliers and bootstrap intervals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, svd_pca, with_gaps
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import eigenpanel as ep

FROM_R = Path(__file__).parents[1] / "r"
X = pd.DataFrame(
    np.loadtxt(FROM_R / "simulated.csv", delimiter=",")[:, 1:], columns=list("abcdefgh")
)


@pytest.mark.parametrize("rotation", ["varimax", "promax"])
def test_rotated_loadings_are_those_of_r(rotation):
    ours = ep.PCA(3, scale=True, rotation=rotation).fit(X).loadings("scaled").to_numpy()
    theirs = np.loadtxt(FROM_R / f"{rotation}.csv", delimiter=",")
    theirs = theirs[:, np.abs(ours.T @ theirs).argmax(axis=1)]
    assert_allclose(ours, theirs * np.sign((ours * theirs).sum(axis=0)), atol=1e-10)


@pytest.mark.parametrize("rotation", ["varimax", "promax"])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("k", [1, 3, 8])
def test_a_rotation_stays_consistent(rotation, whiten, k):
    plain, pca = ep.PCA(k).fit(X), ep.PCA(k, rotation=rotation, whiten=whiten).fit(X)
    scores = pca.transform(X)
    assert_allclose(pca.inverse_transform(scores), plain.reconstruct(X), atol=1e-10)
    assert_allclose(scores.var(axis=0, ddof=1), 1 if whiten else pca.explained_variance_)
    correlations = np.corrcoef(X, scores, rowvar=False)
    assert_allclose(pca.loadings("correlation"), correlations[:8, 8:], atol=1e-12)
    assert_allclose(pca.component_correlation_, correlations[8:, 8:], atol=1e-12)
    assert rotation == "promax" or np.allclose(pca.component_correlation_, np.eye(k))
    shares = pca.explained_variance_ratio_
    assert shares.sum() == pytest.approx(plain.explained_variance_ratio_.sum())
    assert (np.diff(shares) <= 0).all()
    assert_array_equal(pca.components_.max(axis=1), np.abs(pca.components_).max(axis=1))


@pytest.mark.parametrize("k", [0, 4])
def test_a_rotation_leaves_empty_components_alone(k):
    data = Draws(0).F(50, 5, 2, 0)
    pca = ep.PCA(k, rotation="promax", whiten=True).fit(data)
    assert np.count_nonzero(pca.explained_variance_) == min(k, 2)
    assert_allclose(pca.reconstruct(data), ep.PCA(k).fit(data).reconstruct(data), atol=1e-12)


def test_shares_by_series_and_drivers():
    pca = ep.PCA(2, scale=True).fit(X)
    assert_allclose(pca.series_shares(), 1 - (X - pca.reconstruct(X)).var() / X.var())
    largest = pca.loadings()["PC2"].sort_values(key=abs, ascending=False)[:3]
    assert pca.drivers(3).loc["PC2", "loading"].to_dict() == largest.to_dict()
    assert_allclose(pca.drivers(99)["contribution"].groupby("component").sum(), 1)


def test_outlier_distances_and_culprits():
    pca, new = ep.PCA(3).fit(X), X[:5].copy()
    new.iloc[1] += 60 * pca.components_[0]
    new.loc[3, "e"] += 30
    found = pca.outliers(new)
    assert_allclose(found.t2, (pca.transform(new) ** 2 / pca.explained_variance_).sum(axis=1))
    assert_allclose(found.q, ((new - pca.reconstruct(new)) ** 2).sum(axis=1))
    table = found.table()
    assert table.index[found.flagged].tolist() == [1, 3]
    assert table.loc[3, "q_series"][0] == "e"
    assert table.loc[1, "t2_series"][0] == pca.drivers(1).index[0][1]
    assert "'e'" in found.summary()


@pytest.mark.parametrize(
    ("n", "p", "share"), [(4000, 12, 0), (4000, 12, 0.05), (3000, 1400, 0), (400, 900, 0)]
)
def test_outlier_limits_are_crossed_as_often_as_they_say(n, p, share):
    N = Draws(1).N
    data = 3 * N((n, 3)) @ N((3, p)) + N((n, p)) * np.geomspace(0.3, 3, p)
    found = ep.PCA(3).fit(with_gaps(data, share)).outliers(data, level=0.9)
    for distances, limit in (found.t2, found.t2_limit), (found.q, found.q_limit):
        assert np.mean(distances > limit) == pytest.approx(0.1, abs=0.035)


def test_rounding_is_no_outlier():
    for data in X, X.astype("float32"), 1e6 + X, Draws(2).F(50, 6, 2, 0):
        found = ep.PCA().fit(data).outliers(data)
        assert (found.q <= found.q_limit).all()


def test_bootstrap_intervals_have_the_asymptotic_width():
    n, values = 4000, np.array([9, 4, 1.0])
    data = Draws(3).N((n, 3)) * np.sqrt(values)
    found = ep.PCA(2).fit(data).bootstrap(data)
    assert_allclose(found.explained_variance, svd_pca(data)[0][:2])
    half = np.diff(found.explained_variance_interval).ravel() / 2
    assert_allclose(half, 1.96 * values[:2] * np.sqrt(2 / n), rtol=0.12)
    half = np.diff(found.components_interval[0, 1:]).ravel() / 2  # Anderson (1963)
    assert_allclose(half, 1.96 * np.sqrt(9 * values[1:] / n) / (9 - values[1:]), rtol=0.12)
    assert not found.near_tie.any() and found.block == 1


def test_a_near_tie_is_marked_also_across_the_cut():
    data = Draws(4).N((400, 5)) * [5, 2, 2, 1, 0.3]
    assert ep.PCA(4).fit(data).bootstrap(data).near_tie.tolist() == [False, True, True, False]
    assert "alone: 'PC2'." in ep.PCA(2).fit(data).bootstrap(data).summary()


def test_dated_rows_are_drawn_in_blocks_in_any_order():
    values = lfilter([1], [1, -0.8], Draws(5).N((1000, 3)) * [3, 2, 1], axis=0)
    data = pd.DataFrame(values, pd.date_range("2020", periods=1000))
    pca = ep.PCA(1).fit(data)
    found, single = pca.bootstrap(data), pca.bootstrap(data, block=1)
    widths = [np.diff(x.explained_variance_interval).item() for x in (found, single)]
    assert found.block >= 10 and widths[0] > 1.6 * widths[1]
    with threadpool_limits(1):
        assert_allclose(pca.bootstrap(data[::-1]).components_interval, found.components_interval)


@pytest.mark.parametrize("options", [{"rotation": "promax"}, {"half_life": 40}, {"scale": True}])
@pytest.mark.parametrize("shape", [(150, 6), (30, 50)])
def test_bootstrap_follows_the_options_of_the_fit(options, shape):
    data = Draws(6).F(*shape, 2, 0.3)
    pca = ep.PCA(2, **options).fit(data)
    found = pca.bootstrap(data, draws=50)
    assert_allclose(found.components, pca.components_)
    table = found.variance_table()
    assert_allclose(table[["variance", "share"]], pca.variance_table()[["variance", "share"]])
    assert table.eval("variance_low < variance < variance_high < 3 * variance").all()


@pytest.mark.parametrize("missing", ["gaussian", "lowrank"])
def test_a_series_with_gaps_gets_a_wider_interval(missing):
    data = Draws(7).N((300, 1)) + 0.5 * Draws(8).N((300, 8))
    data[40:, 0] = np.nan
    found = ep.PCA(1, missing=missing).fit(data).bootstrap(data, draws=40)
    widths = np.diff(found.components_interval[0]).ravel()
    assert widths[0] > 1.8 * widths[1:].mean()


def test_bootstrap_refuses_other_data():
    with pytest.raises(ep.InputError, match="these data differ"):
        ep.PCA(2).fit(X).bootstrap(X[1:])


@pytest.mark.parametrize(
    ("n", "p", "share"), [(60, 200, 0), (100, 100, 0), (400, 60, 0.4), (30, 8, 0)]
)
def test_outlier_limits_hold_for_new_rows(n, p, share):
    crossed = []
    for seed in range(10):
        data = with_gaps(Draws(seed).F(n + 300, p, 3, 1), share, seed)
        found = ep.PCA(3).fit(data[:n]).outliers(data[n:], level=0.9)
        crossed.append(np.mean(found.q > found.q_limit))
    assert np.mean(crossed) == pytest.approx(0.1, abs=0.05)
    wide = Draws(0).N((40, 100))
    assert ep.PCA().fit(wide[:20]).outliers(wide[20:]).q_limit == np.inf


def test_shares_are_covered_although_filled_cells_have_no_noise():
    loadings, covered = Draws(9).N((2, 60)), []
    values = np.linalg.eigvalsh(loadings.T @ loadings + 4 * np.eye(60))
    for seed in range(12):
        N = Draws(seed).N
        data = with_gaps(N((200, 2)) @ loadings + 2 * N((200, 60)), 0.3, seed)
        low, high = (
            ep.PCA(2).fit(data).bootstrap(data, draws=40).explained_variance_ratio_interval[0]
        )
        covered.append(low < values[-1] / values.sum() < high)
    assert sum(covered) >= 9


def test_draws_that_lack_a_series_or_have_no_weight():
    data = pd.DataFrame(
        with_gaps(Draws(10).F(90, 30, 2, 1), 0.05), pd.date_range("2020", periods=90)
    )
    data.iloc[3:, 0], data[1] = np.nan, np.where(data[1].isna(), np.nan, np.arange(90) == 7)
    assert np.isfinite(ep.PCA(2).fit(data).bootstrap(data, draws=20).components_interval).all()
    data, weights = (
        pd.DataFrame(Draws(11).F(900, 3, 1, 1), pd.date_range("2020", periods=900)),
        np.arange(900) >= 840,
    )
    found = ep.PCA(1).fit(data, None, weights).bootstrap(data, weights, draws=50)
    assert_allclose(
        found.components_interval,
        ep.PCA(1).fit(data[840:]).bootstrap(data[840:], draws=50).components_interval,
    )


def test_the_components_of_a_regression_with_gaps_have_intervals():
    data = with_gaps(X, 0.05)
    pca = ep.PCR(2).fit(data, X["a"].to_numpy()).pca_
    assert_allclose(pca.bootstrap(data, draws=20).components, pca.components_)


@pytest.mark.parametrize(("unit", "scale"), [(1, False), (100, False), (100, True)])
def test_the_findings_name_a_series_that_outweighs_the_rest(unit, scale):
    X = Draws(0).N((100, 6)) * [1, 1, unit, 1, 1, 1]
    summary = " ".join(ep.PCA(2, scale=scale).fit(X).findings())
    sentence = f"2 alone has {X[:, 2].var() / X.var(axis=0).sum():.1%} of the variance"
    assert (sentence in summary) == (unit > 1 and not scale)
