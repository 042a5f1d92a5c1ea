"""Many small regressions on one design, each without its own missing cells."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions, triangle
from eigenpanel.core.products import pass_cost
from eigenpanel.core.threads import blocks, in_parts

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Holes:
    """The gaps of a table, kept only for the rows and columns that have any."""

    rows: Positions
    columns: Positions
    mask: Array  # (len(rows), len(columns)), one in a gap

    @staticmethod
    def of(gaps: Flags) -> "Holes":
        rows, columns = (np.flatnonzero(gaps.any(axis=axis)) for axis in (1, 0))
        return Holes(rows, columns, gaps[rows].take(columns, axis=1).astype(np.float64))

    @property
    def transposed(self) -> "Holes":
        return Holes(self.columns, self.rows, self.mask.T)


@dataclass(frozen=True, eq=False)
class Regressions:
    coefficients: Array  # (n, k)
    explained: Array  # (n,) the weighted sum of squares that each explains in its observed cells
    doubtful: bool  # whether least squares alone would fill some row worse than the mean does


def masked_least_squares(
    B: Array,
    weights: Array,
    products: Array,
    holes: Holes,
    noise: Array,
    prior: Array,
    *,
    shrink_all: bool,
) -> Regressions:
    """Regress each row of a table on B (p, k), given its `products` B'Wz over its observed cells.

    `noise` is each cell's weighted noise variance, where the cells themselves have variance one.
    With A = B'WB over a row's observed cells, the noise that least squares passes on to a typical
    gap is trace(A^-1 P), where P sums noise times leverage times b b' over the gaps. Above one, as
    for a row with hardly more cells than there are factors, the row is doubtful. It is shrunk, by
    adding P and the precision `prior` to A. With `shrink_all`, so is every row with a gap.
    """
    values, vectors = np.linalg.eigh((B.T * weights) @ B)
    kept = values > _ROUNDING * values.max(initial=0)
    T = vectors[:, kept] / np.sqrt(values[kept])  # to a basis in which B'WB = I
    B, products, prior, k = B @ T, products @ T, T.T @ prior @ T, T.shape[1]
    coefficients, explained = products.copy(), np.einsum("ij,ij->i", products, products)
    design, weights = B[holes.columns], weights[holes.columns]
    doubt = noise[holes.columns] * np.einsum("ij,ij->i", design, design)
    all_doubt, whole = (design.T * doubt) @ design, (1 + _ROUNDING) * np.eye(k)

    def solve(mask: Array, rows: Positions) -> bool:
        A, rhs, excess = whole - _grams(mask, design, weights), products[rows], np.zeros(0)
        if shrink_all:
            b = np.linalg.solve(A + _grams(mask, design, doubt) + prior, rhs[:, :, None])[:, :, 0]
        else:
            inverse = np.linalg.inv(A)
            if len(suspects := np.flatnonzero(np.einsum("ijk,jk->i", inverse, all_doubt) > 1)):
                P = _grams(mask[suspects], design, doubt)
                excess = np.clip(np.einsum("ijk,ijk->i", inverse[suspects], P) - 1, 0, 1)
                inverse[suspects] = np.linalg.inv(A[suspects] + excess[:, None, None] * (P + prior))
            b = np.einsum("ijk,ik->ij", inverse, rhs)
        coefficients[rows] = b
        explained[rows] = np.einsum("ij,ij->i", b, 2 * rhs - np.einsum("ijk,ik->ij", A, b))
        return bool(excess.any())

    def of_part(part: range) -> int:
        return sum(solve(holes.mask[block], holes.rows[block]) for block in blocks(part, k * k, 64))

    count = len(holes.rows)
    cost = pass_cost(count, len(design) + 20 * k, k * k)
    found = in_parts(of_part, count, cost) if k and count else []
    return Regressions(coefficients @ T.T, explained, any(found))


def _grams(mask: Array, B: Array, weights: Array) -> Array:
    """B' diag(weights * m) B for each row m of `mask`, as one product with B's pairs of columns."""
    left, right, places = triangle(B.shape[1])
    packed = np.zeros((len(mask), len(left)))
    for rows in blocks(range(len(B)), len(left)):
        packed += mask[:, rows] @ ((B[rows] * weights[rows, None])[:, left] * B[rows][:, right])
    return packed.take(places, axis=1)
