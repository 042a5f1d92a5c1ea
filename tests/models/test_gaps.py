import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, conditional_mean, gaussian_em, stock_watson, svd_pca, svd_pcr, with_gaps
from statsmodels.multivariate.pca import PCA as StatsmodelsPCA

import eigenpanel as ep
from eigenpanel.core import lowrank

NARROW = 10 + Draws(0).F(120, 5, 2, 0.5) * [1, 3, 1, 0.2, 1]
BROAD = 10 + Draws(1).F(150, 60, 3, 0.5) * np.linspace(1, 2, 60)
METHODS = {"gaussian": with_gaps(NARROW, 0.1), "lowrank": with_gaps(BROAD, 0.1)}


@pytest.mark.parametrize("missing", ["auto", "lowrank", "gaussian"])
def test_hard_case_10_the_mean_is_updated(missing):
    T = 5 + Draws(10).F(120, 8, 2, 0)
    X = T.copy()
    X[:40, :2] = np.nan
    pca = ep.PCA(2, missing=missing).fit(X)
    assert_allclose(pca.impute(X), T, atol=1e-7)
    assert_allclose(pca.mean_[:2], [4.680344, 5.166674], atol=1e-6)
    assert_allclose(pca.explained_variance_, svd_pca(T)[0][:2], rtol=1e-8)


@pytest.mark.parametrize("shape", [(150, 60), (40, 60)])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("center", [False, True])
def test_low_rank_is_the_fixed_point_of_stock_and_watson(shape, scale, center):
    X = METHODS["lowrank"][: shape[0]] - 10 * (not center)
    pca = ep.PCA(3, scale=scale, center=center).fit(X)
    filled = stock_watson(X, 3, scale=scale, center=center, steps=60)
    assert_allclose(pca.impute(X), filled, atol=1e-6)
    assert_allclose(
        pca.explained_variance_, svd_pca(filled, scale=scale, center=center)[0][:3], rtol=1e-6
    )
    assert (pca.fill_rank_, pca.n_filled_) == (3, np.isnan(X).sum())


def test_a_slow_fill_reaches_its_fixed_point():
    """Most of these components lie in the noise, where they turn for many steps."""
    X = with_gaps(Draws(0).F(200, 150, 2, 1), 0.15)
    filled = (pca := ep.PCA(10).fit(X)).impute(X).to_numpy()
    assert "shrunk" not in pca.summary()
    Z = filled - filled.mean(axis=0)
    V = np.linalg.svd(Z, full_matrices=False)[2][:10]
    assert_allclose((Z @ V.T @ V)[np.isnan(X)], Z[np.isnan(X)], rtol=0, atol=1e-8)


@pytest.mark.parametrize("ragged", [False, True])
def test_gaussian_is_maximum_likelihood(ragged):
    X = NARROW.copy() if ragged else METHODS["gaussian"]
    if ragged:
        X[:30, 0] = X[20:45, 3] = np.nan
    mean, covariance = gaussian_em(X)
    pca = ep.PCA().fit(X)
    assert_allclose(pca.mean_, mean, rtol=1e-8)
    assert_allclose(pca.get_covariance() * 119 / 120, covariance, atol=1e-7)
    assert_allclose(
        pca.impute(X), [conditional_mean(row, mean, covariance)[0] for row in X], atol=1e-6
    )
    assert pca.fill_rank_ is None and "Gaussian EM" in pca.summary()


@pytest.mark.parametrize("n_components", [None, 0.9, "auto", "kaiser", 60])
def test_the_fill_has_the_automatic_rank_unless_a_count_gives_one(n_components):
    assert ep.PCA(n_components).fit(METHODS["lowrank"]).fill_rank_ == 3


@pytest.mark.parametrize(("shape", "rank"), [((250, 50), None), ((249, 50), 2), ((300, 51), 2)])
def test_auto_chooses_by_shape(shape, rank):
    assert ep.PCA(2).fit(with_gaps(Draws(2).F(*shape, 2, 1), 0.01)).fill_rank_ == rank


@pytest.mark.parametrize("method", METHODS)
def test_weights_order_offsets_and_empty_rows(method):
    X, generator = METHODS[method], np.random.default_rng(3)
    counts = generator.integers(0, 4, len(X))
    pca = ep.PCA(3, missing=method).fit(X, sample_weight=counts)
    rows, columns = generator.permutation(counts.sum()), generator.permutation(X.shape[1])
    other = 1e6 + np.repeat(X, counts, axis=0)[rows][:, columns]
    again = ep.PCA(3, missing=method).fit(np.insert(other, 5, np.nan, axis=0))
    assert_allclose(again.explained_variance_, pca.explained_variance_, rtol=1e-6)
    assert_allclose(again.components_, pca.components_[:, columns], atol=1e-6)
    assert "Dropped 1 row with no value (row 5)" in again.summary()


