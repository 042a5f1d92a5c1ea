"""A few eigenpairs of a large product, found in float32 and then made exact in float64.

The product costs half as much in float32, and Lanczos reads half the memory. Its eigenvectors are
corrected until their residuals, taken from the data themselves in float64, are small.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import sgemm, ssymm, ssymv, ssyrk

from eigenpanel.core.arrays import Array, Floats, Matrix, column_major
from eigenpanel.core.lanczos import ROUGH, expected_steps, lanczos
from eigenpanel.core.memory import fits
from eigenpanel.core.products import product
from eigenpanel.core.scaling import Standardized
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.spectrum import Leading
from eigenpanel.core.strips import product_times
from eigenpanel.core.threads import blocks

_RESIDUAL = 1e-10  # of its eigenvalue. The value is then off by its square, over the gap.
_SPAN = 3e-5  # of the largest eigenvalue: below it, float32 may have lost one altogether
_ROUNDS = 4
_MAX_STEPS = 100


def mixed_pays(X: Matrix, count: int) -> bool:
    """The measured break-even. The corrections cost in proportion to the count."""
    order, length = sorted(X.shape)
    large = order >= 1000 + 40 * count and length * order**2 >= 1e10
    return large and not isinstance(X, Sparse) and fits(3 * order**2)  # in case float64 is needed


def mixed_eigenpairs(Z: Standardized, count: int) -> Leading | None:
    """Of the smaller of Z'Z and ZZ', or None if that is needed in float64."""
    trace = float(Z.scaling.sum_squares.sum())
    S = _rough_product(Z, trace)
    # Spare pairs keep the corrections away from the eigenvalues next to the wanted ones.
    pairs = lanczos(
        lambda v: ssymv(1.0, S, v, lower=1).astype(np.float64),
        Z.order,
        count,
        5 * expected_steps(count),
        spare=count // 2 + 2,
    )
    if pairs is None or pairs[0][count] < _SPAN * pairs[0][0]:
        return None
    V = pairs[1]
    W = product_times(Z, V) / trace
    for _ in range(_ROUNDS):
        values, turn = (x[..., ::-1] for x in eigh(product(V.T, W), product(V.T, V)))
        V, W = product(V, turn), product(W, turn)
        R = W[:, :count] - V[:, :count] * values[:count]
        excess = np.sqrt(np.einsum("ij,ij->j", R, R)) / (_RESIDUAL * values[:count])
        if not len(off := np.flatnonzero(excess > 1)):
            values, V = values[:count], V[:, :count]
            return Leading(values * trace, V, trace * _norm_without(S, values, V))
        if excess.max() * _RESIDUAL > 10 * ROUGH:  # float32 has erred too much to vouch for V
            return None
        V[:, off] += _corrections(S, V, values[off], R[:, off], 0.5 / excess[off])
        W[:, off] = product_times(Z, V[:, off]) / trace
    return None


def _rough_product(Z: Standardized, trace: float) -> Floats:
    """Over its trace, which keeps it inside the range of float32."""
    S, like = None, Z.strip(slice(2))
    for slab in blocks(range(Z.length), Z.order, 1024):
        rows = range(slab.start, slab.stop)
        B = np.empty_like(like, np.float32, shape=(len(rows), Z.order))
        for part in blocks(range(len(rows)), Z.order, 64):
            np.multiply(Z.strip(slice(rows[part].start, rows[part].stop)), trace**-0.5, out=B[part])
        A, flipped = column_major(B)
        S = ssyrk(1.0, A, float(S is not None), S, trans=not flipped, lower=1, overwrite_c=1)
    assert S is not None
    return S


def _corrections(S: Floats, V: Array, values: Array, R: Array, shares: Array) -> Array:
    """Solve (value - S) x = r outside the span of V, until each residual has fallen to its share.

    All other eigenvalues lie below these, so conjugate gradients apply.
    """
    Q, sizes = np.asfortranarray(V, np.float32), np.sqrt(np.einsum("ij,ij->j", R, R))
    found, going = np.zeros(R.shape), np.arange(len(values))
    r = np.asfortranarray(R / sizes, np.float32)
    x, p, squares = np.zeros_like(r), r.copy("F"), np.ones(len(values), np.float32)
    shifts, enough = values.astype(np.float32), np.maximum(shares, 1e-5) ** 2
    for _ in range(_MAX_STEPS):
        w = shifts[going] * p - ssymm(1.0, S, p, lower=1)
        w = sgemm(-1.0, Q, sgemm(1.0, Q, w, trans_a=1), 1.0, w, overwrite_c=1)
        step = squares / np.einsum("ij,ij->j", p, w)
        x += step * p
        r -= step * w
        squares, before = np.einsum("ij,ij->j", r, r), squares
        p = r + squares / before * p
        if not (left := squares > enough[going]).all():
            found[:, going[~left]] = x[:, ~left]
            going, squares, x, r, p = going[left], squares[left], x[:, left], r[:, left], p[:, left]
            if not len(going):
                break
    found[:, going] = x
    return found * sizes


def _norm_without(S: Floats, values: Array, V: Array) -> float:
    """Of S - V diag(values) V', which takes the place of S. Its upper triangle holds zeros."""
    S = ssyrk(-1.0, V * np.sqrt(values), 1.0, S, lower=1, overwrite_c=1)
    lower = np.einsum("ij,ij->j", S, S).sum(dtype=np.float64)
    return float(np.sqrt(2 * lower - np.square(S.diagonal(), dtype=np.float64).sum()))
