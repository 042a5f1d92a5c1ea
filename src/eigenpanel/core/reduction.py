"""A few eigenpairs of each of many small symmetric matrices, through their tridiagonal forms.

S = Q T Q'. All the T are solved together, and their wanted eigenvectors are carried back.
"""

from collections.abc import Callable

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.lapack import Each, for_each
from eigenpanel.core.sturm import many_tridiagonal_pairs

ACROSS_ORDER = 20  # up to here, array operations across the matrices beat a LAPACK call for each

_Reduced = tuple[Array, Array, Callable[[Array], Array]]  # T's two diagonals, and the map by Q


def is_reducible(count: int, order: int) -> bool:
    """Whether this route beats solving the matrices one at a time."""
    return 2 < order <= 128 and count <= (order if order <= ACROSS_ORDER else order // 3)


def reduced_eigenpairs(S: Array, count: int) -> tuple[Array, Array]:
    """Shapes (b, count) and (b, count, order), zero where LAPACK fails. Consumes S."""
    trace = np.einsum("bii->b", S)
    trace[trace <= 0] = 1
    diagonal, beside, back = (_across if S.shape[1] <= ACROSS_ORDER else _one_by_one)(S, trace)
    values, vectors = many_tridiagonal_pairs(diagonal, beside, count)
    return values * trace[:, None], back(vectors)


def _across(S: Array, trace: Array) -> _Reduced:
    """Householder's reflections I - v v', with the matrices along the last axis."""
    b, n, _ = S.shape
    A = np.multiply(S.transpose(1, 2, 0), 1 / trace, order="C")
    beside, reflections = np.empty((n - 1, b)), []
    for i in range(n - 2):
        v, rest = A[i, i + 1 :], A[i + 1 :, i + 1 :]
        norm = np.copysign(np.sqrt(np.einsum("ib,ib->b", v, v)), v[0])
        beside[i] = -norm
        v[0] += norm
        half_square = norm * v[0]
        v *= (half_square > 1e-200) / np.sqrt(np.maximum(half_square, 1e-200))
        # (I - v v') A (I - v v') = A - v w' - w v', for w = A v - v (v'A v) / 2
        w = np.einsum("ijb,jb->ib", rest, v)
        w -= v * (0.5 * np.einsum("ib,ib->b", v, w))
        rest -= (outer := v[:, None] * w)
        rest -= outer.swapaxes(0, 1)
        reflections.append(v)
    beside[-1] = A[-2, -1]

    def back(vectors: Array) -> Array:
        Z = np.ascontiguousarray(vectors.T)
        for v in reversed(reflections):
            tail = Z[-len(v) :]
            tail -= np.einsum("ikb,ib->kb", tail, v) * v[:, None]
        return Z.T

    return np.einsum("iib->ib", A), beside, back


def _one_by_one(S: Array, trace: Array) -> _Reduced:
    (b, n, _), lead = S.shape, S.strides[1] // S.itemsize
    assert S.strides[2] == S.itemsize
    diagonal, beside, tau = np.zeros((3, b, n))
    outputs = Each(diagonal), Each(beside), Each(tau)
    for_each("dsytrd", b"L", n, Each(S), lead, *outputs, np.empty(8 * n), 8 * n)

    def back(vectors: Array) -> Array:
        Z, k = np.ascontiguousarray(vectors), vectors.shape[1]
        Q = Each(S), lead, Each(tau)
        for_each("dormtr", b"L", b"L", b"N", n, k, *Q, Each(Z), n, np.empty(k), k)
        return Z

    return diagonal.T.copy() / trace, beside.T[:-1].copy() / trace, back
