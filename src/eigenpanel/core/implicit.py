"""Lanczos straight on large data, when that is cheaper than forming Z'Z or ZZ'."""

import numpy as np
from scipy.linalg.blas import ddot

from eigenpanel.core.arrays import Array, Matrix, is_blas_ready
from eigenpanel.core.lanczos import expected_steps, lanczos
from eigenpanel.core.products import times
from eigenpanel.core.scaling import Standardized
from eigenpanel.core.threads import LARGE, own_threads

# A step reads the data twice at the speed of memory. Forming the product of order m, at the
# speed of arithmetic, takes as long as about m / 32 steps.
_ORDER_PER_STEP = 32
_TRIAL_STRIPS = 128


def may_pay(X: Matrix, count: int) -> bool:
    """Whether X is large enough, and BLAS can read it as it is."""
    order = min(X.shape)
    return is_blas_ready(X) and order >= LARGE and 2 * count + 20 <= order // _ORDER_PER_STEP


def implicit_eigenpairs(Z: Standardized, count: int) -> tuple[Array, Array] | None:
    """Leading eigenpairs of the smaller of Z'Z and ZZ', or None if it had better be formed."""
    budget = Z.order // _ORDER_PER_STEP
    far_from_zero = Z.scaling.origin.any()  # centring after multiplying would lose digits
    if far_from_zero or not (budget >= 2 * expected_steps(count) or _stands_clear(Z, count)):
        return None
    X, mean, gain = np.asarray(Z.X), Z.scaling.offset, Z.scaling.gain
    roots = 1.0 if Z.roots is None else Z.roots
    trace = float(Z.scaling.sum_squares.sum())

    def forward(v: Array) -> Array:
        v = gain * v
        return roots * (times(X, v) - ddot(mean, v))

    def backward(u: Array) -> Array:
        u = roots * u
        return gain * (times(X.T, u) - u.sum() * mean)

    first, second = (backward, forward) if Z.wide else (forward, backward)
    pairs = lanczos(lambda v: second(first(v)) / trace, Z.order, count, 2 * budget)
    return pairs and (pairs[0] * trace, pairs[1])


def sampled_norm_beyond(Z: Standardized, Q: Array) -> float:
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
    return Z.strip(slice(None, None, Z.length // _TRIAL_STRIPS))


def _stands_clear(Z: Standardized, count: int) -> bool:
    """Whether a thin sample shows a gap after `count` eigenvalues, which means few steps."""
    if count + 8 >= _TRIAL_STRIPS // 2:
        return False
    B = _thin_sample(Z)
    with own_threads():
        values = np.linalg.eigvalsh(B @ B.T)[::-1]
    return bool(values[count - 1] > 1.5 * values[count + 7])
