"""Each public call, and the other ways to its answer. A case that is too slow for them gives None.

Every call returns numbers to compare, without signs where those are a convention.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from statsmodels.regression.rolling import RollingOLS
from sweep_cases import Case

import eigenpanel as ep

Call = Callable[[], object]
_FOLDER = TemporaryDirectory()


@dataclass(frozen=True)
class Contest:
    ours: Call
    peers: dict[str, Call]
    apart: float = 0  # how far the methods themselves may differ


def _standardized(c: Case, X: object) -> object:
    """By NumPy, which is several times as fast as StandardScaler."""
    if not c.scale:
        return X
    X = np.asarray(X)
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def _solvers(c: Case, k: int | None) -> list[str]:
    order, length = sorted((c.n, c.p))
    fast = ["covariance_eigh"] * (c.p <= 1.5 * c.n) + ["arpack"] * (k is not None and k < order)
    return fast + ["full"] * (not fast or c.single or length * order**2 < 1e7)


def _weighted_variances(c: Case, k: int | None) -> np.ndarray:
    Z, divisor = np.asarray(c.X) - np.average(c.X, 0, c.weights), c.weights.sum() - 1
    Z *= np.sqrt(c.weights / divisor)[:, None]
    Z = Z / np.linalg.norm(Z, axis=0) if c.scale else Z
    if c.n < c.p:
        values, U = np.linalg.eigh(Z @ Z.T)
        assert len(U[:, ::-1][:, :k].T @ Z)  # the components are part of the job
        return values[::-1][:k]
    return np.linalg.eigh(Z.T @ Z)[0][::-1][:k]


def fit(c: Case, *, everything: bool = False) -> Contest:
    k = None if everything else c.k

    def by(solver: str) -> np.ndarray:
        return PCA(k, svd_solver=solver).fit(_standardized(c, c.X)).explained_variance_

    peers = {f"scikit-learn {solver}": partial(by, solver) for solver in _solvers(c, k)}
    return Contest(
        lambda: ep.PCA(k, scale=c.scale).fit(c.X, None, c.weights).explained_variance_[: c.n],
        {"NumPy": partial(_weighted_variances, c, k)} if c.weighted else peers,
    )


def fit_transform(c: Case) -> Contest:
    def by(solver: str) -> np.ndarray:
        return np.abs(PCA(c.k, svd_solver=solver).fit_transform(_standardized(c, c.X))[:50])

    return Contest(
        lambda: np.abs(ep.PCA(c.k, scale=c.scale).fit_transform(c.X)[:50]),
        {f"scikit-learn {solver}": partial(by, solver) for solver in _solvers(c, c.k)},
    )


def method(name: str, c: Case) -> Contest | None:
    """scikit-learn's model is given our fit, so that only the method differs."""
    if name not in ("transform", "inverse_transform") and (c.p > 2000 or c.k >= c.n - 1):
        return None
    ours, theirs = ep.PCA(c.k).fit(c.X), PCA(c.k)
    vars(theirs).update((key, x) for key, x in vars(ours).items() if key.endswith("_"))
    given = [ours.transform(c.X) if "inverse" in name else c.X] * (not name.startswith("get"))
    calls = (partial(lambda m: getattr(m, name)(*given)[:50], model) for model in (ours, theirs))
    return Contest(next(calls), {"scikit-learn": next(calls)})


def _slopes(c: Case, X: object, y: np.ndarray, solver: str, k: int) -> np.ndarray:
    scores = (pca := PCA(k, svd_solver=solver)).fit_transform(_standardized(c, X))
    return (scores.T @ (y - y.mean()) / pca.singular_values_**2) @ pca.components_


def regression(c: Case) -> Contest:
    def ours() -> np.ndarray:
        pcr = ep.PCR(c.k, scale=c.scale).fit(c.X, c.y)
        return pcr.coef_ * pcr.pca_.scale_

    peers = {f"scikit-learn {s}": partial(_slopes, c, c.X, c.y, s, c.k) for s in _solvers(c, c.k)}
    return Contest(ours, peers)


