from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import Draws, svd_pcr, with_gaps
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

import eigenpanel as ep

FROM_R = Path(__file__).parents[1] / "r"


def problem(n=80, p=6, seed=0):
    draws = Draws(seed)
    X = 100 + draws.F(n, p, 3, 0.7) * np.linspace(1, 3, p)
    return X, X[:, 0] - X[:, 1] + draws.N(n)


def from_scratch(X, y, pairs, most, scale=True, counts=None):
    """Each fold's squared errors, (folds, most + 1), and its weight, from repeated rows."""
    counts = np.ones(len(X), int) if counts is None else counts
    errors, weights = [], []
    for train, test in pairs:
        train, test = np.repeat(train, counts[train]), np.repeat(test, counts[test])
        fits = (svd_pcr(X[train], y[train], k, scale=scale) for k in range(most + 1))
        errors.append([np.sum((y[test] - a - X[test] @ b) ** 2) for a, b in fits])
        weights.append(len(test))
    return np.array(errors), np.array(weights)


def pooled(*arguments, **options):
    errors, weights = from_scratch(*arguments, **options)
    return errors.sum(axis=0) / weights.sum()


SPLITTERS = {
    "default": (None, KFold(10)),
    "int": (3, KFold(3)),
    "loo": ("loo", LeaveOneOut()),
    **{
        type(s).__name__: (s, s)
        for s in (TimeSeriesSplit(3, gap=2), ShuffleSplit(3, test_size=0.6, random_state=0))
    },
}


@pytest.mark.parametrize("name", SPLITTERS)
@pytest.mark.parametrize("shape", [(43, 6), (61, 26), (40, 70)])
@pytest.mark.parametrize("weighted", [False, True])
def test_errors_equal_refitting_from_scratch(name, shape, weighted):
    (X, y), (cv, splitter), scale = problem(*shape), SPLITTERS[name], shape[1] != 26 or weighted
    counts = np.random.default_rng(1).integers(0, 4, len(X)) if weighted else None
    pcr = ep.PCR(cv=cv, max_components=4, scale=scale).fit(X, y, counts)
    assert_allclose(pcr.cv_mse_, pooled(X, y, splitter.split(X), 4, scale, counts), rtol=1e-8)
    intercept, slopes = svd_pcr(
        *(np.repeat(a, 1 if counts is None else counts, 0) for a in (X, y)),
        pcr.n_components_,
        scale=scale,
    )
    assert_allclose([pcr.intercept_, *pcr.coef_], [intercept, *slopes], rtol=1e-8, atol=1e-12)


def test_errors_equal_those_of_r_pls():
    table = np.loadtxt(FROM_R / "simulated.csv", delimiter=",")
    fits = (ep.PCR(cv=cv, scale=scale) for cv in (5, "loo") for scale in (False, True))
    errors = [pcr.fit(table[:, 1:], table[:, 0]).cv_mse_[1:] for pcr in fits]
    assert_allclose(errors, np.loadtxt(FROM_R / "pcr_errors.csv", delimiter=","), rtol=1e-10)


def test_hard_case_14_scaling_inside_folds():
    draws = Draws(14)
    X = draws.F(40, 6, 2, 1)
    y = X[:, 1] + draws.N(40)
    X[:8, 0] *= 30
    assert np.sqrt(ep.PCR(cv=5).fit(X, y).cv_mse_[2]) == pytest.approx(3.703504, abs=1e-6)


@pytest.mark.parametrize("fault", ["tick", "dummy", "collinear", "offset"])
@pytest.mark.parametrize("cv", [5, "loo"])
def test_folds_that_moments_would_get_wrong(fault, cv):
    X, y = problem(40)
    if fault == "tick":
        X[3, 0] = 1e9
    elif fault == "dummy":
        X[:, 2] = np.arange(40) == 3
    elif fault == "collinear":
        X[:, 2] = X[:, 0] + 1e-5 * Draws(1).N(40)
    else:
        X += 1e9
    errors = np.zeros(7)
    for train, test in KFold(40 if cv == "loo" else cv).split(X):
        with pytest.warns(ep.DataWarning) if np.ptp(X[train, 2]) == 0 else np.errstate():
            fit = ep.PCR(None).fit(X[train], y[train])
        centred = (X[test] - X[train[0]]) - (X[train] - X[train[0]]).mean(axis=0)
        errors += ((y[test] - y[train].mean() - fit.coef_path_ @ centred.T) ** 2).sum(axis=1)
    assert_allclose(ep.PCR(cv=cv).fit(X, y).cv_mse_, errors / 40, rtol=1e-8)


@pytest.mark.parametrize("cv", [None, 4, TimeSeriesSplit(4)])
def test_dated_rows_train_on_the_past_in_any_row_order(cv):
    X, y = problem(120)
    frame = pd.DataFrame(X, pd.date_range("2020", periods=120))
    pcr = ep.PCR(cv=cv).fit(frame.sample(frac=1, random_state=0), pd.Series(y, frame.index))
    assert_allclose(pcr.cv_mse_, pooled(X, y, TimeSeriesSplit(4 if cv else 10).split(X), 6))
    if not hasattr(cv, "split"):
        with pytest.raises(ep.InputError, match=r"duplicate date.*cv="):
            pcr.fit(pd.concat([frame, frame]), np.r_[y, y])


