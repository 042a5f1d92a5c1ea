"""Simulated tables and options drawn at random, and each public route checked against an SVD."""

from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace

import dask.array as da
import numpy as np
from numpy.testing import assert_allclose
from oracles import Draws, assert_exact, standardized, svd_pca
from scipy import sparse

import eigenpanel as ep


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    k: int | None
    options: dict  # center and scale
    half_life: float | None
    generator: np.random.Generator

    @property
    def weights(self):
        return None if (self.counts == 1).all() else self.counts

    @cached_property
    def spectrum(self):
        ages = np.arange(len(self.X))[::-1].repeat(self.counts)
        ages -= ages.min()
        decay = self.half_life and 0.5 ** (ages / self.half_life)
        return svd_pca(self.X.repeat(self.counts, axis=0), decay=decay, **self.options)

    def pca(self):
        return ep.PCA(self.k, half_life=self.half_life, **self.options)

    def chunks(self):
        """Of any lengths, empty ones included."""
        n, count = len(self.X), self.generator.choice([1, 4, min(len(self.X), 25)])
        cuts = np.sort(self.generator.integers(0, n, count))
        return list(zip(*(np.split(x, cuts) for x in (self.X, self.y, self.counts)), strict=True))

    def lazy(self):
        n, p = self.X.shape
        rows, columns = (int(self.generator.integers(m // 3, m)) + 1 for m in (n, p))
        return da.from_array(self.X, (rows, columns))

    def fits(self, make):
        """The name of each route that takes the whole table, and its fit."""
        yield "memory", make().fit(self.X, self.y, self.weights)
        yield "stream", make().fit_chunks(self.chunks())
        yield "Dask", make().fit(self.lazy(), self.y, self.weights)
        yield "sparse", make().fit(sparse.csr_array(self.X), self.y, self.weights)


def draw(seed):
    draws = Draws(seed)
    pick, generator = draws.generator.choice, draws.generator
    n, p = (int(np.exp(generator.uniform(np.log(low), np.log(500)))) for low in (3, 1))
    if seed % 200 == 100:  # large enough for Lanczos on a sparse matrix
        n, p = n + 500, p + 500
    rank = min(n - 1, p) if pick([True, False]) else int(generator.integers(1, min(n - 1, p) + 1))
    values = np.geomspace(1, pick([1, 1e-1, 1e-2, 3e-3, 1e-4, 1e-8]), rank)
    if seed % 3 == 0:  # a few levels, each tied, or a spectrum as steep as 1e12
        levels = np.geomspace(1, pick([1e-1, 1e-3, 2e-6, 1e-12]), pick([2, 4, rank]))
        values = levels[np.arange(rank) * len(levels) // rank]
    X = draws.with_singular_values(n, p, values) * np.geomspace(1, pick([1, 1, 1e-4]), p)
    X = (X + pick([0, 1, 3, 1e3, 1e6]) * X.std(axis=0)) * pick([1, 1, 1e-12, 1e12])
    options = {"center": bool(pick([1, 1, 0])), "scale": bool(pick([1, 0]))}
    if pick([1, 0, 0]) and abs(X.mean()) < 1e4 * X.std(axis=0).min():
        X = X.astype(np.float32)
    X = np.array(X, order=pick(["C", "F"]))
    X.flags.writeable = False
    counts = np.r_[1, 1, generator.integers(0, 4, n - 2)] if pick([1, 0]) else np.ones(n, int)
    k = int(generator.integers(1, min(np.count_nonzero(counts), p) + 1)) if pick([1, 0]) else None
    k = min(k, 1 + seed % 7) if k and seed % 10 in (0, 1, 3) else k
    half_life = n * pick([0.1, 1]) if seed % 5 == 3 and n > 10 else None
    y = standardized(X, scale=True)[0] @ draws.N(p) / p**0.5 + pick([1e-3, 1]) * draws.N(n)
    y = (y + pick([0, 1e4])) * pick([1, 1e-9, 1e9])
    return Case(X, y, counts, k, options, half_life, generator)


def _each(fits, check):
    for route, model in fits:
        try:
            check(model)
        except AssertionError as error:
            error.add_note(f"Route: {route}")
            raise


def check_components(case):
    X, used = case.X, case.counts > 0

    def check(pca):
        assert_exact(pca, X, case.spectrum)
        if case.k is None:
            tolerance = (1e-5 if X.dtype == np.float32 else 1e-8) * np.abs(X).max()
            assert_allclose(pca.reconstruct(X)[used], X[used], rtol=0, atol=tolerance)

    _each(case.fits(case.pca), check)


def check_mostly_zeros(case):
    kept = case.generator.random(case.X.shape) < 0.1
    kept[0] = kept[1, 1:] = True
    kept[1, 0] = False  # so that some column varies
    case = replace(case, X=case.X * kept)
    pca = case.pca().fit(sparse.csc_array(case.X), None, case.weights)
    assert_exact(pca, case.X, case.spectrum)


def check_products(case):
    """They take a few components, and refuse any below 1e-5 of the first."""
    case = replace(case, k=min(case.k or 1, 3), half_life=None)
    values = case.spectrum[0]
    if case.X.shape[1] >= 60 and values[case.k - 1] > 2e-5 * values[0]:
        lazy = da.from_array(case.X, (len(case.X) // 2 + 1, -1))
        assert_exact(case.pca().fit(lazy, None, case.weights), case.X, case.spectrum)


def _regression(X, y, counts, *, center, scale):
    """For each count from one, whether the data determine its slopes.

    Also a check of the slopes for a count, and the errors that they all make on other rows.
    """
    floor = 1e-5 if X.dtype == np.float32 else 1e-11
    X, y = X.repeat(counts, axis=0).astype(np.float64), y.repeat(counts)
    Z, _, units = standardized(X, center=center, scale=scale)
    U, sigma, Vt = np.linalg.svd(Z, full_matrices=False)
    values = np.append(sigma**2, 0)
    real = values[:-1] > floor * values[0]
    target = standardized(y[:, None], center=center)[0][:, 0]
    slopes = np.cumsum((U.T @ target / np.where(real, sigma, np.inf))[:, None] * Vt, axis=0)

    def check(found, k):
        # Rounding turns each u_i a little, the SVD's too, towards the part of y that is not fitted.
        leak = 1e-10 * np.linalg.norm(target) / sigma[k - 1]
        tolerance = 1e-7 * np.linalg.norm(slopes[k - 1]) + leak
        assert_allclose(found * units, slopes[k - 1], rtol=0, atol=tolerance)

    def errors(X_new, y_new):
        def deviations(new, old):
            return (new - old[0]) - (old - old[0]).mean(axis=0) if center else new

        return deviations(y_new, y)[:, None] - deviations(X_new, X) / units @ slopes.T

    return real & (values[1:] < 0.99 * values[:-1]), check, errors


def check_regressions(case):
    determined, check, _ = _regression(case.X, case.y, case.counts, **case.options)
    if determined.any():
        k = int(case.generator.choice(np.flatnonzero(determined))) + 1
        fits = case.fits(lambda: ep.PCR(k, **case.options))
        _each(fits, lambda pcr: check(pcr.coef_, k))


def check_folds(case):
    X, y, counts = case.X, case.y, case.counts
    if (rows := np.count_nonzero(counts)) < 12:
        return
    loo = len(X) < 40 and case.generator.random() < 0.5
    cv, most = len(X) if loo else int(case.generator.integers(2, 6)), min(X.shape[1], rows // 4)
    squares, determined = np.zeros(most), np.ones(most, bool)
    for test in np.array_split(np.arange(len(X)), cv):
        train = np.where(np.isin(np.arange(len(X)), test), 0, counts)
        if np.count_nonzero(train) <= most:
            return
        known, _, errors = _regression(X, y, train, **case.options)
        squares += counts[test] @ errors(X[test], y[test])[:, :most] ** 2
        determined &= known[:most]

    def check(pcr):
        assert_allclose(pcr.cv_mse_[1:][determined], squares[determined] / counts.sum(), rtol=1e-6)

    def make(cv=cv):
        return ep.PCR(cv=cv, max_components=most, **case.options)

    _each([("leave-one-out", make("loo").fit(X, y, counts))] if loo else case.fits(make), check)


def check_windows(case):
    """Windows always centre, take no weights, and work in float64."""
    (n, p), X, y, generator = case.X.shape, case.X.astype(np.float64), case.y, case.generator
    first = int(generator.integers(max(3, n - 60), n + 1))
    window, scale = generator.choice([first, first, None]), case.options["scale"]
    k = min(case.k or p, p, first - 1)
    step = int(generator.choice([1, 1, 7])) if min(first, p) * k < 500 else 20
    options = {"window": window, "min_periods": first, "step": step, "scale": scale}
    roll = ep.rolling_pca(case.X, k, half_life=case.half_life, **options)
    fit = ep.rolling_pcr(case.X, y, k, **options)
    for i in {len(roll.index) - 1, generator.integers(len(roll.index))}:
        rows = np.arange(roll.index[i] + 1)[-(window or n) :]
        decay = case.half_life and 0.5 ** ((rows[-1] - rows) / case.half_life)
        pca = SimpleNamespace(
            n_components_=k,
            explained_variance_=roll.explained_variance[i],
            explained_variance_ratio_=roll.explained_variance_ratio[i],
            components_=roll.components[i],
        )
        assert_exact(pca, X[rows], scale=scale, decay=decay)
        determined, check, _ = _regression(X[rows], y[rows], 1, center=True, scale=scale)
        if determined[k - 1]:
            check(fit.coef[i], k)
