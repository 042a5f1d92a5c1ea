"""The largest eigenpairs of many tridiagonal matrices at once.

LAPACK walks down one matrix at a time, and waits for each division. Here every array operation
takes one row of all the matrices, which therefore lie along the last axis. Bisection on Sturm
counts locates the eigenvalues, and Rayleigh quotient iteration finishes them.
"""

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags, Floats
from eigenpanel.core.tridiagonal import tridiagonal_pairs

FEWEST_MATRICES = 24  # fewer do not repay the calls
_SPAN = 1e-6  # of the largest eigenvalue: smaller values, and smaller gaps, are left to LAPACK
_BISECTIONS = 16
_RESIDUAL = 1e-12


def many_tridiagonal_pairs(diagonal: Array, beside: Array, count: int) -> tuple[Array, Array]:
    """Of b semidefinite matrices of size about one, given as (n, b) and (n - 1, b).

    Returns the values (b, count), descending, and vectors (b, count, n). Both are zero where even
    LAPACK fails.

    >>> values, _ = many_tridiagonal_pairs(np.full((3, 40), 2.0), np.tile([[0.6], [0.8]], 40), 2)
    >>> values[-1].round(12)
    array([3., 2.])
    """
    n, b = diagonal.shape
    if b >= FEWEST_MATRICES and n > 1:
        with np.errstate(all="ignore"):  # a zero pivot gives NaN, which fails the check
            values, vectors, good = _pairs(diagonal, beside, count)
    else:
        values, vectors, good = np.empty((b, count)), np.empty((b, count, n)), np.zeros(b, bool)
    for i in np.flatnonzero(~good):
        pairs = tridiagonal_pairs(diagonal[:, i], beside[:, i], 0, count)
        values[i], vectors[i].T[:] = pairs or (0, 0)
    return values, vectors


def _pairs(diagonal: Array, beside: Array, count: int) -> tuple[Array, Array, Flags]:
    n, b = diagonal.shape
    top = np.tile(diagonal.max(axis=0) + 2 * np.abs(beside).max(axis=0), count)  # Gershgorin
    rank, margin = np.arange(count, dtype=np.int16).repeat(b), _SPAN * top

    # Locating needs only single precision. Each step halves the logarithm of the range.
    rough = _Sweeps(diagonal.astype(np.float32), beside.astype(np.float32), count)
    shift, ratio = (top * _SPAN**0.5).astype(np.float32), _SPAN**-0.5
    for _ in range(_BISECTIONS):
        ratio **= 0.5
        shift *= (rough.above(shift) > rank) * np.float32(ratio - 1 / ratio) + 1 / ratio

    exact, values = _Sweeps(diagonal, beside, count), shift.astype(np.float64)
    x = np.cos(1 + np.arange(n) ** 2.0).repeat(count * b).reshape(n, -1)
    for solves in 2, 1, 1:
        values = exact.improved(x, values + 2 * EPS * top, solves)  # which avoids a zero pivot
        if solves == 1:
            good = exact.squared_residuals(x, values) <= (_RESIDUAL * values + 8 * EPS * top) ** 2
            if np.count_nonzero(~good) <= b // 50:
                break
    # Distinct values, with none missing above each, are the largest ones in order.
    good &= exact.above(values - margin) == rank + 1
    good[b:] &= values[:-b] - values[b:] > margin[b:]
    return values.reshape(count, b).T, x.reshape(n, count, b).T, good.reshape(count, b).all(axis=0)


class _Sweeps:
    """Each row holds count x b entries: one for each wanted eigenvalue of each matrix."""

    def __init__(self, diagonal: Floats, beside: Floats, count: int) -> None:
        self.d, self.e = np.tile(diagonal, count), np.tile(beside, count)
        self.pivots, self.spare = np.empty_like(self.d), np.empty_like(self.d)
        self.steps = list(zip(self.e**2, self.pivots, self.pivots[1:], strict=False))

    def _factor(self, shift: Floats) -> None:
        """The pivots D of T - shift = L D L'."""
        np.subtract(self.d, shift, self.pivots)
        quotient = self.spare[0]
        for square, before, pivot in self.steps:
            pivot -= np.divide(square, before, quotient)

    def above(self, shift: Floats) -> Floats:
        """As many eigenvalues lie above the shift as pivots are positive (Sylvester's law)."""
        self._factor(shift)
        return np.add.reduce(
            (self.pivots > 0).view(np.uint8), dtype=np.min_scalar_type(len(self.d))
        )

    def improved(self, x: Array, shift: Array, solves: int) -> Array:
        """Replace x by the unit vector along (T - shift)^-solves x. Returns its quotient x'T x."""
        self._factor(shift)
        L, part = np.divide(self.e, self.pivots[:-1], self.spare[:-1]), self.spare[-1]
        steps = list(zip(L, x, x[1:], strict=False))
        for _ in range(solves):
            for multiplier, upper, lower in steps:
                lower -= np.multiply(multiplier, upper, part)
            x /= self.pivots
            energy = np.einsum("ij,ij,ij->j", x, x, self.pivots)  # y'L D L'y, for the y to come
            for multiplier, upper, lower in reversed(steps):
                upper -= np.multiply(multiplier, lower, part)
        squares = np.einsum("ij,ij->j", x, x)
        x *= 1 / np.sqrt(squares)
        return shift + energy / squares

    def squared_residuals(self, x: Array, values: Array) -> Array:
        r = np.subtract(self.d, values, self.pivots)
        r *= x
        r[1:] += np.multiply(self.e, x[:-1], self.spare[1:])
        r[:-1] += np.multiply(self.e, x[1:], self.spare[1:])
        return np.einsum("ij,ij->j", r, r)
