"""Turn components so that each series loads on few of them. Their span does not change."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.spectrum import Spectrum, sign_flips

_GAIN = 1e-5  # R's varimax stops at this relative gain. Stopping there too gives R's digits.
_MAX_STEPS = 1000
_PROMAX_POWER = 4


@dataclass(frozen=True, eq=False)
class Rotated:
    """Z is approximated by (Z weights') vectors, as it is by (Z V) V' before rotating."""

    vectors: Array  # (k, p) unit rows, no longer orthogonal
    weights: Array  # (k, p)
    squares: Array  # (k,) the sums of squares of the scores
    explained: Array  # (k,) those, plus each one's part of what correlated scores explain jointly
    correlation: Array  # (k, k) of the scores


def rotate(spectrum: Spectrum, method: str) -> Rotated:
    """Rotate the loadings V D. Components with no variance stay as they are, at the end."""
    k, r = len(spectrum.squares), spectrum.rank
    V, sigma = spectrum.vectors[:r], np.sqrt(spectrum.squares[:r])
    loadings = V.T * (sigma / sigma.max(initial=0))
    T = _varimax(loadings) if r > 1 else np.eye(r)
    if method == "promax" and r > 1:
        T = T @ _promax(loadings @ T)
    # Z = U D V' = (U T^-T) (V D T)', and the factors U T^-T have correlation (T'T)^-1.
    pattern, inverse = (T.T * sigma) @ V, np.linalg.inv(T)
    explained = ((inverse @ inverse.T) * (pattern @ pattern.T)).sum(axis=1)
    order = np.argsort(-explained, kind="stable")
    norms = np.linalg.norm(pattern[order], axis=1, keepdims=True)
    flips = sign_flips(pattern[order] / norms)[:, None]
    inverse = inverse[order] * flips
    vectors, weights, correlation = spectrum.vectors.copy(), spectrum.vectors.copy(), np.eye(k)
    vectors[:r], weights[:r] = pattern[order] * flips / norms, norms * (inverse / sigma) @ V
    correlation[:r, :r] = inverse @ inverse.T
    squares, explained = (np.pad(x, (0, k - r)) for x in (norms[:, 0] ** 2, explained[order]))
    return Rotated(vectors, weights, squares, explained, correlation)


def _varimax(loadings: Array) -> Array:
    """The orthogonal T that maximises the variance of the squared loadings (Kaiser, 1958).

    Each series is first given unit length. A step takes the rotation nearest to the gradient.
    """
    lengths = np.linalg.norm(loadings, axis=1)
    A = loadings[lengths > 1e-12] / lengths[lengths > 1e-12, None]
    T, last = np.eye(A.shape[1]), 0.0
    for _ in range(_MAX_STEPS):
        B = A @ T
        left, values, right = np.linalg.svd(A.T @ (B * (B**2 - (B**2).mean(axis=0))))
        if values.sum() <= 1e-12 * len(A):  # every rotation is as good as any other
            break
        T = left @ right
        if values.sum() < last * (1 + _GAIN):
            break
        last = values.sum()
    return T


def _promax(loadings: Array) -> Array:
    """The oblique step towards a power of varimax loadings (Hendrickson and White, 1964)."""
    target = loadings * np.abs(loadings) ** (_PROMAX_POWER - 1)
    T = np.linalg.lstsq(loadings, target / np.abs(target).max(axis=0))[0]
    return T * np.linalg.norm(np.linalg.inv(T), axis=1)  # so that the factors have variance one