def least_squares(c: Case) -> Contest:
    def by_numpy() -> np.ndarray:
        roots, X = np.sqrt(c.weights if c.weighted else np.ones(c.n)), np.asarray(c.X, np.float64)
        Z, y = (v - np.average(v, 0, c.weights) for v in (X, c.y.astype(np.float64)))
        return np.linalg.lstsq(Z * roots[:, None], y * roots, 1e-10)[0]

    return Contest(
        lambda: ep.PCR(None, scale=False).fit(c.X, c.y, c.weights).coef_,
        {
            "LinearRegression": lambda: LinearRegression().fit(c.X, c.y, c.weights).coef_,
            "NumPy lstsq": by_numpy,
        },
    )


def predict(c: Case) -> Contest:
    pcr, linear = ep.PCR(c.k).fit(c.X, c.y), LinearRegression()
    vars(linear).update((key, x) for key, x in vars(pcr).items() if key.endswith("_"))
    return Contest(partial(pcr.predict, c.X), {"LinearRegression": partial(linear.predict, c.X)})


def cross_validation(c: Case) -> Contest | None:
    if c.n * c.p * min(c.n, c.p) > 3e9:
        return None

    def by_numpy() -> np.ndarray:
        X, errors = np.asarray(c.X, np.float64), np.zeros(c.k)
        for train, test in KFold(10).split(X):
            mean, y = (A := X[train]).mean(axis=0), c.y[train].astype(np.float64)
            Z = (A - mean) / (spread := A.std(axis=0) if c.scale else 1)
            wide = len(Z) < c.p
            values, V = (
                x[..., : -c.k - 1 : -1] for x in np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
            )
            V = Z.T @ V / np.sqrt(values) if wide else V
            steps = (X[test] - mean) / spread @ V * ((y - y.mean()) @ Z @ V / values)
            errors += ((c.y[test, None] - y.mean() - steps.cumsum(axis=1)) ** 2).sum(axis=0)
        return errors / c.n

    pcr = ep.PCR(scale=c.scale, max_components=c.k)
    return Contest(lambda: pcr.fit(c.X, c.y).cv_mse_[1:], {"NumPy loop": by_numpy})


def inference(kind: str, c: Case) -> Contest | None:
    if c.n < 2 * c.p + 10 or c.n * c.p**2 > 3e9:
        return None
    lags = 5 if kind == "hac" else None
    options = {"hc1": {"cov_type": "HC1"}, "classical": {}}.get(
        kind, {"cov_type": "HAC", "cov_kwds": {"maxlags": lags}}
    )

    def by_statsmodels() -> np.ndarray:
        X = sm.add_constant(np.asarray(c.X, np.float64))
        fit = sm.OLS(c.y.astype(np.float64), X).fit(use_t=True, **options)
        return np.column_stack([fit.bse, fit.pvalues, fit.conf_int()])

    def ours() -> np.ndarray:
        fit = ep.PCR(None).fit(c.X, c.y).inference(c.X, c.y, kind, lags=lags)
        return np.column_stack([fit.std_errors, fit.p_values, fit.conf_int])

    return Contest(ours, {"statsmodels": by_statsmodels})


def gaps(c: Case) -> Contest | None:
    """statsmodels keeps the means of the observed cells, where we estimate them with the fill."""
    if c.n * c.p * min(c.n, c.p) > 3e8 or min(c.n, c.p) < 30:
        return None
    holes = np.random.default_rng(0).random(c.array.shape) < 0.05
    X, k = c.contained(np.where(holes, np.nan, c.array)), min(c.k, 1 + 4 * (min(c.n, c.p) > 100))

    def by_statsmodels() -> np.ndarray:
        options = {"standardize": False, "missing": "fill-em", "tol_em": 1e-9, "max_em_iter": 500}
        return sm.PCA(np.asarray(X, np.float64), k, **options).eigenvals[:1] / (c.n - 1)

    pca, peers = ep.PCA(k, missing="lowrank"), {"statsmodels": by_statsmodels}
    return Contest(lambda: pca.fit(X).explained_variance_[:1], peers, apart=0.01)


