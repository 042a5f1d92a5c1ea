"""The largest eigenpairs of many tridiagonal matrices at once.

LAPACK walks down one matrix at a time, and waits for each division. Here every array operation
takes one row of all the matrices, which therefore lie along the last axis. Bisection on Sturm
counts locates the eigenvalues, and Rayleigh quotient iteration finishes them.
"""

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags
from eigenpanel.core.tridiagonal import tridiagonal_pairs

FEWEST_MATRICES = 24  # fewer do not repay the calls
_SPAN = 1e-6  # of the largest eigenvalue: smaller values, and smaller gaps, are left to LAPACK
_BISECTIONS = 12
_RESIDUAL = 1e-13


def many_tridiagonal_pairs(diagonal: Array, beside: Array, count: int) -> tuple[Array, Array]:
    """Of b semidefinite matrices of size about one, given as (n, b) and (n - 1, b).

    Returns the values (b, count), descending, and vectors (b, count, n). Both are NaN where even
    LAPACK fails.

    >>> values, _ = many_tridiagonal_pairs(np.full((3, 40), 2.0), np.tile([[0.6], [0.8]], 40), 2)
    >>> values[-1].round(12)
    array([3., 2.])
    """
    n, b = diagonal.shape
    if b >= FEWEST_MATRICES and n > 1:
        with np.errstate(all="ignore"):  # a zero pivot gives NaN, which fails the check
            values, vectors, good = _Sweeps(diagonal, beside, count).pairs()
        values, vectors = values.T.copy(), vectors.transpose(2, 1, 0).copy()
    else:
        values, vectors, good = np.empty((b, count)), np.empty((b, count, n)), np.zeros(b, bool)
    for i in np.flatnonzero(~good):
        pairs = tridiagonal_pairs(diagonal[:, i], beside[:, i], 0, count)
        values[i], vectors[i].T[:] = pairs or (np.nan, np.nan)
    return values, vectors


class _Sweeps:
    """Each row holds count x b entries: one for each wanted eigenvalue of each matrix."""

    def __init__(self, diagonal: Array, beside: Array, count: int) -> None:
        self.shape = count, diagonal.shape[1]
        self.d, self.e = np.tile(diagonal, count), np.tile(beside, count)
        self.pivots, self.spare = np.empty_like(self.d), np.empty_like(self.d)
        self.steps = list(zip(self.e**2, self.pivots, self.pivots[1:], strict=False))
        self.rank = np.arange(count, dtype=np.int16).repeat(diagonal.shape[1])
        self.top = np.tile(diagonal.max(axis=0) + 2 * np.abs(beside).max(axis=0), count)

    def pairs(self) -> tuple[Array, Array, Flags]:
        shift, ratio = self.top * _SPAN**0.5, _SPAN**-0.5
        for _ in range(_BISECTIONS):
            ratio **= 0.5
            shift *= (self._above(shift) > self.rank) * (ratio - 1 / ratio) + 1 / ratio
        x = np.cos(np.arange(len(self.d)) ** 2.0).repeat(len(shift)).reshape(self.d.shape)
        for done in range(1, 6):
            shift = self._improved(x, shift)
            if done >= 3 and (small := self._has_small_residual(x, shift)).mean() > 0.995:
                break
        # Distinct values, with none missing above each, are the largest ones in order.
        values, margin = shift.reshape(self.shape), _SPAN * self.top
        good = (small & (self._above(shift - margin) == self.rank + 1)).reshape(self.shape)
        good[1:] &= values[:-1] - values[1:] > margin[: self.shape[1]]
        return values, x.reshape(-1, *self.shape), good.all(axis=0)

    def _factor(self, shift: Array) -> None:
        """The pivots D of T - shift = L D L'."""
        np.subtract(self.d, shift, self.pivots)
        quotient = self.spare[0]
        for square, before, pivot in self.steps:
            pivot -= np.divide(square, before, quotient)

    def _above(self, shift: Array) -> Array:
        """As many eigenvalues lie above the shift as pivots are positive (Sylvester's law)."""
        self._factor(shift)
        return (self.pivots > 0).view(np.int8).sum(axis=0, dtype=np.int16)

    def _improved(self, x: Array, shift: Array) -> Array:
        """Replace x by the unit vector along (T - shift)^-1 x. Returns its Rayleigh quotient."""
        shift = shift + 2 * EPS * self.top  # an exact eigenvalue would give a zero pivot
        self._factor(shift)
        before, part = x.copy(), self.spare[-1]
        L = np.divide(self.e, self.pivots[:-1], self.spare[:-1])
        steps = list(zip(L, x, x[1:], strict=False))
        for multiplier, upper, lower in steps:
            lower -= np.multiply(multiplier, upper, part)
        x /= self.pivots
        for multiplier, upper, lower in reversed(steps):
            upper -= np.multiply(multiplier, lower, part)
        squares = np.einsum("ij,ij->j", x, x)
        shift += np.einsum("ij,ij->j", before, x) / squares
        x *= 1 / np.sqrt(squares)
        return shift

    def _has_small_residual(self, x: Array, values: Array) -> Flags:
        r = np.subtract(self.d, values, self.pivots)
        r *= x
        r[1:] += np.multiply(self.e, x[:-1], self.spare[1:])
        r[:-1] += np.multiply(self.e, x[1:], self.spare[1:])
        return np.einsum("ij,ij->j", r, r) <= (_RESIDUAL * values + 8 * EPS * self.top) ** 2