@pytest.mark.parametrize("method", METHODS)
def test_a_new_row_is_filled_from_its_own_cells(method):
    X = METHODS[method]
    pca, before = pickle.loads(pickle.dumps(ep.PCA(2).fit(X[:-10]))), X.copy()
    filled, seen = pca.impute(X[-10:]).to_numpy(), ~np.isnan(X[-10:])
    assert_array_equal(filled[seen], X[-10:][seen])
    assert_allclose(np.vstack([pca.impute(row[None]) for row in X[-10:]]), filled)
    assert_allclose(pca.transform(X[-10:]), pca.transform(filled))
    assert_allclose(pca.transform(np.full((1, X.shape[1]), np.nan)), 0, atol=1e-6)
    assert_array_equal(X, before)


def test_a_fit_to_complete_data_takes_rows_with_gaps():
    row = METHODS["gaussian"][np.isnan(METHODS["gaussian"]).any(axis=1)][0]
    expected = conditional_mean(row, NARROW.mean(axis=0), np.cov(NARROW.T))[0]
    assert_allclose(ep.PCA(1, scale=True).fit(NARROW).impute([row]), [expected])

    row, pca = METHODS["lowrank"][0], ep.PCA(3).fit(BROAD)
    seen = ~np.isnan(row)
    scores = np.linalg.lstsq(pca.components_.T[seen], (row - pca.mean_)[seen])[0]
    assert_allclose(pca.transform([row]), [scores])
    assert_allclose(ep.PCA().fit(BROAD).impute([row]), pca.impute([row]))


@pytest.mark.parametrize("missing", ["lowrank", "gaussian"])
@pytest.mark.parametrize("seed", range(4))
def test_a_series_with_few_values_is_not_filled_wildly(missing, seed):
    T = Draws(seed).F(300, 20, 4, 1)
    X = T.copy()
    X[:-6, 0] = X[:-12, 1] = X[:-22, 2] = X[0, 4:] = np.nan
    gaps, filled = np.isnan(X), ep.PCA(6, missing=missing).fit(X).impute(X).to_numpy()
    by_means = np.where(gaps, np.nanmean(X, axis=0), X)
    assert np.square(filled - T).sum() < np.square(by_means - T).sum()


def test_the_summary_gives_the_share_of_the_observed_cells():
    X = METHODS["lowrank"]
    pca = ep.PCA(3).fit(X)
    left, whole = np.nansum((X - pca.reconstruct(X)) ** 2, 0), np.nansum((X - pca.mean_) ** 2, 0)
    assert_allclose(pca.series_shares(), 1 - left / whole)
    for part in (
        f"Filled {np.isnan(X).sum()} cells",
        "converged",
        f"{1 - left.sum() / whole.sum():.1%}",
    ):
        assert part in pca.summary()


def test_a_fill_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(lowrank, "_MAX_STEPS", 2)
    with pytest.warns(ep.DataWarning, match="did not converge in 2 steps"):
        assert "did not converge" in ep.PCA(3).fit(METHODS["lowrank"]).summary()


def test_drop_and_error():
    X = pd.DataFrame(METHODS["gaussian"], columns=list("abcde"))
    pca = ep.PCA(missing="drop").fit(X)
    assert_allclose(pca.explained_variance_, svd_pca(X.dropna())[0])
    assert f"Dropped {len(X) - len(X.dropna())} rows with a gap" in pca.summary()
    with pytest.raises(ep.InputError, match="missing value"):
        ep.PCA(missing="error").fit(X.dropna()).transform(X)
    with pytest.raises(ep.InputError, match="Only 0 of 120 rows"):
        ep.PCA(missing="drop").fit(X.mask(np.eye(5, dtype=bool)[np.arange(120) % 5]))
    with pytest.raises(ep.InputError, match="no values in 'c'"):
        ep.PCA().fit(X.assign(c=np.nan))
    with pytest.raises(ep.InputError, match=r"infinite value \(inf\) in column 'c'"):
        ep.PCA().fit(X.assign(c=np.inf))


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_column_with_gaps_stays_constant(method):
    X = METHODS[method]
    wider = np.column_stack([X, with_gaps(np.full(len(X), 0.1), 0.5)])
    with pytest.warns(ep.DataWarning, match="Constant"):
        pca = ep.PCA(2, scale=True).fit(wider)
    assert (pca.impute(wider).iloc[:, -1] == 0.1).all()
    assert_allclose(pca.explained_variance_, ep.PCA(2, scale=True).fit(X).explained_variance_)


