"""Simulated data, and slow but plain ways to get the right answer."""

import mpmath
import numpy as np
from numpy.testing import assert_allclose


class Draws:
    """Seeded standard normals `N`, and `F`: k factors plus noise of deviation s."""

    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)
        self.N = self.generator.standard_normal

    def F(self, n, p, k, s):
        return self.N((n, k)) @ self.N((k, p)) + s * self.N((n, p))

    def with_singular_values(self, n, p, values):
        """Centred data with exactly these singular values."""
        left = self.N((n, len(values)))
        U = np.linalg.qr(left - left.mean(axis=0))[0]
        return (U * values) @ np.linalg.qr(self.N((p, len(values))))[0].T


def standardized(X, *, center=True, scale=False, decay=None):
    """Z, each row times the root of its `decay`; a variance's divisor; and the columns' units."""
    Z = np.array(X, np.float64)
    w = np.ones(len(Z)) if decay is None else decay
    divisor = w.sum() - w @ w / w.sum()
    for _ in range(2 * center):  # the first mean is rounded at the size of the offset
        Z -= np.average(Z, axis=0, weights=w)
    units = np.ones(Z.shape[1])
    if scale:
        units = np.sqrt(w @ Z**2 / (divisor if center else w.sum()))
        units[units == 0] = 1
    return Z / units * np.sqrt(w)[:, None], divisor, units


def svd_pca(X, **options):
    """Eigenvalues and sign-fixed components from a float64 SVD."""
    Z, divisor, _ = standardized(X, **options)
    _, sigma, Vt = np.linalg.svd(Z, full_matrices=False)
    signs = np.sign(Vt[np.arange(len(Vt)), np.abs(Vt).argmax(axis=1)])
    return sigma**2 / divisor, Vt * signs[:, None]


def assert_exact(pca, X, right=None, **options):
    """The promise: eigenvalues to 1e-8 above 1e-12 of the largest (1e-4 and 1e-6 in float32)."""
    values, vectors = right or svd_pca(X, **options)
    single = np.asarray(X).dtype == np.float32
    tolerance, floor = (1e-4, 1e-6) if single else (1e-8, 1e-12)
    k = min(pca.n_components_, len(values))
    promised = values[:k] > floor * values[0]
    found = pca.explained_variance_[:k]
    assert_allclose(found[promised], values[:k][promised], rtol=tolerance)
    assert (found[~promised] <= 2 * floor * values[0]).all()
    assert_allclose(pca.explained_variance_ratio_[:k], values[:k] / values.sum(), atol=tolerance)
    V = pca.components_.astype(np.float64)
    assert_allclose(V @ V.T, np.eye(len(V)), atol=1e-6 if single else 1e-9)
    # A direction is determined only up to those whose eigenvalues are nearly its own.
    near = np.abs(values[:k, None] - values) <= 1e-2 * values[:k, None]
    within = (V[:k] @ vectors.T * near) @ vectors
    assert_allclose(V[:k][promised], within[promised], atol=1e-6 if single else 1e-7)


def svd_pcr(X, y, k, *, scale=False):
    """Intercept and slopes, by least squares on the first k scores."""
    X = np.asarray(X, np.float64)
    deviations = X.std(axis=0, ddof=1) if scale else np.ones(X.shape[1])
    V = svd_pca(X, scale=scale)[1][:k].T
    scores = (X - X.mean(axis=0)) / deviations @ V
    slopes = V @ np.linalg.lstsq(scores, y - y.mean(), rcond=0)[0] / deviations
    return y.mean() - X.mean(axis=0) @ slopes, slopes


def exact_least_squares(X, y):
    """Intercept, then slopes, from the normal equations in 120 digits."""
    with mpmath.workdps(120):
        A = mpmath.matrix(np.c_[np.ones(len(X)), X].tolist())
        solution = mpmath.lu_solve(A.T * A, A.T * mpmath.matrix(list(y)))
        return np.array([float(value) for value in solution])


def with_gaps(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(np.shape(X)) < share, np.nan, X)


def stock_watson(X, k, *, scale, center=True, steps=400):
    """Fill with means; then standardise, fit at rank k and refill, over and over."""
    gaps = np.isnan(X)
    filled = np.where(gaps, np.nanmean(X, axis=0), X)
    for _ in range(steps):
        mean = filled.mean(axis=0) * center
        deviation = np.sqrt(((filled - mean) ** 2).mean(axis=0)) if scale else 1
        Z = (filled - mean) / deviation
        V = np.linalg.eigh(Z.T @ Z)[1][:, -k:]
        filled = np.where(gaps, Z @ V @ V.T * deviation + mean, X)
    return filled


def conditional_mean(row, mean, covariance):
    """The row with its gaps filled, and the covariance of what was filled."""
    m = np.isnan(row)
    slopes = np.linalg.solve(covariance[np.ix_(~m, ~m)], covariance[np.ix_(~m, m)]).T
    filled, unseen = row.copy(), np.zeros_like(covariance)
    filled[m] = mean[m] + slopes @ (row - mean)[~m]
    unseen[np.ix_(m, m)] = covariance[np.ix_(m, m)] - slopes @ covariance[np.ix_(~m, m)]
    return filled, unseen


def gaussian_em(X, steps=60):
    """The maximum-likelihood mean and covariance, row by row."""
    mean, covariance = np.nanmean(X, axis=0), np.diag(np.nanvar(X, axis=0))
    for _ in range(steps):
        rows, unseen = zip(*(conditional_mean(row, mean, covariance) for row in X), strict=True)
        mean, covariance = np.mean(rows, axis=0), np.cov(rows, rowvar=False, ddof=0)
        covariance += np.mean(unseen, axis=0)
    return mean, covariance