def test_groups_stay_together():
    X, y = problem()
    groups = pd.Series(list("pqrst") * 16)
    expected = pooled(X, y, GroupKFold(5).split(X, y, groups), 6)
    for cv in None, GroupKFold(5):
        assert_allclose(
            ep.PCR(cv=cv).fit(pd.DataFrame(X), y, groups=groups[::-1]).cv_mse_, expected
        )


@pytest.mark.parametrize("seed", range(8))
def test_the_fewest_within_one_paired_error(seed):
    X, y = problem(100, 10, seed)
    errors = from_scratch(X, y := y + 4 * Draws(seed).N(100), KFold(10).split(X), 10)[0] / 10
    excess = errors - errors[:, [errors.mean(axis=0).argmin()]]
    spread, pcr = excess.std(axis=0, ddof=1) / np.sqrt(10), ep.PCR().fit(X, y)
    assert_allclose(pcr.cv_se_, spread, atol=1e-12)
    assert pcr.n_components_ == np.argmax(excess.mean(axis=0) <= spread)


def test_noise_mostly_gets_no_component():
    counts = [
        ep.PCR().fit(problem(seed=seed)[0], Draws(99 + seed).N(80)).n_components_
        for seed in range(40)
    ]
    assert counts.count(0) >= 30


def test_several_targets_count_alike_in_any_units():
    X, y = problem()
    Y = np.c_[y, X[:, 4] + Draws(2).N(80)]
    pcr = ep.PCR().fit(X, Y * [1, 1e6])
    assert_allclose(pcr.cv_mse_.T / [[1], [1e12]], [ep.PCR().fit(X, y).cv_mse_ for y in Y.T])
    assert pcr.n_components_ == ep.PCR().fit(X, Y * [1e6, 1]).n_components_


@pytest.mark.parametrize(
    "options", [{"missing": "gaussian"}, {"missing": "lowrank"}, {"screen": 1.5}]
)
def test_filling_and_screening_are_redone_in_each_fold(options):
    X, y = problem(120, 12)
    X, errors = with_gaps(X, 0.05), 0
    for train, test in KFold(4).split(X):
        fit = ep.PCR(None, **options).fit(X[train], y[train])
        predictions = fit.intercept_path_ + fit.pca_.impute(X[test]).to_numpy() @ fit.coef_path_.T
        errors += ((y[test, None] - predictions) ** 2).sum(axis=0)
    assert_allclose(ep.PCR(cv=4, **options).fit(X, y).cv_mse_, errors / 120, rtol=1e-8)


def test_a_late_series_is_absent_from_the_early_folds():
    X, y = problem(200)
    X[:100, 5] = np.nan
    pcr = ep.PCR().fit(pd.DataFrame(X, pd.date_range("2020", periods=200)), y)
    assert pcr.cv_mse_[pcr.n_components_] < 0.3 * pcr.cv_mse_[0]


def test_a_missing_target_drops_its_row_and_says_so():
    (X, y), counts = problem(), np.arange(80) % 3 + 1
    y[[5, 50]] = np.nan
    pairs, kept = list(KFold(4).split(X)), ~np.isnan(y)
    with pytest.warns(
        ep.DataWarning, match=r"Dropped 2 rows without a target \(row 5 and row 50\)"
    ):
        pcr = ep.PCR(cv=pairs).fit(X, y, counts)
    assert_allclose(pcr.cv_mse_, pooled(X, y, pairs, 6, counts=counts * kept))
    assert pcr.n_samples_ == 78 and "without a target" in pcr.summary()
    assert pcr.score(X, y) == pcr.score(X[kept], y[kept])


@pytest.mark.parametrize("n", [2, 3, 5])
def test_very_few_rows(n):
    X, y = problem(n)
    assert ep.PCR().fit(X, y).cv_mse_[0] == pytest.approx(y.var() * (n / (n - 1)) ** 2)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "from 2 up"),
        (81, "at most 80"),
        ("ten", "'loo'"),
        ([([0], [99])], "positions"),
        ([], "no fold"),
        (GroupKFold(), "cannot split"),
    ],
)
def test_bad_folds(cv, message):
    with pytest.raises(ep.InputError, match=message):
        ep.PCR(cv=cv).fit(*problem())


def test_splitters_see_the_target_and_groups_go_by_date():
    X, y = problem()
    classes = (y > np.median(y)).astype(float)
    expected = pooled(X, classes, StratifiedKFold(3).split(X, classes), 6)
    assert_allclose(ep.PCR(cv=StratifiedKFold(3)).fit(X, classes).cv_mse_, expected)
    frame = pd.DataFrame(X, pd.date_range("2020", periods=80)).assign(y=y, group=np.arange(80) // 5)
    fits = (
        ep.PCR(cv=4).fit(f.iloc[:, :6], f["y"], groups=f["group"])
        for f in (frame, frame.sample(frac=1, random_state=0))
    )
    assert_allclose(*(fit.cv_mse_ for fit in fits))
