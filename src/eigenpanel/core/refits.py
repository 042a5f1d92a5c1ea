"""Many reweighted fits of one table: folds, bootstrap draws, windows.

A `Plan` says which rows each fit has and stacks their moments. The stack is standardized and
solved in one go, a few fits at a time on each thread. Fits of a wide table share its rows, and go
through Lanczos in lockstep or through their Gram matrices. A fit whose product may have lost too
many digits is done again from its rows, so every result equals `decompose` on those rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Matrix, Positions
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.eigen import top_eigenpairs_of_stack
from eigenpanel.core.operators import Tables, lockstep_pays
from eigenpanel.core.reduction import is_reducible
from eigenpanel.core.refitted import Columns, Refits
from eigenpanel.core.scaling import is_varying
from eigenpanel.core.shared import SharedRows, shifted, typical_row
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.threads import blocks, in_parts, own_threads
from eigenpanel.core.weights import RowWeights, row_weights
from eigenpanel.core.whitening import whitening_of_stack

T = TypeVar("T")

_WHITENED_ORDER = 6  # fewer columns are solved faster across the stack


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
class Refitter:
    X: Matrix
    Y: Array | None
    count: int  # of components, at most min(n, p)
    center: bool
    scale: bool
    # Fits one sample from its rows, where moments cannot: for example to fill its gaps afresh.
    custom: Callable[[RowWeights], Decomposition] | None = None
    spare: int = 0  # 1 adds an estimate of the next term, which shows whether the last is tied
    least_squares: bool = False  # then the terms may be those of any orthonormal basis

    def run(self, plan: Plan, use: Callable[[Refits], T]) -> list[T]:
        """`use` of each few consecutive fits, in order. It runs on the worker threads."""
        n, p = self.X.shape
        lockstep = len(plan) >= 32 and 0 < 20 * self.count <= n < p
        lockstep = lockstep and lockstep_pays(
            self.count, (plan.weights(0).distinct_rows, p), n, 20, scale=self.scale
        )

        def of_part(part: range) -> list[T]:
            if lockstep:
                batches = blocks(part, 4 * p, 16)
            elif n < p:
                batches = blocks(part, max(n * n // 8, self.count * p // 4), 1)
            else:  # tridiagonal forms are best solved by the hundred
                many = len(part) >= 128 and is_reducible(self.count, p)
                batches = blocks(part, p * p, 300 if many else 1)
            return [use(self._solve(plan, range(s.start, s.stop), lockstep)) for s in batches]

        if self.custom is not None:
            return of_part(range(len(plan)))
        with own_threads():
            each = min(n, p) ** 2 * (8 * min(n, p) + p * (n < p)) + 1e5
            parts = in_parts(of_part, len(plan), len(plan) * each)
        return [result for part in parts for result in part]

    @cached_property
    def _all_rows(self) -> SharedRows:
        """Without any fit yet. Every batch shares it, and so its Gram matrix."""
        X = np.asarray(self.X[:], np.float64)
        table = X if self.Y is None else np.hstack([X, self.Y])
        origin = typical_row(table) * self.center
        return SharedRows(shifted(table, origin), np.empty((0, len(X))), origin, np.empty(0))

    def _shared(self, plan: Plan, fits: range) -> SharedRows:
        weights, ones = [plan.weights(fit) for fit in fits], np.ones(self.X.shape[0])
        values = np.array([ones if w.values is None else w.values for w in weights])
        divisor = np.array([w.divisor for w in weights])
        return replace(self._all_rows, weights=values, divisor=divisor, _sums={})

    def _solve(self, plan: Plan, fits: range, lockstep: bool) -> Refits:
        (n, p), b, k = self.X.shape, len(fits), self.count
        if self.custom is not None or not k or (n < p and isinstance(self.X, Sparse)):
            q = 0 if self.Y is None else self.Y.shape[1]
            found, doubtful = Refits.blank(fits, k, p, q), np.ones(b, bool)
        elif n >= p:
            found, doubtful = self.solve_stack(plan.stack(fits), fits)
        else:  # wide data must never become anything p x p
            found, doubtful = self.solve_shared(self._shared(plan, fits), fits, dense=not lockstep)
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

    def solve_stack(
        self, stack: Stack, fits: range, members: Flags | None = None
    ) -> tuple[Refits, Flags]:
        """The fits, and which of them cannot be trusted. `members` (b, p) masks their columns."""
        p, S, weight = self.X.shape[1], stack.products, stack.weight[:, None]
        origin, offset = np.broadcast_to(stack.origin, stack.sums.shape), stack.sums / weight
        for part in blocks(range(len(S)), 2 * p * p, 1):
            S[part] -= stack.sums[part, :, None] * offset[part, None]
        if not self.center:
            mean = origin + offset
            S += (weight * mean)[:, :, None] * mean[:, None, :]
            origin = offset = np.zeros_like(mean)
        squares = np.einsum("bii->bi", S).copy("K")
        columns = self._columns(
            weight, stack.divisor, origin, offset, squares, stack.magnitude, members
        )
        if self.scale or not columns.gain.all():
            for part in blocks(range(len(S)), 2 * p * p, 1):
                S[part] *= columns.gain[part, :, None] * columns.gain[part, None]
        whitens = self.least_squares and p >= _WHITENED_ORDER and columns.gain[:, :p].all()
        if whitens and (W := whitening_of_stack(S[:, :p, :p], columns.loss)) is not None:
            return columns.refits(fits, np.ones(W.shape[:2]), W, S[:, :p, p:])
        pairs = top_eigenpairs_of_stack(S[:, :p, :p], self.count + self.spare)
        return columns.refits(fits, *pairs, S[:, :p, p:])

    def solve_shared(
        self,
        shared: SharedRows,
        fits: range,
        members: Flags | None = None,
        *,
        guess: Array | None = None,
        rough: float = 0,
        dense: bool = False,
    ) -> tuple[Refits, Flags]:
        """The same in lockstep or, if `dense`, by Gram matrices. Uncentred, the origin is zero."""
        p, sums, magnitude = self.X.shape[1], shared.sums(), shared.sums(squared=True)
        weight, sums, magnitude = np.maximum(sums[:, :1], 1e-100), sums[:, 1:], magnitude[:, 1:]
        origin, offset = np.broadcast_to(shared.origin, sums.shape), self.center * sums / weight
        columns = self._columns(
            weight, shared.divisor, origin, offset, magnitude - sums * offset, magnitude, members
        )
        trace = np.maximum(columns.sum_squares[:, :p].sum(axis=1, keepdims=True), 1e-280)
        tables = Tables(shared, offset, columns.gain[:, :p] / np.sqrt(trace), self.center)
        cross, k = np.empty((len(fits), p, sums.shape[1] - p)), self.count + self.spare
        if dense:
            (values, vectors), good = tables.dense_eigenpairs(k), np.ones(len(fits), bool)
        else:
            values, vectors, good = tables.eigenpairs(self.count, guess, rough=rough)
        for j in range(p, sums.shape[1]):
            target = slice(j, j + 1)
            cross[:, :, j - p] = tables.products_times(columns.gain[:, target] * trace**0.5, target)
        values = np.where(good[:, None], values[:, :k] * trace, 0)
        return columns.refits(fits, values, np.ascontiguousarray(vectors[:, :k]), cross)

    def _columns(
        self,
        weight: Array,
        divisor: Array,
        origin: Array,
        offset: Array,
        squares: Array,
        magnitude: Array,
        members: Flags | None,
    ) -> Columns:
        p, varies = self.X.shape[1], is_varying(squares, weight, origin + offset)
        loss = magnitude / np.maximum(squares, 1e-280 * (1 + magnitude))
        needed = np.full(len(loss), self.count)
        if members is not None and not (members.all() and varies.all()):
            varies[:, :p] &= members
            loss[:, :p] *= members
            # A regression needs no direction for a constant column.
            needed = (members if self.Y is None else varies[:, :p]).sum(axis=1).clip(1, self.count)
        scale = np.ones_like(squares)
        if self.scale:
            by = divisor[:, None] if self.center else weight
            np.sqrt(squares[:, :p] / by, out=scale[:, :p], where=varies[:, :p])
        sum_squares = varies * squares / scale**2
        return Columns(
            divisor, origin, offset, scale, sum_squares, varies / scale, loss.max(axis=1), needed
        )


def _are_ones(weights: RowWeights, rows: Positions) -> bool:
    return weights.values is None or (weights.decay is None and (weights.values[rows] == 1).all())
