"""Fits that count the rows of a table differently: bootstrap draws and the folds of a splitter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenpanel.core.arrays import Array, Matrix, Positions, side_by_side, take_rows
from eigenpanel.core.moments import Moments
from eigenpanel.core.refits import Stack
from eigenpanel.core.threads import blocks
from eigenpanel.core.weights import RowWeights, divisor_of, row_weights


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
    whole: Moments | None = None  # of the table, if any selection is of removed rows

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
                base = self.base
                overlap[group] = base.total**2 / base.effective_size - self._products(
                    chosen, A[group]
                )
                np.subtract(self._whole, A[group], out=A[group])
                magnitude[group] = self._whole.diagonal()
            else:
                overlap[group] = self._products(chosen, out=A[group])
                magnitude[group] = np.einsum("bii->bi", A[group])
        weight, sums = A[:, 0, 0].copy(), A[:, 0, 1:].copy()
        divisor = np.asarray(divisor_of(weight, overlap / weight))
        return Stack(weight, divisor, self._origin, sums, A[:, 1:, 1:], magnitude[:, 1:])

    def _products(self, chosen: Selection, out: Array) -> Array:
        """Write each fit's weighted products of [1 X Y]. Returns its sum of squared weights."""
        base = self.base
        w = chosen.repeats if base.values is None else chosen.repeats * base.values[chosen.rows]
        for part in blocks(range(w.shape[1]), out[:, 0].size, 512):
            B = self._shifted(chosen.rows[:, part])
            if (w[:, part] != 1).any():
                B *= np.sqrt(w[:, part, None])
            multiply = np.matmul if B.shape[1] > 1 else np.multiply
            if part.start:
                out += multiply(B.swapaxes(1, 2), B)
            else:
                multiply(B.swapaxes(1, 2), B, out=out)
        return (w if base.decay is None else w * base.decay[chosen.rows]).sum(axis=1)

    def _shifted(self, rows: Positions) -> Array:
        B, p = np.empty((*rows.shape, 1 + len(self._origin))), self.X.shape[1]
        B[..., 0] = 1
        np.subtract(take_rows(self.X, rows), self._origin[:p], out=B[..., 1 : 1 + p])
        if self.Y is not None:
            np.subtract(self.Y[rows], self._origin[p:], out=B[..., 1 + p :])
        return B

    @cached_property
    def _origin(self) -> Array:
        """A median, which one bad tick cannot drag away from the fits that lack it."""
        table = self.X if self.Y is None else side_by_side(self.X, self.Y)
        rows = table[:: max(1, table.shape[0] // 15)].astype(np.float64)
        return np.sort(rows, axis=0)[len(rows) // 2]

    @cached_property
    def _whole(self) -> Array:
        whole = self.whole
        assert whole is not None
        shift = np.append(1, (whole.origin - self._origin) + whole.offset)
        A = np.outer(whole.weight * shift, shift)
        A[1:, 1:] += np.where(
            np.tri(len(whole.scatter), dtype=bool), whole.scatter, whole.scatter.T
        )
        return A


def padded(
    rows: Sequence[Positions], repeats: Sequence[Array] | None = None, *, removed: bool = False
) -> Selection:
    shape = len(rows), max(1, *map(len, rows))
    found = Selection(np.zeros(shape, np.intp), np.zeros(shape), removed)
    for i, own in enumerate(rows):
        found.rows[i, : len(own)] = own
        found.repeats[i, : len(own)] = 1 if repeats is None else repeats[i]
    return found
