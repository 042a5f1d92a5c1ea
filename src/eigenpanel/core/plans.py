"""Fits that count the rows of a table differently: bootstrap draws and the folds of a splitter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenpanel.core.arrays import Array, Matrix, Positions, side_by_side, take_rows
from eigenpanel.core.refits import Stack
from eigenpanel.core.threads import blocks
from eigenpanel.core.weights import RowWeights, row_weights

_COPIED_CELLS = 1 << 21  # a table up to this size is shifted once, a larger one as it is read


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of b fits, or with `removed` the rows that each lacks. Zero weights pad them."""

    rows: Positions  # (b, m)
    repeats: Array  # (b, m), of the row with its own weight
    removed: bool = False


@dataclass(frozen=True, eq=False)
class Recounted:
    """A plan whose fits repeat each row of the weighted table [X Y] some number of times."""

    X: Matrix
    Y: Array | None
    base: RowWeights
    size: int
    select: Callable[[range], Selection]
    longest: int  # the most rows in a selection

    def __len__(self) -> int:
        return self.size

    def weights(self, fit: int) -> RowWeights:
        chosen, n = self.select(range(fit, fit + 1)), self.X.shape[0]
        repeats = np.bincount(chosen.rows[0], chosen.repeats[0], n).astype(np.float64)
        repeats = 1 - repeats if chosen.removed else repeats
        counts = repeats if self.base.counts is None else repeats * self.base.counts
        return row_weights(n, counts, self.base.decay)

    def stack(self, fits: range) -> Stack:
        width = 1 + len(self._origin)
        A, magnitude = np.empty((len(fits), width, width)), np.empty((len(fits), width))
        overlap = np.empty(len(fits))  # the sum of squared weights
        for group in blocks(range(len(fits)), self.longest * width, 1):
            if (chosen := self.select(fits[group])).removed:
                # Subtracting is safe only because the engine checks how much has cancelled.
                whole, overlaps = self._whole
                overlap[group] = overlaps - self._products(chosen, out=A[group])
                np.subtract(whole, A[group], out=A[group])
                magnitude[group] = whole.diagonal()
            else:
                overlap[group] = self._products(chosen, out=A[group])
                magnitude[group] = np.einsum("bii->bi", A[group])
        weight, sums = A[:, 0, 0].copy(), A[:, 0, 1:].copy()
        divisor = weight - overlap / weight
        return Stack(weight, divisor, self._origin, sums, A[:, 1:, 1:], magnitude[:, 1:])

    def _products(self, chosen: Selection, out: Array) -> Array:
        """Write each fit's weighted products of [1 X Y]. Returns its sum of squared weights."""
        for part in blocks(range(chosen.rows.shape[1]), out[:, 0].size, 512):
            rows, repeats = chosen.rows[:, part], chosen.repeats[:, part, None]
            B = self._shifted(rows) if self._all_shifted is None else self._all_shifted[rows]
            if (repeats != 1).any():
                B *= np.sqrt(repeats)
            multiply = np.matmul if B.shape[1] > 1 else np.multiply
            if part.start:
                out += multiply(B.swapaxes(1, 2), B)
            else:
                multiply(B.swapaxes(1, 2), B, out=out)
        repeats, base = chosen.repeats, self.base
        for factor in base.values, base.decay:
            repeats = repeats if factor is None else repeats * factor[chosen.rows]
        return repeats.sum(axis=1)

    def _shifted(self, rows: Positions) -> Array:
        B = np.ones((*rows.shape, 1 + len(self._origin)))
        np.subtract(take_rows(self._table, rows), self._origin, out=B[..., 1:])
        if self.base.values is not None:
            B *= np.sqrt(self.base.values[rows])[..., None]
        return B

    @cached_property
    def _table(self) -> Matrix:
        return self.X if self.Y is None else side_by_side(self.X, self.Y)

    @cached_property
    def _origin(self) -> Array:
        """A median, which one bad tick cannot drag away from the fits that lack it."""
        rows = self._table[:: max(1, self.X.shape[0] // 31)].astype(np.float64)
        return np.sort(rows, axis=0)[len(rows) // 2]

    @cached_property
    def _all_shifted(self) -> Array | None:
        n, p = self._table.shape
        return self._shifted(np.arange(n)) if n * p <= _COPIED_CELLS else None

    @cached_property
    def _whole(self) -> tuple[Array, Array]:
        n, width = self.X.shape[0], 1 + len(self._origin)
        A = np.empty((1, width, width))
        return A[0], self._products(Selection(np.arange(n)[None], np.ones((1, n))), out=A)


def padded(
    rows: Sequence[Positions], repeats: Sequence[Array] | None = None, *, removed: bool = False
) -> Selection:
    shape = len(rows), max(1, *map(len, rows))
    found = Selection(np.zeros(shape, np.intp), np.zeros(shape), removed)
    for i, own in enumerate(rows):
        found.rows[i, : len(own)] = own
        found.repeats[i, : len(own)] = 1 if repeats is None else repeats[i]
    return found
