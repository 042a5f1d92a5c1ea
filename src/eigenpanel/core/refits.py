"""Many reweighted fits of one table: folds, bootstrap draws, windows.

A `Plan` says which rows each fit has and stacks their moments. The stack is standardized and
solved in one go, a few fits at a time on each thread. A fit whose product may have lost too many
digits is done again from its rows, so every result equals `decompose` on those rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Matrix, Positions
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.eigen import top_eigenpairs_of_stack
from eigenpanel.core.root import RESOLVED
from eigenpanel.core.scaling import is_varying
from eigenpanel.core.spectrum import sign_flips
from eigenpanel.core.threads import blocks, in_parts, own_threads
from eigenpanel.core.weights import RowWeights, row_weights

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Stack:
    """The moments of [X Y] in b fits, as sums about an origin near each fit's rows."""

    weight: Array  # (b,)
    divisor: Array  # (b,) of a variance
    origin: Array  # (b, P) or (P,)
    sums: Array  # (b, P) of w (x - origin)
    products: Array  # (b, P, P) of w (x - origin)(x - origin)', both triangles; consumed
    magnitude: Array  # (b, P) the largest sum of squares met on the way, which sets the rounding


class Plan(Protocol):
    def __len__(self) -> int: ...

    def weights(self, fit: int) -> RowWeights:
        """Of all the rows of the table."""

    def stack(self, fits: range) -> Stack: ...


@dataclass(frozen=True, eq=False)
class Refits:
    """b fits with k components each. The fields are those of `Decomposition`, stacked."""

    fits: range
    divisor: Array  # (b,)
    origin: Array  # (b, P); the mean is origin + offset
    offset: Array
    scale: Array  # (b, P), one for the targets
    sum_squares: Array  # (b, P), zero for a constant column
    squares: Array  # (b, k), zero beyond the rank
    vectors: Array  # (b, k, p)
    projections: Array  # (b, k, q)

    @staticmethod
    def blank(fits: range, k: int, p: int, q: int) -> "Refits":
        b = len(fits)
        origin, offset, scale, sum_squares = np.zeros((4, b, p + q))
        terms = np.zeros((b, k)), np.zeros((b, k, p)), np.zeros((b, k, q))
        return Refits(fits, np.zeros(b), origin, offset, scale, sum_squares, *terms)

    def put(self, i: int, one: Decomposition, divisor: float) -> None:
        """Make `one` the i-th fit, cut or padded with zeros to k components."""
        scaling, k = one.scaling, min(self.squares.shape[1], len(one.projections))
        self.divisor[i], self.origin[i], self.offset[i] = divisor, scaling.origin, scaling.offset
        self.scale[i], self.sum_squares[i] = scaling.scale, scaling.sum_squares
        terms = one.spectrum.squares, one.spectrum.vectors, one.projections
        for ours, theirs in zip((self.squares, self.vectors, self.projections), terms, strict=True):
            ours[i, :k], ours[i, k:] = theirs[:k], 0

    @property
    def total(self) -> Array:
        return self.sum_squares[:, : self.vectors.shape[2]].sum(axis=1)


@dataclass(frozen=True, eq=False)
class Refitter:
    X: Matrix
    Y: Array | None
    count: int  # of components, at most min(n, p)
    center: bool
    scale: bool
    # Fits one sample from its rows, where moments cannot: for example to fill its gaps afresh.
    custom: Callable[[RowWeights], Decomposition] | None = None

    def run(self, plan: Plan, use: Callable[[Refits], T]) -> list[T]:
        """`use` of each few consecutive fits, in order. It runs on the worker threads."""
        n, p = self.X.shape

        def of_part(part: range) -> list[T]:
            return [use(self._solve(plan, range(s.start, s.stop))) for s in blocks(part, p * p, 1)]

        if self.custom is not None:
            return of_part(range(len(plan)))
        with own_threads():
            parts = in_parts(of_part, len(plan), len(plan) * (20 * min(n, p) ** 3 + 1e5))
        return [result for part in parts for result in part]

    def _solve(self, plan: Plan, fits: range) -> Refits:
        (n, p), b, k = self.X.shape, len(fits), self.count
        if self.custom is None and n >= p and k:
            found, doubtful = self.solve_stack(plan.stack(fits), fits)
        else:  # wide data must never become anything p x p
            q = 0 if self.Y is None else self.Y.shape[1]
            found, doubtful = Refits.blank(fits, k, p, q), np.ones(b, bool)
        for i in np.flatnonzero(doubtful):
            weights = plan.weights(fits[i])
            found.put(int(i), (self.custom or self.from_rows)(weights), weights.divisor)
        return found

    def from_rows(self, weights: RowWeights) -> Decomposition:
        n = self.X.shape[0]
        rows = np.arange(n) if weights.values is None else np.flatnonzero(weights.values)
        X, Y = self.X[rows], None if self.Y is None else self.Y[rows]
        weights = row_weights(len(rows)) if _are_ones(weights, rows) else weights.of_rows(rows)
        return decompose(X, weights, self.count, center=self.center, scale=self.scale, targets=Y)

    def solve_stack(self, stack: Stack, fits: range) -> tuple[Refits, Flags]:
        """The fits, and which of them cannot be trusted."""
        p, S, weight = self.X.shape[1], stack.products, stack.weight[:, None]
        origin, offset = np.broadcast_to(stack.origin, stack.sums.shape), stack.sums / weight
        S -= stack.sums[:, :, None] * offset[:, None, :]
        if not self.center:
            mean = origin + offset
            S += (weight * mean)[:, :, None] * mean[:, None, :]
            origin = offset = np.zeros_like(mean)
        squares = np.einsum("bii->bi", S).copy()
        varies = is_varying(squares, weight, origin + offset)
        scale = np.ones_like(squares)
        if self.scale:
            divisor = stack.divisor[:, None] if self.center else weight
            np.sqrt(squares[:, :p] / divisor, out=scale[:, :p], where=varies[:, :p])
        if self.scale or not varies.all():
            gain = varies / scale
            S *= gain[:, :, None]
            S *= gain[:, None, :]
        values, vectors = top_eigenpairs_of_stack(S[:, :p, :p], self.count)
        vectors *= varies[:, None, :p]
        vectors *= sign_flips(vectors.reshape(-1, p)).reshape(len(S), -1, 1)
        # Each factor by which a sum of squares has shrunk through cancelling is a factor in error.
        loss = (stack.magnitude / np.maximum(squares, 1e-280 * (1 + stack.magnitude))).max(axis=1)
        trusted = values[:, -1] > RESOLVED * np.maximum(loss / 4, 1) * values[:, 0].clip(1e-280)
        sigma = np.sqrt(np.where(trusted[:, None], values, 1))
        projections = vectors @ S[:, :p, p:] / sigma[:, :, None]
        columns = origin.copy(), offset.copy(), scale, varies * squares / scale**2
        return Refits(fits, stack.divisor, *columns, values, vectors, projections), ~trusted


def _are_ones(weights: RowWeights, rows: Positions) -> bool:
    return weights.values is None or (weights.decay is None and (weights.values[rows] == 1).all())
