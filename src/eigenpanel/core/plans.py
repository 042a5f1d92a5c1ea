"""Fits that count the rows of a table differently: bootstrap draws and the folds of a splitter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from eigenpanel.core.arrays import Array
from eigenpanel.core.refits import Stack
from eigenpanel.core.threads import blocks
from eigenpanel.core.weights import RowWeights, row_weights

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of b fits, or with `removed` the rows that each lacks. Zero weights pad them."""

    rows: Positions  # (b, m)
    repeats: Array  # (b, m), of the row with its own weight
    removed: bool = False


@dataclass(frozen=True, eq=False)
class Recounted:
    """A plan whose fits repeat each row of a weighted `table` some number of times."""

    table: Array  # [X Y]
    base: RowWeights
    size: int
    select: Callable[[range], Selection]
    longest: int  # the most rows in a selection

    def __len__(self) -> int:
        return self.size

    def weights(self, fit: int) -> RowWeights:
        chosen, n = self.select(range(fit, fit + 1)), len(self.table)
        repeats = np.bincount(chosen.rows[0], chosen.repeats[0], n).astype(np.float64)
        repeats = 1 - repeats if chosen.removed else repeats
        counts = repeats if self.base.counts is None else repeats * self.base.counts
        return row_weights(n, counts, self.base.decay)

    def stack(self, fits: range) -> Stack:
        groups = blocks(fits, self.longest * self._rows.shape[1], 1)
        found = [self._sums(self.select(range(group.start, group.stop))) for group in groups]
        A, overlap, magnitude = (
            found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
        )
        weight = A[:, 0, 0].copy()
        divisor = weight - overlap / weight
        return Stack(
            weight, divisor, self._origin, A[:, 0, 1:].copy(), A[:, 1:, 1:], magnitude[:, 1:]
        )

    def _sums(self, chosen: Selection) -> tuple[Array, Array, Array]:
        """Each fit's products of [1 X Y], its sum of squared weights, and the size of its terms."""
        b, width = len(chosen.rows), self._rows.shape[1]
        A = None
        for part in blocks(range(chosen.rows.shape[1]), b * width, 512):
            B = self._rows[chosen.rows[:, part]]
            if (chosen.repeats != 1).any():
                B *= np.sqrt(chosen.repeats[:, part, None])
            term = B.swapaxes(1, 2) @ B if B.shape[1] > 1 else B.swapaxes(1, 2) * B
            A = term if A is None else np.add(A, term, out=A)
        assert A is not None
        overlap = (self._overlaps[chosen.rows] * chosen.repeats).sum(axis=1)
        if not chosen.removed:
            return A, overlap, np.einsum("bii->bi", A).copy()
        # Subtracting is safe here only because the engine checks how much has cancelled.
        magnitude = np.broadcast_to(self._whole.diagonal(), (b, width))
        return np.subtract(self._whole, A, out=A), self._overlaps.sum() - overlap, magnitude

    @cached_property
    def _origin(self) -> Array:
        """A median, which one bad tick cannot drag away from the fits that lack it."""
        rows = self.table[:: max(1, len(self.table) // 31)]
        return np.sort(rows, axis=0)[len(rows) // 2]

    @cached_property
    def _rows(self) -> Array:
        rows = np.ones((len(self.table), 1 + self.table.shape[1]))
        np.subtract(self.table, self._origin, out=rows[:, 1:])
        roots = self.base.roots
        return rows if roots is None else np.multiply(rows, roots[:, None], out=rows)

    @cached_property
    def _whole(self) -> Array:
        return self._rows.T @ self._rows

    @cached_property
    def _overlaps(self) -> Array:
        """Each row's part in sum(w^2) over its repeats."""
        values = np.ones(len(self.table)) if self.base.values is None else self.base.values
        return values if self.base.decay is None else values * self.base.decay


def padded(selections: list[tuple[Positions, Array]], *, removed: bool = False) -> Selection:
    longest = max(1, *(len(rows) for rows, _ in selections))
    found = Selection(
        np.zeros((len(selections), longest), np.intp), np.zeros((len(selections), longest)), removed
    )
    for i, (rows, repeats) in enumerate(selections):
        found.rows[i, : len(rows)], found.repeats[i, : len(rows)] = rows, repeats
    return found
