"""Windows through time: their rows and weights, and their moments without any subtraction.

Neighbouring windows have a stretch of rows in common. Each is that stretch, the end of the rows
before it and the start of the rows after it, so a bad tick leaves no trace once it has passed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions, triangle
from eigenpanel.core.reduction import ACROSS_ORDER
from eigenpanel.core.refits import Stack
from eigenpanel.core.shared import Past, SharedRows, shifted, typical_row
from eigenpanel.core.weights import RowWeights, divisor_of, row_weights

_EDGE = 24  # rows before and after the common stretch, when each window multiplies them itself
ORIGIN_ROWS = 64  # the last that a group has in common, which give its origin
_RUN = 32
_ONES = np.tri(_RUN).T.copy()
_HALVINGS = 100  # within a group of windows, which keeps weights far from overflow


@dataclass(frozen=True, eq=False)
class Windows:
    """Window i holds the `used` rows of starts[i]:stops[i]. Neither bound ever falls."""

    starts: Positions
    stops: Positions
    used: Flags  # (n,)
    half_life: float | None = None
    # From `History`: all the rows before `starts`, weighted as in a window that stops there.
    past: Past | None = None
    whole: "Windows | None" = None  # the same windows with those rows

    @staticmethod
    def ending(
        stops: Positions, length: int | None, used: Flags, half_life: float | None = None
    ) -> "Windows":
        """Of at most `length` rows, or of all the rows so far."""
        starts = 0 * stops if length is None else np.maximum(stops - length, 0)
        return Windows(starts, stops, used, half_life)

    def __len__(self) -> int:
        return len(self.stops)

    def span(self, fits: range) -> slice:
        return slice(self.starts[fits[0]], self.stops[fits[-1]])

    def decay(self, ages: Positions | np.intp) -> Array:
        return np.ones(ages.shape) if self.half_life is None else np.exp2(-ages / self.half_life)

    def sums(self, flags: Flags, power: int = 1) -> Array:
        """The weight, to this power, of each window's flagged rows: (windows, columns of flags).

        These sums are bounded by the number of rows, so subtracting them is harmless.
        """
        running = np.zeros((len(flags) + 1, flags.shape[1]))
        running[1:] = flags & self.used[:, None]
        if self.half_life is None or not power:
            np.cumsum(running, axis=0, out=running)
            return running[self.stops] - running[self.starts]
        for lag in 2 ** np.arange(len(flags).bit_length()):  # each pass doubles the reach
            running[lag:] += self.decay(power * lag) * running[:-lag]
        fading = self.decay(power * (self.stops - self.starts))[:, None]
        return np.maximum(running[self.stops] - fading * running[self.starts], 0)

    @cached_property
    def totals(self) -> Array:
        """(3, windows): the number of rows, and the sums of their weights and squared weights."""
        if self.whole is not None:
            return self.whole.totals
        if self.half_life is None:
            return np.tile(self.sums(self.used[:, None]).T, (3, 1))
        return np.concatenate([self.sums(self.used[:, None], power).T for power in range(3)])

    @cached_property
    def divisors(self) -> Array:
        if self.whole is not None:
            return self.whole.divisors
        _, weight, overlap = np.maximum(self.totals, 1e-100)
        return np.asarray(divisor_of(weight, overlap / weight))

    def rows_of(self, fit: int) -> tuple[Positions, RowWeights]:
        start, stop = self.starts[fit], self.stops[fit]
        rows = start + np.flatnonzero(self.used[start:stop])
        decay = None if self.half_life is None else self.decay(stop - 1 - rows)
        return rows, row_weights(len(rows), None, decay)

    def holds(self, fits: range, rows: Positions) -> Flags:
        """Which windows hold which rows: (b, len(rows))."""
        starts, stops = (x[fits.start : fits.stop, None] for x in (self.starts, self.stops))
        return (rows >= starts) & (rows < stops) & self.used[rows]

    def groups(self, fits: range, reach: int) -> Iterator[range]:
        """Runs of windows that have rows in common, and end within `reach` rows of each other."""
        if self.half_life is not None:
            reach = int(min(reach, _HALVINGS * self.half_life))
        while fits:
            starts, stops = (x[fits.start : fits.stop] for x in (self.starts, self.stops))
            count = min(starts.searchsorted(stops[0]), stops.searchsorted(stops[0] + reach))
            yield (group := fits[: max(1, count)])
            fits = fits[len(group) :]

    def shared(self, table: Array, fits: range, apart: Flags | None) -> tuple[SharedRows, Flags]:
        """One group's rows, where `table` holds its span, and which of those stay rows.

        A long common stretch is multiplied out, but for its rows marked `apart`. None keeps all.
        """
        span, stop = self.span(fits), self.stops[fits.start]
        rows, stops = np.arange(span.start, span.stop), self.stops[fits.start : fits.stop]
        kept, common = np.ones(len(rows), bool), None
        inner = slice(self.starts[fits[-1]] - span.start, stop - span.start)
        A = shifted(table, origin := self.origin_near(table, span.start, inner))
        fewest = table.shape[1] * (self.past is None)
        if apart is not None and inner.stop - inner.start - apart[inner].sum() >= fewest:
            kept[inner] = apart[inner]
            w = self.decay(stop - 1 - rows[inner]) * (self.used[rows[inner]] & ~apart[inner])
            B = A[inner] if (w == 1).all() else A[inner] * np.sqrt(w)[:, None]
            common = self._with_past(B.T @ B, origin, stop), self.decay(stops - stop)
            A, rows = A[kept], rows[kept]
        weights = self.holds(fits, rows) * self.decay(np.maximum(stops[:, None] - 1 - rows, 0))
        return SharedRows(A, weights, origin, self.divisors[fits.start : fits.stop], common), kept

    def origin_near(self, rows: Array, start: int, inner: slice) -> Array:
        """For rows from `start` on: from the last few used ones of `inner`, or else any used."""
        used = np.flatnonzero(self.used[start : start + len(rows)])
        if len(within := used[slice(*used.searchsorted([inner.start, inner.stop]))]):
            return typical_row(rows[within[-ORIGIN_ROWS:]])
        if self.past is not None and self.past.products[0, 0]:
            return self.past.origin
        return typical_row(rows[used] if len(used) else rows)

    def _with_past(self, products: Array, origin: Array, stop: np.intp) -> Array:
        if self.past is not None:
            products += self.decay(stop - self.starts[0]) * self.past.about(origin)
        return products

    def stack(self, table: Array, fits: range) -> Stack:
        """The moments of the windows, in which a gap counts as the origin."""
        b, width = len(fits), 1 + table.shape[1]
        running = table.shape[1] <= ACROSS_ORDER
        order: Literal["C", "F"] = "F" if running else "C"
        A, origin = np.empty((b, width, width), order=order), np.empty((b, width - 1), order=order)
        for group in self.groups(fits, (1 << 18) // width**2 if running else _EDGE):
            own = slice(group.start - fits.start, group.stop - fits.start)
            if running:
                origin[own] = self._running_products(table, group, A[own].T)
            else:
                rows = table[self.span(group)]
                shared, _ = self.shared(rows, group, np.zeros(len(rows), bool))
                origin[own] = shared.origin
                shared.products(out=A[own])
        weight, divisor = np.maximum(A[:, 0, 0], 1e-100), self.divisors[fits.start : fits.stop]
        sums, magnitude = (x[:, 1:].copy("K") for x in (A[:, 0], np.einsum("bii->bi", A)))
        return Stack(weight, divisor, origin, sums, A[:, 1:, 1:], magnitude)

    def _running_products(self, table: Array, fits: range, out: Array) -> Array:
        """Write one group's products, with the windows on the last axis. Returns their origin."""
        span, own = self.span(fits), slice(fits.start, fits.stop)
        starts, stops = self.starts[own] - span.start, self.stops[own] - span.start
        table, first, last = table[span], starts[-1], stops[0]
        A = shifted(table, origin := self.origin_near(table, span.start, slice(first, last)))
        if self.half_life is not None or not self.used[span].all():
            A *= np.sqrt(self.decay(last - 1 - np.arange(len(A))) * self.used[span])[:, None]
        left, right, places = triangle(len(out))

        def running(rows: Array, counts: Positions) -> Array:
            """The sums of the products of the first so many rows."""
            columns = np.zeros((len(out), _RUN * (1 + len(rows) // _RUN)))
            columns[:, 1 : 1 + len(rows)] = rows.T
            products = columns[left]
            products *= columns[right]
            # Within short runs, a product with a triangle of ones is faster than `cumsum`.
            sums = (products.reshape(-1, _RUN) @ _ONES).reshape(len(left), -1, _RUN)
            sums[:, 1:] += sums[:, :-1, -1:].cumsum(axis=1)
            return sums.reshape(len(left), -1).take(counts, axis=1)

        packed, common = running(A[last:], stops - last), A[first:last]
        packed += running(A[:first][::-1], first - starts)
        packed += self._with_past(common.T @ common, origin, span.start + last)[left, right, None]
        if self.half_life is not None:
            packed *= self.decay(stops - last)
        out[:] = packed[places]
        return origin
