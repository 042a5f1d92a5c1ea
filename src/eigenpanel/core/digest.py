"""All that a fit needs of some rows, in a form that merges: their weights, mean and a root.

A stream cannot be read twice, so it cannot find out later that its scatter has lost digits. It
holds a root R of the scatter R'R instead. A chunk's root comes from its scatter where that is
exact, which is fast, and otherwise from QR.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dtpqrt

from eigenpanel.core.arrays import Array, Matrix
from eigenpanel.core.memory import require_memory
from eigenpanel.core.moments import Moments, moments_of
from eigenpanel.core.products import add_product
from eigenpanel.core.root import root_by_cholesky, root_by_qr
from eigenpanel.core.scaling import Scaling, Standardized
from eigenpanel.core.threads import threads_for
from eigenpanel.core.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Digest:
    n_rows: int
    totals: Array  # the sums of w and of w times its decay, of the counts, and the rows with any
    origin: Array  # (P,); the mean is origin + offset, and zero if the rows are not centred
    offset: Array
    root: Array  # (at most P, P); upper triangular once it is square

    @property
    def weights(self) -> RowWeights:
        return weights_of(self.totals)

    def moments(self, *, diagonal: bool) -> Moments:
        R = self.root
        scatter = np.einsum("ij,ij->j", R, R) if diagonal else add_product(None, R)
        return Moments(float(self.totals[0]), self.origin, self.offset, scatter)

    def decayed(self, factor: float) -> "Digest":
        totals = self.totals * [factor, factor**2, 1, 1]
        return replace(self, totals=totals, root=self.root * factor**0.5)


def totals_of(weights: RowWeights) -> Array:
    squares = weights.total and weights.total * (weights.total / weights.effective_size)
    counts = weights.rows if weights.counts is None else weights.counts.sum()
    return np.array([weights.total, squares, counts, weights.distinct_rows], np.float64)


def weights_of(totals: Array) -> RowWeights:
    total, squares, counts, distinct = totals.tolist()
    size = total / (squares / total) if squares else total
    return RowWeights(None, total, size, round(max(counts, distinct)), round(distinct))


def digest_of(X: Matrix, weights: RowWeights, *, center: bool) -> Digest:
    """Raises `NotFiniteError` on NaN, infinity or overflow.

    >>> from eigenpanel.core.weights import row_weights
    >>> rows = np.array([[0.0], [2.0], [4.0], [6.0]])
    >>> low, high = (digest_of(X, row_weights(2), center=True) for X in (rows[:2], rows[2:]))
    >>> merge_digests(low, high).moments(diagonal=True).scatter.round(9)
    array([20.])
    """
    n, p = X.shape
    require_memory(4 * min(n, p) * p, f"A summary of {p:,} columns", "Use fewer columns.")
    with threads_for(max(n, p), min(n, p), full=False):
        moments = moments_of(X, weights.values, diagonal=n < 2 * p)
        moments = moments if center else moments.about_zero()
        # The origin may be one of the rows, which must not be kept.
        origin, root = moments.mean, None
        offset = (moments.origin - origin) + moments.offset
        if moments.scatter.ndim == 2:
            root = root_by_cholesky(moments.scatter, p)
        if root is None:
            Z = Standardized(
                X, Scaling(origin, offset, np.ones(p), np.ones(p)), weights.roots, False
            )
            root = root_by_qr(Z) if n >= p else Z.strip(slice(None))
    return Digest(n, totals_of(weights), origin, offset, root)


def merge_digests(a: Digest, b: Digest) -> Digest:
    """Chan's formula, with the term between the two means as one more row of the root."""
    n_rows, totals, (wa, wb) = a.n_rows + b.n_rows, a.totals + b.totals, (a.totals[0], b.totals[0])
    if not (wa and wb):
        return replace(a if wa else b, n_rows=n_rows, totals=totals)
    shift = (b.origin - a.origin) + (b.offset - a.offset)
    # The origin follows the mean, so that the offset stays small and keeps its digits.
    heavy, step = (a, shift * (wb / totals[0])) if wa >= wb else (b, shift * (-wa / totals[0]))
    origin = heavy.origin + (heavy.offset + step)
    offset = ((heavy.origin - origin) + heavy.offset) + step
    between = shift * np.sqrt(wa * (wb / totals[0]))
    below = b.root[:0] if b.n_rows == 1 and b.origin.any() else b.root  # a lone row is its mean
    return Digest(n_rows, totals, origin, offset, _pooled(a.root, between, below))


def _pooled(R: Array, row: Array, other: Array) -> Array:
    """The root of two roots and one more row."""
    p, rows = R.shape[1], np.vstack([row, other])
    triangular = p if len(other) == p else 0  # of the last rows, whose zeros LAPACK then skips
    require_memory(
        3 * min(len(R) + len(rows), p) * p, f"A summary of {p:,} columns", "Use fewer columns."
    )
    if len(R) + len(rows) < p:
        return np.vstack([R, rows])
    if len(R) < p:
        R, rows = np.zeros((p, p)), np.vstack([R, rows])
    with threads_for(max(len(rows), p), p, full=False):
        return dtpqrt(triangular, min(p, 16 if p < 500 else 32), R, rows)[0]
