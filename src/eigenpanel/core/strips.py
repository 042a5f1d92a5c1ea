"""Passes over standardized data, one strip at a time."""

from functools import reduce

import numpy as np
from scipy.linalg.blas import dsymv, dsyr2

from eigenpanel.core.arrays import Array
from eigenpanel.core.products import (
    add_product,
    pass_cost,
    product,
    product_blocks,
    product_parts,
    require_product_memory,
)
from eigenpanel.core.scaling import Standardized
from eigenpanel.core.threads import blocks, in_parts, on_own_threads


def gram_matrix(Z: Standardized, *, center: bool) -> Array:
    """ZZ' of wide data."""
    require_product_memory(Z.order, Z.X.shape, copies=3)
    first = Z.strip(slice(8), centred=False)
    copied = not (isinstance(Z.X, np.ndarray) and np.may_share_memory(Z.X, first))

    def of_part(part: range) -> Array:
        total = None
        for columns in product_blocks(part, Z.order, copied=copied):
            total = add_product(total, Z.strip(columns, centred=False))
        assert total is not None
        return total

    G = reduce(np.ndarray.__iadd__, product_parts(of_part, Z.length, Z.order))
    if not center:
        return G
    # Centring is the projection P = I - s s', with s the mean's direction.
    # P G P = G - s t' - t s' for t = G s - (s'G s / 2) s, which is cheaper than centring strips.
    s = _mean_direction(Z)
    t = dsymv(1.0, G, s, lower=1)
    return dsyr2(-1.0, s, t - (s * t).sum() / 2 * s, lower=1, a=G, overwrite_a=1)


def _mean_direction(Z: Standardized) -> Array:
    """The unit vector of length n along which a column's mean lies."""
    s = np.ones(Z.order) if Z.roots is None else Z.roots
    return s / np.sqrt((s * s).sum())


def combine_rows(Z: Standardized, weights: Array, out: Array, *, center: bool) -> None:
    """Write weights Z into `out`, for wide data and weights of shape (k, n)."""
    if center:  # weights (P Z) = (weights P) Z
        s = _mean_direction(Z)
        weights = weights - np.outer(np.einsum("ij,j->i", weights, s), s)

    def of_part(part: range) -> None:
        for columns in blocks(part, Z.order, min(max(64, len(weights)), 512)):
            out[:, columns] = product(weights, Z.strip(columns, centred=False).T)

    if on_own_threads():
        in_parts(of_part, Z.length, pass_cost(Z.length, Z.order, 2 * len(weights)))
    else:
        of_part(range(Z.length))


def product_times(Z: Standardized, V: Array) -> Array:
    """The smaller of Z'Z and ZZ' times V, without forming it.

    The mean's offset is a term a b' of rank one, which comes off each strip after multiplying.
    """
    a, b = np.ones(Z.X.shape[0]) if Z.roots is None else Z.roots, Z.scaling.offset * Z.scaling.gain
    a, b = (b, a) if Z.wide else (a, b)
    found, along = np.zeros(V.shape, order="F"), np.einsum("i,ij->j", b, V)
    for rows in blocks(range(Z.length), Z.order, 256):
        B = Z.strip(rows, centred=False)
        B = B if B.flags.forc else B.copy("K")  # or BLAS would copy it for each product
        T = product(B, V) - np.outer(a[rows], along)
        found += product(B.T, T)
        found -= np.outer(b, np.einsum("i,ij->j", a[rows], T))
    return found


def residual_squares(Z: Standardized, Q: Array) -> float:
    """The sum of squares of Z outside the span of the orthonormal columns Q, shape (order, k)."""

    def of_part(part: range) -> float:
        total = 0.0
        for rows in blocks(part, Z.order, 64):
            B = Z.strip(rows)
            B -= (B @ Q) @ Q.T
            total += float(np.einsum("ij,ij->", B, B))
        return total

    return sum(in_parts(of_part, Z.length, pass_cost(Z.length, Z.order, 4 * Q.shape[1])))
