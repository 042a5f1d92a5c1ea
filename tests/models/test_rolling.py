import io
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, gaussian_em, stock_watson, svd_pca
from threadpoolctl import threadpool_limits
from window_oracles import (
    assert_same_components,
    market,
    members_of,
    ragged,
    without_outliers,
)

import eigenpanel as ep
from eigenpanel.core import memory
from eigenpanel.core.window_fits import WindowFitter
from eigenpanel.models import timeline

# Running sums, a product for each window, lockstep on tall and on wide windows, and single fits.
SHAPES = [(6, 40, 3), (30, 60, 3), (110, 150, 3), (160, 50, 3), (130, 12, 6), (24, 40, 24)]
SHAPES += [(70, 30, 4)]


def some(roll, count=9):
    return [(i, roll.index[i] + 1) for i in np.linspace(0, len(roll.index) - 1, count).astype(int)]


@pytest.mark.parametrize(("p", "window", "k"), SHAPES)
@pytest.mark.parametrize("scale", [False, True])
def test_each_window_equals_an_svd_of_its_rows(p, window, k, scale, either_route):
    X = market(window + (200 if p < 50 else 130), p) + 1e6 * (np.arange(p) == 2)
    X[window // 8, 0] = 1e9
    roll = ep.rolling_pca(X, k, window=window, scale=scale)
    for i, stop in some(roll):
        rows = X[stop - window : stop]
        values, V = svd_pca(rows, scale=scale)
        promised = values[:k] > 1e-12 * values[0]
        assert_allclose(roll.explained_variance[i, promised], values[:k][promised], rtol=1e-8)
        assert_allclose(roll.absorption_ratio[i], values[:k].sum() / values.sum(), rtol=1e-8)
        if not promised.all():
            continue
        assert_same_components(roll.components[i], V[:k])
        close = values[1 : k + 1] > (1 - np.sqrt(2 / window)) * values[: min(k, len(values) - 1)]
        assert_array_equal(roll.near_next[i, : len(close)], close)
        if stop < len(X):
            unit, V = rows.std(axis=0, ddof=1) if scale else 1, roll.components[i]
            z = (X[stop] - rows.mean(axis=0)) / unit
            assert_allclose(roll.scores[stop], V @ z, atol=1e-8)
            assert_allclose(roll.residuals[stop] / unit, z - z @ V.T @ V, atol=1e-8)
    assert np.isnan(roll.scores[:window]).all() and not np.isnan(roll.scores[window:]).any()


@pytest.mark.parametrize("p", [5, 30, 110])
@pytest.mark.parametrize("half_life", [None, 400, 8])
@pytest.mark.parametrize("step", [1, 700])
def test_long_expanding_windows_equal_a_fresh_pca(p, half_life, step):
    """With a holiday, a jump in every level, a series that never joins and, if it fades, a tick."""
    X = market(3200 if p < 10 else 1800, p) + 1e6
    X[1000:] += 50
    X[300, 0] += 1e9 * (half_life == 8)
    X[:-20, 1] = X[511] = np.nan
    roll = ep.rolling_pca(X, 2, window=None, half_life=half_life, min_periods=1050, step=step)
    for i, stop in some(roll, 5):
        rows, members = X[:stop], ~np.isnan(roll.components[i, 0])
        assert members.sum() == p - 1
        pca = ep.PCA(2, half_life=half_life).fit(rows[:, members])
        assert_allclose(roll.explained_variance[i], pca.explained_variance_, rtol=1e-8)
        assert_same_components(roll.components[i][:, members], pca.components_)


@pytest.mark.parametrize("p", [5, 30, 110])
@pytest.mark.parametrize(
    "options",
    [
        {"window": None, "min_periods": 30},
        {"half_life": 25},
        {"half_life": 0.9, "min_periods": 40},
        {"half_life": 30, "window": 150, "scale": True},
        {"window": 60, "min_periods": 10, "step": 7},
        {"window": 30, "step": 45},
    ],
)
def test_other_windows_equal_a_fresh_pca(p, options, either_route):
    X = market(260, p)
    roll = ep.rolling_pca(X, 2, **options)
    shared = {name: options[name] for name in ("half_life", "scale") if name in options}
    assert (np.diff(roll.index) == options.get("step", 1)).all()
    for i, stop in some(roll, 5):
        pca = ep.PCA(2, **shared).fit(X[max(0, stop - (options.get("window") or stop)) : stop])
        assert_allclose(roll.explained_variance[i], pca.explained_variance_, rtol=1e-8)
        assert_same_components(roll.components[i], pca.components_)
        later = slice(stop, stop + options.get("step", 1))
        assert_allclose(
            roll.scores[later],
            (X[later] - pca.mean_) / pca.scale_ @ roll.components[i].T,
            atol=1e-8,
        )


@pytest.mark.parametrize(
    ("p", "window", "missing"), [(5, 40, "auto"), (25, 40, "auto"), (60, 40, "lowrank")]
)
def test_exact_fills_equal_a_fresh_pca_of_the_members(p, window, missing):
    X = ragged(market(150, p))
    roll = ep.rolling_pca(X, 2, window=window, missing=missing, step=5)
    for i, stop in some(roll):
        live = members_of(rows := X[stop - window : stop])
        pca = ep.PCA(2, missing=missing).fit(rows[:, live])
        assert_array_equal(np.isnan(roll.components[i, 0]), ~live)
        assert_allclose(roll.explained_variance[i], pca.explained_variance_, rtol=1e-8)
        assert_same_components(roll.components[i][:, live], pca.components_)


@pytest.mark.parametrize(("p", "window"), [(60, 150), (140, 60)])
@pytest.mark.parametrize(
    ("scale", "screen", "tick"), [(False, None, 0), (True, 2.5, 1e9), (False, None, 3e4)]
)
def test_many_series_with_gaps_equal_a_fresh_pca(p, window, scale, screen, tick):
    X = ragged(market(window + 90, p))
    X[4, 5] += tick
    roll = ep.rolling_pca(X, 3, window=window, scale=scale, screen=screen)
    for i, stop in some(roll):
        live = members_of(rows := X[stop - window : stop])
        rows = rows[~np.isnan(rows).all(axis=1)][:, live]
        fresh = ep.PCA(3, scale=scale, screen=screen).fit(rows)
        assert_allclose(roll.explained_variance[i], fresh.explained_variance_, rtol=1e-8)
        assert_same_components(roll.components[i][:, live], fresh.components_)
        assert roll.n_series[i] == live.sum()
    filled = stock_watson(without_outliers(rows, screen) if screen else rows, 3, scale=scale)
    assert_allclose(roll.explained_variance[-1], svd_pca(filled, scale=scale)[0][:3], rtol=1e-8)


@pytest.mark.parametrize("screen", [None, 2])
@pytest.mark.parametrize(
    "options", [{"window": 80}, {"window": None}, {"half_life": 40}, {"half_life": 6}]
)
def test_few_series_with_gaps_are_filled_together(options, screen, monkeypatch):
    """A half-life of 6 leaves so few rows that the fill takes a prior."""
    X, alone, fit_alone = ragged(market(260, 6), share=0.03), [], WindowFitter._from_rows
    X[90:125, 4] = np.nan
    monkeypatch.setattr(WindowFitter, "_from_rows", lambda *a: alone.append(1) or fit_alone(*a))
    roll = ep.rolling_pca(X, 3, min_periods=80, coverage=0.7, screen=screen, **options)
    assert len(alone) < len(roll.index) / 2
    for i, stop in some(roll):
        live = ~np.isnan(roll.components[i, 0])
        rows = X[stop - (options.get("window") or stop) : stop, live]
        fresh = ep.PCA(3, half_life=options.get("half_life"), screen=screen).fit(rows)
        assert_allclose(roll.explained_variance[i], fresh.explained_variance_, rtol=1e-8)
        assert_same_components(roll.components[i][:, live], fresh.components_)
    if "window" in options and not screen:
        n = len(rows := rows[~np.isnan(rows).all(axis=1)])
        right = np.linalg.eigvalsh(gaussian_em(rows)[1])[::-1] * n / (n - 1)
        assert_allclose(roll.explained_variance[-1], right[:3], rtol=1e-8)


@pytest.mark.parametrize("p", [5, 30, 70])
def test_a_row_that_only_outsiders_have_is_a_holiday(p):
    X = market(130, p)
    X[:95, 0] = X[105, 1:] = np.nan
    roll = ep.rolling_pca(X, 2, window=100)
    for i, stop in some(roll):
        rows = pd.DataFrame(X[stop - 100 : stop, 1:]).dropna().to_numpy()
        assert_allclose(roll.explained_variance[i], svd_pca(rows)[0][:2], rtol=1e-8)


@pytest.mark.parametrize("options", [{"window": 100}, {"half_life": 30, "min_periods": 100}])
def test_gaps_that_need_a_shrunk_fill_get_it_in_a_window_too(options):
    X = ragged(market(130, 70))
    X[110, 3:] = np.nan
    roll = ep.rolling_pca(X, 3, **options)
    for i, stop in some(roll, 4):
        rows = X[stop - options.get("window", stop) : stop, ~np.isnan(roll.components[i, 0])]
        fresh = ep.PCA(3, half_life=options.get("half_life")).fit(rows)
        assert ("shrunk" in fresh.summary()) == (stop > 110)
        assert_allclose(roll.explained_variance[i], fresh.explained_variance_, rtol=1e-8)


@pytest.mark.parametrize("p", [1, 30, 110, 300])
def test_a_single_window_is_a_pca(p):
    roll, pca = ep.rolling_pca(X := market(130, p), 1, window=130), ep.PCA(1).fit(X)
    assert_allclose(roll.components[0], pca.components_, atol=1e-10)


def test_rows_with_gaps_can_be_dropped():
    X = market(60, 5)
    X[[25, 50], [0, 3]] = np.nan
    found = ep.rolling_pca(X, 2, window=40, missing="drop").explained_variance[-1]
    assert_allclose(found, svd_pca(np.delete(X, [25, 50], axis=0)[20:])[0][:2])


def test_a_row_with_gaps_is_scored_on_its_observed_cells():
    X = market(62, 8)
    X[60, :3] = X[61] = np.nan
    roll = ep.rolling_pca(X, 2, window=60)
    z, V = (X[60] - X[:60].mean(axis=0))[3:], roll.components[0][:, 3:]
    assert_allclose(roll.scores[60], np.linalg.lstsq(V.T, z)[0])
    assert_allclose(roll.residuals[60], np.r_[[np.nan] * 3, z - roll.scores[60] @ V])
    assert np.isnan(roll.scores[61]).all()


def test_with_a_half_life_coverage_is_a_share_of_the_weight():
    X = market(200, 4)
    X[:100, 0] = np.nan
    roll = ep.rolling_pca(X, 1, half_life=10, step=2)
    assert roll.index[(roll.n_series == 4).argmax()] == 133  # 0.5 ** 3.4 < 0.1 < 0.5 ** 3.2
    assert (ep.rolling_pca(X, 1, half_life=2, coverage=1).n_series == 3).all()


@pytest.mark.parametrize("p", [4, 30, 120])
def test_constant_series_and_empty_windows_break_nothing(p):
    X = market(220, p)
    X[20:110, 1], X[130:185] = 0.1, np.nan
    with pytest.warns(ep.DataWarning, match="constant: 1"):
        roll = ep.rolling_pca(X, 2, window=50, scale=True)
    assert not roll.components[40, :, 1].any()
    values = svd_pca(np.delete(X[40:90], 1, axis=1), scale=True)[0]
    assert_allclose(roll.explained_variance[40], values[:2], rtol=1e-8)
    assert np.isnan(roll.components[132]).all() and np.isnan(roll.absorption_ratio[132])
    assert_allclose(roll.explained_variance[-1], svd_pca(X[185:], scale=True)[0][:2], rtol=1e-8)


@pytest.mark.parametrize("p", [6, 30, 120])
def test_exact_ties_are_found_and_marked(p):
    X = np.tile(np.r_[np.eye(p), -np.eye(p)] * np.r_[9, 9, np.linspace(2, 1, p - 2)], (20, 1))
    roll = ep.rolling_pca(X[: 2 * p + (200 if p < 50 else 30)], 2, window=2 * p)
    assert_allclose(roll.explained_variance, 162 / (2 * p - 1))
    assert roll.near_tie.all() and ep.rolling_pca(X[: 2 * p + 30], 1, window=2 * p).near_tie.all()


def test_signs_follow_the_previous_window():
    N = Draws(17).N
    V = ep.rolling_pca(N((400, 1)) * [1, -1, 0.3] + 0.3 * N((400, 3)), 1, window=60).components
    assert ((V[1:] * V[:-1]).sum(axis=2) > 0.999).all()


def test_a_market_that_comes_and_goes_is_always_long():
    N = Draws(0).N
    roll = ep.rolling_pca(
        N((2500, 1)) * np.sin(np.arange(2500) / 40)[:, None] ** 4 + N((2500, 6)), 3, window=30
    )
    V, cosine = roll.components, roll.components[:, 0].sum(axis=1) / np.sqrt(6)
    along = (V[1:] * V[:-1]).sum(axis=2)
    assert cosine.min() > -0.5 and (along[:, 1:] > 0).all() and (along[:, 0] < 0).any()
    assert (along[cosine[1:] < 0.5, 0] > 0).all()
    weights = V / np.abs(V).sum(axis=2, keepdims=True)
    assert_allclose(roll.turnover[1:], np.abs(np.diff(weights, axis=0)).sum(axis=2) / 2)


@pytest.mark.parametrize("p", [8, 40, 120])
def test_threads_and_kept_loadings_change_nothing(p):
    X = market(400, p) if p < 50 else ragged(market(200, p))
    roll = ep.rolling_pca(X, 2, window=60)
    with threadpool_limits(1):
        lean = pickle.loads(pickle.dumps(ep.rolling_pca(X, 2, window=60, keep_loadings=False)))
    for name in "explained_variance", "scores", "residuals", "turnover", "last_components":
        assert_array_equal(getattr(lean, name), getattr(roll, name))
    assert lean.components is None and lean.loadings().equals(roll.loadings(roll.index[-1]))
    with pytest.raises(ep.InputError, match="keep_loadings"):
        lean.loading_history()


def test_rows_are_sorted_by_date():
    frame = pd.DataFrame(market(80, 3), pd.bdate_range("2024", periods=80), list("abc"))
    roll = ep.rolling_pca(frame, 2, window=30)
    for other in frame.sample(frac=1, random_state=0), pl.from_pandas(frame[::-1].reset_index()):
        assert_allclose(ep.rolling_pca(other, 2, window=30).score_table(), roll.score_table())
    assert roll.index.equals(frame.index[29:]) and "51 windows of 30 rows" in roll.summary()
    assert roll.loadings("2024-02").equals(roll.loadings("2024-02-29"))
    assert roll.loadings(frame.index[40].date()).equals(roll.loadings(frame.index[40]))
    assert_array_equal(
        roll.loadings("2024-03-03")["PC2"], roll.loading_history(2).loc["2024-03-01"]
    )
    with pytest.raises(ep.InputError, match="duplicate date 2024-01-01"):
        ep.rolling_pca(pd.concat([frame, frame[:1]]), 2, window=30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 252}, "needs 252 rows"),
        ({"window": 1}, "window must be"),
        ({"n_components": 4}, "at most 3"),
        ({"n_components": 0.9}, "whole number"),
        ({"min_periods": 30}, "exceeds window"),
        ({"step": 0}, "step"),
        ({"half_life": -1}, "half_life"),
        ({"coverage": 90}, "coverage"),
        ({"missing": "drop", "screen": 10}, "rules out"),
        ({"X": np.ones((50, 3))}, "constant"),
        ({"X": np.full((50, 3), np.nan)}, "No series"),
        ({"X": np.full((50, 3), np.inf)}, "inf"),
        ({"X": 1e200 * market(50, 3)}, "too large"),
        ({"X": market(50, 3) * [1, 1e-170, 1], "scale": True}, "in 1 are too small"),
        ({"X": ragged(market(50, 3)), "missing": "error"}, "NaN"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ep.InputError, match=message):
        ep.rolling_pca(**{"X": market(50, 3), "n_components": 1, "window": 20} | options)


