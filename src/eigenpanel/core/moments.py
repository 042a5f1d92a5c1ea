"""Weight, mean and centred scatter of a sample: computed in blocks, and mergeable."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.linalg.blas import dsyr

from eigenpanel.core.arrays import Array, Matrix, is_blas_ready, reusable
from eigenpanel.core.products import (
    add_product,
    column_sums,
    pass_cost,
    product_blocks,
    product_parts,
    require_product_memory,
)
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.threads import blocks, in_parts

# Centring after multiplying loses log10(sum of squares about the origin / about the mean)
# digits. A pass that loses more than this factor is repeated from a better origin.
_MAX_CANCELLATION = 16.0
_PILOT_ROWS = 16
_TINY_CELLS = 4096  # below this, repeating a pass is cheaper than choosing its origin with care


class NotFiniteError(ArithmeticError):
    """A sum came out NaN or infinite. The caller, who has the labels, says where and why."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean is kept as origin + offset: one float64 near 1e8 is only good to 1e-8."""

    weight: float
    origin: Array  # (p,), near the rows
    offset: Array  # (p,), weighted mean of x - origin
    scatter: Array  # (p, p) lower triangle of sum w (x - mean)(x - mean)', or (p,) its diagonal

    @property
    def mean(self) -> Array:
        return self.origin + self.offset

    @property
    def sum_squares(self) -> Array:
        """Of each column, about its mean."""
        return self.scatter if self.scatter.ndim == 1 else self.scatter.diagonal()

    def copy(self) -> "Moments":
        return Moments(self.weight, self.origin, self.offset, self.scatter.copy(order="F"))

    def about_zero(self) -> "Moments":
        """The moments for an uncentred fit: mean zero, and scatter sum w x x'. Consumes self."""
        zero = np.zeros_like(self.origin)
        return Moments(self.weight, zero, zero, _add_outer(self.scatter, self.weight, self.mean))


def merge_moments(a: Moments, b: Moments) -> Moments:
    """Pool two disjoint samples (Chan, Golub and LeVeque, 1979).

    >>> low, high = moments_of(np.array([[0.0], [2.0]])), moments_of(np.array([[4.0], [6.0]]))
    >>> both = merge_moments(low, high)
    >>> both.weight, both.mean, both.scatter
    (4.0, array([3.]), array([[20.]]))
    """
    if not (a.weight and b.weight):
        # Adding keeps a NaN among rows of weight zero visible.
        kept = a if a.weight else b
        return Moments(kept.weight, kept.origin, kept.offset, a.scatter + b.scatter)
    weight = a.weight + b.weight
    shift = (b.origin - a.origin) + (b.offset - a.offset)
    # S = S_a + S_b + (w_a w_b / w) shift shift'. Every term is centred, so nothing cancels.
    scatter = _add_outer(a.scatter + b.scatter, a.weight * (b.weight / weight), shift)
    return Moments(weight, a.origin, a.offset + shift * (b.weight / weight), scatter)


def moments_of(X: Matrix, weights: Array | None = None, *, diagonal: bool = False) -> Moments:
    """Moments of the rows of X in float64, without copying X.

    With `diagonal`, only each column's own sum of squares is kept, so nothing is p x p.
    """
    if not diagonal:
        require_product_memory(X.shape[1], X.shape, copies=3)
    with np.errstate(invalid="ignore", over="ignore"):
        if isinstance(X, Sparse):
            return _of_sparse(X, weights, diagonal)
        moments = _one_pass(X, weights, _nearby_origin(X, weights), diagonal)
        squares = moments.sum_squares
        about_origin = squares + moments.weight * moments.offset**2
        if not np.isfinite(about_origin.sum()):
            raise NotFiniteError
        if (about_origin > _MAX_CANCELLATION * squares).any():
            return _one_pass(X, weights, moments.mean, diagonal)
    return moments


def _of_sparse(X: Sparse, weights: Array | None, diagonal: bool) -> Moments:
    """A mostly zero column is near zero. The others are shifted, which at most doubles them."""
    total = float(X.shape[0] if weights is None else weights.sum())
    mostly_stored = X.sums(X.rows, weights, 0) > total / 2
    origin = np.where(mostly_stored, X.sums(X.rows, weights, 1) / (total or 1.0), 0)
    A = X.shifted(origin)
    offset, products = X.sums(A, weights, 1) / (total or 1.0), X.sums(A, weights, 2)
    if not np.isfinite(products.sum()):
        raise NotFiniteError
    if not diagonal:
        products = (A.T @ (A if weights is None else A.multiply(weights[:, None]))).toarray("F")
    return Moments(total, origin, offset, _add_outer(products, -total, offset))


def _nearby_origin(X: Matrix, weights: Array | None) -> Array:
    """Zero if a few rows suggest that it is near the mean, which saves a subtraction.

    Otherwise their mean, taken about a real row so that a constant column becomes exactly zero.
    """
    n, p = X.shape
    heaviest = 0 if weights is None else int(weights.argmax())
    anchor = X[heaviest : heaviest + 1][0].astype(np.float64)
    if n * p <= _TINY_CELLS:
        return anchor
    rows = slice(heaviest % (step := max(1, n // _PILOT_ROWS)), None, step)
    pilot = X[rows] - anchor
    share = np.ones(len(pilot)) if weights is None else weights[rows]
    share = share / share.sum()
    offset = np.einsum("i,ij->j", share, pilot)
    variance = np.einsum("i,ij->j", share, np.square(pilot, out=pilot)) - offset**2
    mean: Array = anchor + offset
    if np.isnan(mean).any():  # which spares most tables with gaps a whole pass
        raise NotFiniteError
    return np.zeros(p) if (mean**2 <= 4 * variance).all() else mean


def _one_pass(X: Matrix, weights: Array | None, origin: Array, diagonal: bool) -> Moments:
    n, p = X.shape
    shifted = bool(origin.any())
    copied = shifted or weights is not None or not is_blas_ready(X)

    def of_part(part: range) -> Moments:
        sums, products = np.zeros(p), None
        for rows in blocks(part, p, 16) if diagonal else product_blocks(part, p, copied=copied):
            view = X[rows]
            B = view - origin if shifted else np.asarray(view, np.float64)
            if weights is None:
                roots = np.ones(len(B))
            else:
                roots = np.sqrt(weights[rows])
                B = np.multiply(B, roots[:, None], out=reusable(B, view))
            if diagonal:
                squares = np.einsum("ij,ij->j", B, B)
                products = squares if products is None else products + squares
                sums += np.einsum("i,ij->j", roots, B)
            else:
                products = add_product(products, B)
                sums += column_sums(B, roots)
            del view, B  # before the next block is made
        assert products is not None
        weight = float(len(part) if weights is None else weights[part.start : part.stop].sum())
        offset = sums / (weight or 1.0)
        return Moments(weight, origin, offset, _add_outer(products, -weight, offset))

    parts = in_parts(of_part, n, pass_cost(n, p, 4)) if diagonal else product_parts(of_part, n, p)
    return reduce(merge_moments, parts)


def _add_outer(scatter: Array, factor: float, v: Array) -> Array:
    """scatter + factor v v', in place."""
    if scatter.ndim == 1:
        scatter += factor * v * v
        return scatter
    return dsyr(factor, v, lower=1, a=scatter, overwrite_a=1)