def test_frames_and_float32():
    X = METHODS["gaussian"]
    expected = ep.PCA(2).fit_transform(X)
    assert_allclose(ep.PCA(2).fit_transform(pl.DataFrame(X).fill_nan(None)), expected)
    scores = ep.PCA(2).fit_transform(X.astype("float32"))
    assert scores.dtype == np.float32
    assert_allclose(scores, expected, atol=1e-4)


def test_the_screen_makes_gaps_of_wild_cells_but_spares_a_dummy():
    X = np.column_stack([NARROW, np.arange(120) % 17 == 0])
    wild, holed = X.copy(), X.copy()
    wild[7, 2], holed[7, 2] = 1e4, np.nan
    pca = ep.PCA(2, screen=10)
    assert_allclose(pca.fit_transform(wild), ep.PCA(2).fit_transform(holed))
    assert "Took 1 value more than 10 interquartile ranges" in pca.summary()
    assert pca.outliers(wild).worst(1).index.tolist() == [7]


@pytest.mark.parametrize("method", METHODS)
def test_regression_is_on_the_filled_rows(method):
    X = METHODS[method]
    y = np.nan_to_num(X[:, 0], nan=10) + Draws(4).N(len(X))
    pcr = ep.PCR(2).fit(X, y)
    filled = pcr.pca_.impute(X).to_numpy()
    intercept, slopes = svd_pcr(filled, y, 2, scale=True)
    assert_allclose(pcr.predict(X), intercept + filled @ slopes)
    assert pcr.score(X, y) == pytest.approx(pcr.r2_path_[-1])


def test_fred_md_factors(data):
    X = ep.prepare(ep.read_table(data / "fred-md/2015-05.csv"), "codes")["1960-03":"2014-12"]
    shares = [0.1613, 0.0704, 0.0652, 0.0547, 0.0425, 0.0365, 0.0292, 0.0262]
    for n_components in 8, "icp2":
        pca = ep.PCA(n_components, scale=True, screen=10).fit(X)
        assert (X.shape, pca.n_filled_, pca.fill_rank_) == ((658, 134), 852 + 76, 8)
        assert_allclose(pca.explained_variance_ratio_, shares, atol=6e-5)
    assert ep.select_components(X, scale=True, screen=10, draws=2).by_rule["icp2"] == 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_four_blanked_years_of_the_long_bond(data):
    levels = ep.read_table(data / "yields/treasury-par-1990-2024.csv").loc["2007":, "1 Yr":]
    T = ep.prepare(levels, "diff")
    X = T.copy()
    X.loc["2012":"2015", "30 Yr"] = np.nan

    def error(filled):
        return np.sqrt(np.mean((np.asarray(filled) - T).loc["2012":"2015", "30 Yr"] ** 2))

    peer = StatsmodelsPCA(X.to_numpy(), ncomp=3, missing="fill-em", standardize=False)
    ours = error(ep.PCA(3).fit(X).impute(X))
    assert ours < error(peer.projection) and ours < 0.3 * error(X.fillna(X.mean()))


@pytest.mark.parametrize("seed", range(4))
def test_filling_does_not_hide_collinear_columns(seed):
    N = Draws(seed).N
    X = N((300, 3)) * [1, 50, 1]
    X, y = np.c_[X, X[:, 0] + X[:, 1]], X[:, 0] + N(300)
    with pytest.warns(ep.DataWarning, match="rank 3, not 4"):
        expected = ep.PCR(None).fit(X, y)
    X[:5, 0] = X[9:40, 3] = np.nan
    with pytest.warns(ep.DataWarning, match="rank 3, not 4"):
        assert_allclose(ep.PCR(None).fit(X, y).coef_, expected.coef_, atol=1e-4)
    assert ep.PCA().fit(X).explained_variance_[3] == 0


def test_a_screen_with_no_filling_refuses_a_wild_new_row():
    with pytest.raises(ep.InputError, match="once screened"):
        ep.PCA(1, screen=10, missing="error").fit(NARROW).transform(1e4 * NARROW[:1])
