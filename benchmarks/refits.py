"""Cross-validation, parallel analysis and filling gaps, beside their peers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from cvmatrix import CVMatrix
from harness import Row, nearby, relative_error, scaled_error, seconds, simulated_returns
from r_peers import has_r, run_r
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.multivariate.pca import PCA as StatsmodelsPCA

import eigenpanel as ep

_MOST = 20
_DRAWS = 200


def validation_rows(seed: int) -> Iterator[Row]:
    n, p = nearby(seed, 720, 128)
    X = simulated_returns(n - n % 10, p, seed)  # equal folds, so that every peer pools alike
    y = X[:, 0] + X[:, 1] + simulated_returns(len(X), 1, seed + 1)[:, 0]
    pcr, shape = ep.PCR(max_components=_MOST).fit(X, y), f"{len(X)} x {p}, k up to {_MOST}"
    steps = StandardScaler(), PCA(svd_solver="covariance_eigh"), LinearRegression()
    counts = {"pca__n_components": range(1, _MOST + 1)}
    grid = GridSearchCV(make_pipeline(*steps), counts, cv=10, scoring="neg_mean_squared_error")
    ours, *times = seconds(*(partial(fit, X, y) for fit in (pcr.fit, grid.fit, _by_cvmatrix)))
    answers = -grid.cv_results_["mean_test_score"], _by_cvmatrix(X, y)
    peers = list(zip(("GridSearchCV", "cvmatrix, eigh"), times, answers, (300, 2), strict=True))
    if has_r("pls"):
        peers.append(("R pls", *run_r("folds", np.c_[y, X], _MOST), 15))
    for peer, time, answer, target in peers:
        error = relative_error(pcr.cv_mse_[1:], answer)
        yield Row(f"PCR, 10 folds, {shape}", peer, ours, time, target, error)
    if has_r("pls"):
        [ours] = seconds(partial(pcr.set_params(cv="loo").fit, X, y))
        time, answer = run_r("loo", np.c_[y, X], _MOST)
        error = relative_error(pcr.cv_mse_[1:], answer)
        yield Row(f"PCR, leave-one-out, {shape}", "R pls", ours, time, 40, error)


def _by_cvmatrix(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    products, errors = CVMatrix(scale_Y=False), np.zeros(_MOST)
    products.fit(X, y)
    for test in np.split(np.arange(len(X)), 10):
        (XX, Xy), (mean, deviation, y_mean, _) = products.training_XTX_XTY(test)
        values, V = (part[..., : -_MOST - 1 : -1] for part in np.linalg.eigh(XX))
        steps = (X[test] - mean) / deviation @ V * (Xy.T @ V / values)
        errors += ((y[test, None] - y_mean - steps.cumsum(axis=1)) ** 2).sum(axis=0)
    return errors / len(X)


def parallel_rows(seed: int) -> Iterator[Row]:
    """Ours is the whole of `select_components`, with every other rule, over the number of draws."""
    X = simulated_returns(*nearby(seed, 720, 128), seed)
    ours = partial(ep.select_components, X, scale=True, draws=_DRAWS)

    def loop() -> np.ndarray:
        normal = np.random.default_rng(0).standard_normal
        draws = [np.linalg.eigvalsh(np.corrcoef(normal(X.shape).T)) for _ in range(_DRAWS)]
        return np.percentile(draws, 95, axis=0)[::-1]

    count = int(np.argmin(np.linalg.eigvalsh(np.corrcoef(X.T))[::-1] > loop()))
    error, work = (
        abs(ours().by_rule["parallel"] - count),
        "Parallel analysis, {} x {}, a draw".format(*X.shape),
    )
    our_time, time = np.divide(seconds(ours, loop), _DRAWS)
    yield Row(work, "NumPy loop", our_time, time, 6, error)
    if has_r("psych"):
        yield Row(work, "R psych", our_time, run_r("parallel", X, 40)[0] / 40, 50, error)


def filling_rows(seed: int) -> Iterator[Row]:
    """The error is how far one more Stock-Watson step would move the filled table."""
    X = simulated_returns(*nearby(seed, 1260, 500), seed)
    (n, p), generator = X.shape, np.random.default_rng(seed)
    late = generator.integers(0, 0.8 * n, p) * (generator.random(p) < 0.4)
    patterns = {
        "10% at random": generator.random(X.shape) < 0.1,
        "late starts": np.arange(n)[:, None] < late,
    }
    for name, gaps in patterns.items():
        holed, pca = np.where(gaps, np.nan, X), ep.PCA(5)
        peer = partial(StatsmodelsPCA, holed, 5, standardize=False, missing="fill-em")
        times = seconds(partial(pca.fit, holed), peer)
        filled = pca.impute(holed).to_numpy()
        exact = PCA(5, svd_solver="full").fit(filled)
        error = scaled_error(filled[gaps], exact.inverse_transform(exact.transform(filled))[gaps])
        yield Row(f"Fill {n:,} x {p}, k = 5, {name}", "statsmodels fill-em", *times, 15, error)


def refit_rows(seed: int) -> Iterator[Row]:
    for rows in validation_rows, parallel_rows, filling_rows:
        yield from rows(seed)
