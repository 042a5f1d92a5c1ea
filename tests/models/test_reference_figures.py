"""Published and independently computed figures."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenpanel as ep


def test_textbook_case():
    randn = np.random.RandomState(42).randn
    f1, f2 = randn(200), randn(200)
    X = np.column_stack(
        [a * f1 + b * f2 + 0.3 * randn(200) for a, b in [(2, 0.5), (1.5, -0.8), (1.8, 0.3)]]
    )
    pca = ep.PCA().fit(X)
    assert_allclose(pca.get_covariance()[0], [3.8158, 2.1197, 3.2931], atol=5e-5)
    assert_allclose(pca.explained_variance_, [8.27438889, 1.04159637, 0.08061863], atol=5e-9)
    assert_allclose(100 * pca.explained_variance_ratio_, [88.1, 11.1, 0.9], atol=0.05)
    assert_allclose(pca.components_[0], [0.6585, 0.4609, 0.5949], atol=5e-5)
    scores = pca.transform(X)
    assert_allclose(np.corrcoef(scores.T), np.eye(3), atol=1e-12)
    assert_allclose(scores.std(axis=0), [2.8693, 1.0180, 0.2832], atol=5e-5)


def test_etf_regression(data):
    bars = ["open", "high", "low", "close"]
    prices = pd.DataFrame(
        {
            name: ep.read_table(data / f"etf/{name}.csv", columns=bars).mean(axis=1)
            for name in ("IEF", "TLT", "SPY", "QQQ")
        }
    ).loc["2007":"2015"]
    y = prices["SPY"].diff().shift(-1).iloc[:-1]
    X = prices.iloc[:-1].assign(ones=1.0)[["ones", *prices]]
    assert X.shape == (2265, 5)
    pcr = ep.PCR(5, center=False, scale=False).fit(X, y)
    U, sigma, Vt = np.linalg.svd(X, full_matrices=False)
    for slopes in pcr.expansion().sum(), Vt.T @ (U.T @ y / sigma), np.linalg.lstsq(X, y)[0]:
        assert_allclose(pcr.coef_, slopes, rtol=1e-9)
    assert_allclose(pcr.coef_, [-1.143787, 0.015039, -0.001814, 0.000893, -0.003701], atol=5e-7)
    on_components = [0.000138, 0.001055, 0.005737, 0.001542, 1.143878]
    assert_allclose(abs(pcr.component_coef_), on_components, atol=5e-7)
    assert pcr.intercept_ == 0
    back = ep.PCR(5, center=False, scale=False).fit(pcr.pca_.scores(X), X)
    assert_allclose(back.coef_, pcr.pca_.loadings(), atol=1e-9)


def test_usarrests(data):
    pca = ep.PCA(scale=True).fit(ep.read_table(data / "islr/USArrests.csv"))
    assert_allclose(pca.variance_table()["std"], [1.57488, 0.99487, 0.59713, 0.41645], atol=5e-6)
    assert_allclose(pca.loadings()["PC1"], [0.535899, 0.583184, 0.278191, 0.543432], atol=5e-7)


def test_hitters(data):
    table = pd.get_dummies(
        pd.read_csv(data / "islr/Hitters.csv", index_col=0).dropna(), drop_first=True
    )
    pcr = ep.PCR(19).fit(table.drop(columns="Salary"), table["Salary"])
    assert_allclose(
        100 * pcr.pca_.variance_table()["cumulative"][:3], [38.31, 60.16, 70.84], atol=5e-3
    )
    assert_allclose(
        100 * pcr.r2_path_[[1, 2, 3, 7, 19]], [40.63, 41.58, 42.17, 46.69, 54.61], atol=5e-3
    )


def test_ludvigson_ng_factors(data):
    panel = ep.read_table(data / "ludvigson-ng/panel.csv.gz")
    theirs = ep.read_table(data / "ludvigson-ng/factors.csv").to_numpy()
    pca = ep.PCA(8, scale=True, whiten=True).fit(panel)
    ours = pca.transform(panel) * np.sqrt(528 / 527)  # theirs have F'F / T = I
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-11, rtol=0)
    shares = [0.171688, 0.069460, 0.060337, 0.052944, 0.045613, 0.033342, 0.029025, 0.027191]
    assert_allclose(pca.explained_variance_ratio_, shares, atol=5e-7)


def test_treasury_curve(data):
    tenors = [f"{years} Yr" for years in (1, 2, 3, 5, 7, 10, 20, 30)]
    yields = ep.read_table(data / "yields/treasury-par-1990-2024.csv")
    changes = ep.prepare(yields.loc["2007-01-02":, tenors], "diff")
    assert changes.shape == (4503, 8)
    pca = ep.PCA(3).fit(changes)
    assert_allclose(pca.explained_variance_ratio_, [0.842821, 0.111230, 0.024999], atol=5e-7)
    assert_allclose(100 * pca.variance_table()["std"], [14.4115, 5.2354, 2.4820], atol=5e-5)
    vectors = [
        [0.1841, 0.3091, 0.3578, 0.4086, 0.4190, 0.3946, 0.3584, 0.3403],
        [0.4509, 0.4751, 0.3623, 0.1301, -0.0610, -0.2207, -0.4092, -0.4505],
        [0.7795, -0.0190, -0.2140, -0.3268, -0.2510, -0.0596, 0.2362, 0.3423],
    ]
    assert_allclose(pca.components_, vectors, atol=5e-5)
    shares = ep.PCA(3, scale=True).fit(changes).explained_variance_ratio_
    assert_allclose(shares, [0.811755, 0.132762, 0.034657], atol=5e-7)


# Ten digits, or one fewer than Householder QR on the raw design where that gets under eleven.
NIST_DIGITS = {
    **dict.fromkeys(["Norris", "Pontius", "NoInt1", "NoInt2", "Wampler2"], 10),
    **{
        "Filip": 7.1,
        "Longley": 9.9,
        "Wampler1": 8.3,
        "Wampler3": 8.1,
        "Wampler4": 6.8,
        "Wampler5": 4.9,
    },
}


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("name", NIST_DIGITS)
def test_nist_certified_coefficients(data, name, scale):
    text = (data / f"nist/{name}.dat").read_text()
    certified = {int(i): float(b) for i, b in re.findall(r"^\s+B(\d+)\s+(\S+)", text, re.MULTILINE)}
    table = np.loadtxt(text.splitlines()[60:])
    y, X = table[:, 0], table[:, 1:]
    if X.shape[1] == 1:
        X = X ** np.arange(1, max(certified) + 1)
    pcr = ep.PCR(None, center=0 in certified, scale=scale).fit(X, y)
    found = pcr.coefficients().to_numpy()[list(certified)]
    assert_allclose(found, list(certified.values()), rtol=10 ** -NIST_DIGITS[name])
    errors = np.array(re.findall(r"^\s+B\d+\s+\S+\s+(\S+)", text, re.MULTILINE), float)
    # An exact fit is certified with errors of zero, which have no relative accuracy.
    sizes = errors if errors.any() else np.abs(found)
    assert (
        np.abs(pcr.inference(X, y).std_errors - errors) <= 10 ** -NIST_DIGITS[name] * sizes
    ).all()
