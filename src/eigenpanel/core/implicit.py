"""Lanczos straight on large or sparse data, when that is cheaper than forming Z'Z or ZZ'."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import ddot, dgemv

from eigenpanel.core.arrays import Array, Matrix, Positions, is_blas_ready
from eigenpanel.core.lanczos import Operator, expected_steps, lanczos
from eigenpanel.core.memory import require_memory
from eigenpanel.core.products import times
from eigenpanel.core.scaling import Standardized
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.spectrum import Leading
from eigenpanel.core.threads import LARGE, own_threads

# A step reads the data twice at the speed of memory. Forming the product of order m, at the
# speed of arithmetic, takes as long as about m / 32 steps.
_ORDER_PER_STEP = 32
_TRIAL_STRIPS = 128
_CACHED_CELLS = 4_000_000  # below order `LARGE` a step has one thread, and needs the cache to pay


def may_pay(X: Matrix, count: int) -> bool:
    """Whether X is large enough, and can be multiplied as it is."""
    order = min(X.shape)
    if isinstance(X, Sparse):
        return order >= max(LARGE // 2, 10 * count)
    quick = order >= LARGE or order * max(X.shape) <= _CACHED_CELLS
    return is_blas_ready(X) and quick and 2 * count + 20 <= order // _ORDER_PER_STEP


@dataclass(frozen=True, eq=False)
class Products:
    """Z v and Z'u. The offset of the mean comes off after multiplying, and the origin before."""

    Z: Standardized

    @cached_property
    def _matrices(self) -> tuple[Any, Any]:
        if isinstance(X := self.Z.X, Sparse):
            shifted = X.shifted(self.Z.scaling.origin)
            return shifted, shifted.T
        origin = self.Z.scaling.origin  # centring only after multiplying would lose digits
        dense = X[:] - origin if origin.any() else X[:]
        return dense, dense.T

    @cached_property
    def _factors(self) -> tuple[Array, Array | float]:
        return self.Z.scaling.gain, 1.0 if self.Z.roots is None else self.Z.roots

    def forward(self, v: Array) -> Array:
        gain, roots = self._factors
        v = gain * v
        return roots * (self._times(0, v) - ddot(self.Z.scaling.offset, v))

    def backward(self, u: Array) -> Array:
        gain, roots = self._factors
        u = roots * u
        return gain * (self._times(1, u) - u.sum() * self.Z.scaling.offset)

    def _times(self, side: int, v: Array) -> Array:
        A = self._matrices[side]
        return times(A, v) if isinstance(A, np.ndarray) else A @ v


def implicit_eigenpairs(Z: Standardized, count: int) -> Leading | None:
    """Of the smaller of Z'Z and ZZ', or None if it had better be formed."""
    products, trace = Products(Z), float(Z.scaling.sum_squares.sum())
    first, second = (products.forward, products.backward)[:: -1 if Z.wide else 1]

    def apply(v: Array) -> Array:
        return second(first(v)) / trace

    if isinstance(Z.X, Sparse):
        pairs = patient_lanczos(apply, Z.order, count)
    else:
        budget = Z.order // _ORDER_PER_STEP
        if Z.scaling.origin.any() and Z.X.shape[0] > 2 * Z.X.shape[1]:  # too tall to copy
            return None
        if not (budget >= 2 * expected_steps(count) or _stands_clear(Z, count)):
            return None
        pairs = lanczos(apply, Z.order, count, 2 * budget)
    return pairs and Leading(pairs[0] * trace, pairs[1], _sampled_norm_beyond(Z, pairs[1]))


def patient_lanczos(apply: Operator, order: int, count: int) -> tuple[Array, Array] | None:
    """For a matrix too large to form. If ties defeat one run, the pairs are found one at a time."""
    steps = min(order, 5 * expected_steps(count) + 300)
    require_memory(order * steps, f"Finding {count:,} components", "Ask for fewer.")
    if pairs := lanczos(apply, order, count, steps):
        return pairs
    values, vectors = np.zeros(count), np.zeros((order, count), order="F")
    for i in range(count):
        # Shuffling gives each run its own start vector, which finds another copy of a tie.
        back = np.argsort(shuffle := np.random.default_rng(i).permutation(order))

        def others(v: Array, shuffle: Positions = shuffle, back: Positions = back) -> Array:
            return _outside(vectors, apply(_outside(vectors, v[shuffle])))[back]

        if (pair := lanczos(others, order, 1, steps)) is None:
            return None
        values[i], vectors[:, i] = pair[0][0], pair[1][shuffle, 0]
    return np.minimum.accumulate(values), vectors


def _outside(Q: Array, v: Array) -> Array:
    return dgemv(-1.0, Q, dgemv(1.0, Q, v, trans=1), 1.0, v)


def _sampled_norm_beyond(Z: Standardized, Q: Array) -> float:
    """An estimate of the norm of the eigenvalues outside the span of Q, from a thin sample.

    Its square is the sum of (r_i'r_j)^2 over all pairs of residual strips r_i and r_j.
    """
    total = float(Z.scaling.sum_squares.sum())
    with own_threads():
        R = _thin_sample(Z) / np.sqrt(total)
        R -= (R @ Q) @ Q.T
        squares = (R @ R.T) ** 2
    each, own = Z.length / len(R), squares.trace()
    return total * float(np.sqrt(each * own + each**2 * (squares.sum() - own)))


def _thin_sample(Z: Standardized) -> Array:
    return Z.strip(slice(None, None, max(1, Z.length // _TRIAL_STRIPS)))


def _stands_clear(Z: Standardized, count: int) -> bool:
    """Whether a thin sample shows a gap after `count` eigenvalues, which means few steps."""
    if count + 8 >= _TRIAL_STRIPS // 2:
        return False
    B = _thin_sample(Z)
    with own_threads():
        values = np.linalg.eigvalsh(B @ B.T)[::-1]
    return bool(values[count - 1] > 1.5 * values[count + 7])