def stream(c: Case) -> Contest | None:
    """IncrementalPCA is exact only if it keeps every component."""
    if c.n < 20 * c.p or c.p > 300:
        return None
    chunks = [c.contained(rows) for rows in np.array_split(c.array, 10)]

    def fed(model: object) -> np.ndarray:
        for chunk in chunks:
            model.partial_fit(chunk)
        return model.explained_variance_

    return Contest(lambda: fed(ep.PCA()), {"IncrementalPCA": lambda: fed(IncrementalPCA())})


def _recent(c: Case) -> tuple[object, np.ndarray, int]:
    """Some of the rows, since the peers loop, and a window for them."""
    window = min(252, c.n // 2)
    rows = window + min(1000, max(10, int(3e8 / (min(c.p, window) ** 2 * max(c.p, window)))))
    return c.contained(c.array[:rows]), c.y[:rows], window


def rolling(c: Case) -> Contest:
    X, _, window = _recent(c)
    k = min(c.k, window // 2)

    def by_numpy() -> np.ndarray:
        A, found = np.asarray(X, np.float64), []
        for end in range(window, len(A) + 1):
            Z = (B := A[end - window : end]) - B.mean(axis=0)
            Z = Z / Z.std(axis=0, ddof=1) if c.scale else Z
            values, V = np.linalg.eigh(Z @ Z.T if window < c.p else Z.T @ Z)
            assert len(Z.T @ V[:, -k:] if window < c.p else V)
            found.append(values[: -k - 1 : -1] / (window - 1))
        return np.array(found)

    return Contest(
        lambda: ep.rolling_pca(X, k, window=window, scale=c.scale).explained_variance,
        {"NumPy loop": by_numpy},
    )


def rolling_regression(c: Case) -> Contest | None:
    X, y, window = _recent(c)
    if window < 2 * c.p + 2:
        return None

    def by_statsmodels() -> np.ndarray:
        model = RollingOLS(y.astype(np.float64), sm.add_constant(np.asarray(X, np.float64)), window)
        return model.fit(params_only=True).params[window - 1 :, 1:]

    return Contest(
        lambda: ep.rolling_pcr(X, y, None, window=window).coef, {"RollingOLS": by_statsmodels}
    )


def _prices(c: Case) -> pd.DataFrame:
    dates = pd.date_range("2000", periods=c.n, freq="D" if c.n < 50_000 else "min", name="date")
    return pd.DataFrame(100 * np.exp(c.array), dates, [f"s{j}" for j in range(c.p)]).round(4)


def prepare(c: Case) -> Contest:
    prices = _prices(c)
    return Contest(
        lambda: ep.prepare(prices, "returns"), {"pandas": lambda: prices.pct_change()[1:]}
    )


def read(suffix: str, c: Case) -> Contest:
    path, prices = Path(_FOLDER.name, f"prices.{suffix}"), _prices(c).astype(np.float64).round(4)
    if suffix == "csv":
        prices.to_csv(path)
        peer = partial(pd.read_csv, path, index_col=0, parse_dates=True)
    else:
        prices.to_parquet(path)
        peer = partial(pd.read_parquet, path)
    return Contest(partial(ep.read_table, path), {"pandas": peer})


_METHODS = "transform", "inverse_transform", "score_samples", "get_covariance", "get_precision"
WORK: dict[str, Callable[[Case], Contest | None]] = {
    "PCA.fit": fit,
    "PCA.fit, all components": partial(fit, everything=True),
    "PCA.fit with gaps": gaps,
    "PCA.fit_transform": fit_transform,
    "PCA.partial_fit": stream,
    **{f"PCA.{name}": partial(method, name) for name in _METHODS},
    "PCR.fit": regression,
    "PCR.fit, least squares": least_squares,
    "PCR.fit, 10 folds": cross_validation,
    "PCR.predict": predict,
    **{f"PCR.inference, {kind}": partial(inference, kind) for kind in ("classical", "hc1", "hac")},
    "rolling_pca": rolling,
    "rolling_pcr": rolling_regression,
    "prepare": prepare,
    **{f"read_table, {suffix}": partial(read, suffix) for suffix in ("csv", "parquet")},
}
