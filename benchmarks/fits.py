"""Fitting, beside scikit-learn and R."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from harness import Row, nearby, relative_error, seconds, simulated_returns
from r_peers import has_r, run_r
from sklearn.decomposition import PCA

import eigenpanel as ep


@dataclass(frozen=True)
class Fit:
    """A shape, and the target ratio against each peer that it is compared with."""

    n: int
    p: int
    k: int | None
    default: float
    exact: float | None = None
    r: float | None = None


FITS = (
    Fit(200, 3, None, default=2),
    Fit(1_000_000, 50, 5, default=2),
    Fit(200_000, 200, 10, default=1.2),
    Fit(720, 128, 8, default=4, exact=2),
    Fit(2520, 500, 10, default=5, exact=2, r=2),
    Fit(252, 5000, 10, default=8, r=6),
    Fit(5040, 3000, 20, default=1, exact=5, r=2),
    Fit(2520, 500, None, default=6),
)


def fit_rows(seed: int) -> Iterator[Row]:
    for fit in FITS:
        yield from _compare(simulated_returns(*nearby(seed, fit.n, fit.p), seed), fit)


def _compare(X: np.ndarray, fit: Fit) -> Iterator[Row]:
    (n, p), k = X.shape, fit.k
    right = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[:k] ** 2 / (n - 1)
    solvers = ["auto", "covariance_eigh", "arpack"] if fit.exact else ["auto"]
    models = [ep.PCA(k), *(PCA(k, svd_solver=solver, random_state=0) for solver in solvers)]
    error, *errors = (relative_error(model.fit(X).explained_variance_, right) for model in models)
    ours, *times = seconds(*(partial(model.fit, X) for model in models), rounds=7)
    work = f"Fit {n:,} x {p:,}, {f'k = {k}' if k else 'all'}"
    yield Row(work, "scikit-learn default", ours, times[0], fit.default, error, errors[0])
    if fit.exact:
        best = min(range(1, len(solvers)), key=times.__getitem__)
        peer = f"scikit-learn {solvers[best]}"
        yield Row(work, peer, ours, times[best], fit.exact, error, errors[best])
    if fit.r and has_r("RSpectra"):
        theirs, values = run_r("svds", X, k)
        yield Row(work, "R RSpectra", ours, theirs, fit.r, error, relative_error(values, right))
