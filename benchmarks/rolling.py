"""Rolling PCA, rolling regression and walk-forward forecasts, against loops that refit."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, nearby, relative_error, scaled_error, seconds, simulated_returns
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.regression.rolling import RollingOLS

import eigenpanel as ep

# Rows, series, components, whether scaled, and the targets against scikit-learn and NumPy.
_SHAPES = (
    (5040, 10, 3, False, 80, 14),
    (5040, 64, 5, False, 15, 4),
    (1260, 500, 5, False, 40, 12),
    (1260, 500, 5, True, 25, 7),
)
_SAMPLED = 40  # a loop's time is that of so many evenly spaced fits, scaled up


def rolling_rows(seed: int) -> Iterator[Row]:
    generator = np.random.default_rng(seed)
    for n, p, k, scale, *targets in _SHAPES:
        stretch = generator.uniform(0.8, 1.2, 2) if seed else (1, 1)
        p, window = round(p * stretch[0]), round(252 * stretch[1])
        X = simulated_returns(n, p, seed)
        ours = partial(ep.rolling_pca, X, k, window=window, scale=scale)
        found = ours().explained_variance
        chosen = np.linspace(0, len(found) - 1, _SAMPLED).astype(int)
        windows = [X[i : i + window] for i in chosen]
        right = np.array([_by_svd(rows, k, scale) for rows in windows])
        loops = [partial(_loop, fit, windows, k, scale) for fit in (_by_scikit_learn, _by_numpy)]
        time, *times = seconds(ours, *loops)
        work = f"Rolling {n:,} x {p}, window {window}, k = {k}{', scaled' * scale}"
        peers = "scikit-learn loop", f"NumPy loop, {'Gram matrix' if p > window else 'cov'}"
        for peer, loop, theirs, target in zip(peers, loops, times, targets, strict=True):
            errors = relative_error(found[chosen], right), relative_error(loop(), right)
            yield Row(work, peer, time, theirs * len(found) / _SAMPLED, target, *errors)
    yield _least_squares_row(seed)
    yield _gaps_row(seed)
    yield from _ragged_rows(seed)
    yield from _forecast_rows(seed)


def _loop(fit, windows, k, scale):
    return np.array([fit(rows, k, scale) for rows in windows])


def _standardized(X, scale):
    Z = X - X.mean(axis=0)
    return Z / Z.std(axis=0, ddof=1) if scale else Z


def _by_svd(X, k, scale):
    return np.linalg.svd(_standardized(X, scale), compute_uv=False)[:k] ** 2 / (len(X) - 1)


def _by_scikit_learn(X, k, scale):
    return PCA(k).fit(_standardized(X, scale) if scale else X).explained_variance_


def _by_numpy(X, k, scale):
    if len(X) >= X.shape[1]:
        return np.linalg.eigh((np.corrcoef if scale else np.cov)(X.T))[0][: -k - 1 : -1]
    Z = _standardized(X, scale)
    U = np.linalg.eigh(Z @ Z.T)[1]
    return np.square(U[:, : -k - 1 : -1].T @ Z).sum(axis=1) / (len(X) - 1)


def _least_squares_row(seed: int) -> Row:
    X = simulated_returns(5040, 10, seed)
    y = X[:, 0] + simulated_returns(5040, 1, seed + 1)[:, 0]
    ours = partial(ep.rolling_pcr, X, y, None)
    theirs = partial(RollingOLS(y, np.c_[np.ones(len(X)), X], 252).fit, params_only=True)
    error = scaled_error(ours().coef, theirs().params[251:, 1:])
    peer = "statsmodels RollingOLS, slopes only"
    return Row("Rolling least squares 5,040 x 10", peer, *seconds(ours, theirs), None, error)


def _gaps_row(seed: int) -> Row:
    """The loop is timed on some of the windows."""
    X = simulated_returns(*nearby(seed, 5040, 10), seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.02] = np.nan
    ours, stops = partial(ep.rolling_pca, X, 3), np.linspace(252, len(X), _SAMPLED).astype(int)

    def loop() -> list[np.ndarray]:
        return [ep.PCA(3).fit(X[stop - 252 : stop]).explained_variance_ for stop in stops]

    error = relative_error(ours().explained_variance[stops - 252], np.array(loop()))
    time, some = seconds(ours, loop)
    work = f"Rolling {len(X):,} x {X.shape[1]}, 2% gaps"
    return Row(work, "a loop of our PCA", time, some * (len(X) - 251) / _SAMPLED, None, error)


def _real(name: str, transform: str):
    """A real table, if EIGENPANEL_TEST_DATA names their folder."""
    folder = os.environ.get("EIGENPANEL_TEST_DATA")
    return ep.prepare(ep.read_table(Path(folder, name)), transform) if folder else None


def _ragged_rows(seed: int) -> Iterator[Row]:
    if (table := _real("stocks/sp500-members-2013-2018.csv.gz", "returns")) is None:
        return
    X = np.ascontiguousarray(table)
    simulated = simulated_returns(*X.shape, seed)
    found, rows = ep.rolling_pca(X, 5).explained_variance[-1], X[-252:]
    rows = rows[:, np.isnan(rows).mean(axis=0) <= 0.1]
    error = relative_error(found, ep.PCA(5).fit(rows).explained_variance_)
    peers = {
        "ours, its gaps replaced by simulated data": np.where(np.isnan(X), simulated / 2, X),
        "ours on a simulated complete panel": simulated,
    }
    time, *times = seconds(*(partial(ep.rolling_pca, Z, 5) for Z in (X, *peers.values())))
    for peer, theirs in zip(peers, times, strict=True):
        yield Row(f"Rolling, ragged S&P 500, {len(X):,} x 640", peer, time, theirs, 0.5, error)


def _forecast_rows(seed: int) -> Iterator[Row]:
    tables = {"simulated": simulated_returns(720, 128, seed)}
    if (table := _real("fred-md/2015-01-transformed.csv.gz", "none")) is not None:
        tables["FRED-MD"] = np.ascontiguousarray(table["1960":].dropna(axis=1))
    for name, X in tables.items():
        y = X[:, 5]
        ours = partial(ep.walk_forward, X, y, n_components=8, start=299)
        origins = np.linspace(299, len(X) - 1, _SAMPLED).astype(int)
        theirs = partial(_pipeline_forecasts, X, y, origins, "auto")
        right, found = _pipeline_forecasts(X, y, origins, "full"), ours().forecast
        errors = scaled_error(found[origins - 299], right), scaled_error(theirs(), right)
        time, loop = seconds(ours, theirs)
        work = f"Walk-forward, {name}, {len(X)} x {X.shape[1]}, k = 8"
        yield Row(work, "scikit-learn pipeline", time, loop * len(found) / _SAMPLED, 20, *errors)


def _pipeline_forecasts(X, y, origins, solver):
    found = []
    for t in origins:
        factors = make_pipeline(StandardScaler(), PCA(8, svd_solver=solver)).fit_transform(
            X[: t + 1]
        )
        found.append(LinearRegression().fit(factors[:-1], y[1 : t + 1]).predict(factors[-1:])[0])
    return np.array(found)