def test_a_run_that_cannot_fit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    with pytest.raises(ep.InputError, match=r"about 7.2 GB.*keep_loadings=False"):
        ep.rolling_pca(np.broadcast_to(1.0, (10_299, 300)), None, window=300)
    with pytest.raises(ep.InputError, match="about 320"):
        ep.rolling_pca(np.broadcast_to(1.0, (10**6, 10**4)), 1)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch, capsys):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    ep.rolling_pca(market(50, 3), 1, window=20)
    monkeypatch.setattr(timeline, "_PATIENCE", 0)
    ep.rolling_pca(market(50, 3), 1, window=20, progress=False)
    assert not stream.getvalue()
    ep.rolling_pca(market(50, 3), 1, window=20)
    assert ("Windows" in stream.getvalue()) == terminal and not capsys.readouterr().out


def test_the_ragged_sp500(data):
    returns = ep.prepare(ep.read_table(data / "stocks/sp500-members-2013-2018.csv.gz"), "returns")
    roll = ep.rolling_pca(returns[-330:], 5)
    assert (np.nansum(roll.components[:, 0], axis=1) > 15).all()
    for i in range(0, 79, 6):
        rows = returns[-330:][i : i + 252].loc[:, ~np.isnan(roll.components[i, 0])]
        fresh = ep.PCA(5).fit(rows)
        assert_allclose(roll.explained_variance[i], fresh.explained_variance_, rtol=1e-8)


def test_windows_whose_fills_are_slow_equal_a_fresh_pca(data):
    """Here a volatile stock with gaps nearly takes a component to itself."""
    returns = ep.prepare(ep.read_table(data / "stocks/sp500-members-2013-2018.csv.gz"), "returns")
    roll = ep.rolling_pca(returns := returns[516 : 520 + 252], 5)
    for i in range(5):
        fresh = ep.PCA(5).fit(returns[i : i + 252].loc[:, ~np.isnan(roll.components[i, 0])])
        assert_allclose(roll.explained_variance[i], fresh.explained_variance_, rtol=1e-7)
