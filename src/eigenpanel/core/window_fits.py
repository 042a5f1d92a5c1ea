"""The components of every window of a table, each by the cheapest route that suits it.

Narrow tables go through stacked moments, and wide ones, or those with gaps, through Lanczos in
lockstep. Any window that these cannot be trusted with is fitted from its own rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import TypeVar

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.eigen import is_few
from eigenpanel.core.history import History
from eigenpanel.core.reduction import is_reducible
from eigenpanel.core.refits import Refits, Refitter
from eigenpanel.core.threads import blocks, in_parts, own_threads
from eigenpanel.core.weights import RowWeights
from eigenpanel.core.window_fill import filled_together
from eigenpanel.core.window_gaps import Universe
from eigenpanel.core.windows import Windows

T = TypeVar("T")
# Rows with gaps, their targets and weights, and a count: their decomposition, and the rows filled.
FreshFit = Callable[[Array, Array | None, RowWeights, int], tuple[Decomposition, Array]]

_JOINT_FILL_ABOVE = 50  # series, above which the default fill is the low-rank one
_STACKED_ORDER = 100  # above this, few components come faster in lockstep
_DENSE_ROWS = {False: 48, True: 96}  # by `scale`: shorter windows gain nothing from lockstep
_MOST_STACKED = 2560
_MOST_SLOW = 128  # windows to fill one by one in a batch, so that progress shows
_WAVE = 16  # batches between two reports to the caller


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive windows. A series that is not a member looks like a constant one."""

    refits: Refits
    members: Flags  # (b, p)
    scores: Array | None  # (b, k, rows of the span), right for the rows that each window holds


@dataclass(frozen=True, eq=False)
class WindowFitter:
    X: Array
    Y: Array | None
    windows: Windows
    universe: Universe
    count: int
    scale: bool
    fresh: FreshFit
    low_rank: bool  # whether many series get the low-rank fill
    spare: int = 0  # as in `Refitter`
    # Windows come with their scores if they are shorter than this, or if any was fitted from its
    # rows. Zero means never.
    scored_below: int = 0
    least_squares: bool = False  # as in `Refitter`

    def run(self, use: Callable[[Batch], T]) -> Iterator[T]:
        """`use` of each batch, in order. Batches do not depend on the number of threads."""
        batches = self._batches()
        # Once it has seen so large a block freed, glibc keeps each batch's memory for the next,
        # which otherwise spends a fifth of its time on page faults.
        np.empty(min(len(self.windows) << 12, 1 << 24), np.uint8)
        for first in range(0, len(batches), _WAVE):
            yield from self._in_parallel(batches[first : first + _WAVE], use)

    def _in_parallel(self, wave: list[tuple[range, bool]], use: Callable[[Batch], T]) -> list[T]:
        turns = [*range(0, len(wave), 2), *range(1, len(wave), 2)]  # neighbours cost alike

        def of_part(part: range) -> dict[int, list[T]]:
            return {turns[i]: list(map(use, self._solved(*wave[turns[i]]))) for i in part}

        with own_threads():
            parts = in_parts(of_part, len(wave), 1e9 * len(wave))
        found = {i: results for part in parts for i, results in part.items()}
        return [result for i in range(len(wave)) for result in found[i]]

    @cached_property
    def _table(self) -> Array:
        return self.X if self.Y is None else np.hstack([self.X, self.Y])

    @cached_property
    def _history(self) -> History:
        return History(self.windows, self._table)

    @cached_property
    def _few(self) -> Flags:
        """The windows that have many more members and rows than components."""
        sizes = np.minimum(self._sizes, self.windows.totals[0]).astype(int)
        return np.array([is_few(self.count, size) for size in range(sizes.max() + 1)])[sizes]

    @cached_property
    def _sizes(self) -> Positions:
        return self.universe.members.sum(axis=1)

    @cached_property
    def _joint(self) -> Flags:
        """The windows whose gaps are filled in lockstep."""
        return self.low_rank & self.universe.holed & self._few & (self._sizes > _JOINT_FILL_ABOVE)

    def _batches(self) -> list[tuple[range, bool]]:
        """Runs of windows, and whether they go in lockstep."""
        windows, p, found = self.windows, self.X.shape[1], []
        cells = 1 << 21 if is_reducible(self.count + self.spare, p) else 1 << 18
        size = min(max(1, cells // p**2), _MOST_STACKED)
        if len(windows) > size or len(windows) * p**3 > 1e7:  # an even number of equal batches
            size = ceil(len(windows) / (2 * ceil(len(windows) / (2 * size))))
        size = min(size, 128) if self.scored_below else size
        together, fits = 128 if p < 256 else min(max(16, (1 << 18) // p), 64), range(len(windows))
        while fits:
            ahead, rows = slice(fits.start, fits.start + size), windows.totals[0, fits.start]
            batch = next(windows.groups(fits[:together], len(self.X)))
            lockstep = bool(self._few[fits.start]) and (
                bool(self._joint[ahead].any()) or self._lockstep_pays(batch)
            )
            if not lockstep and p > max(rows, _STACKED_ORDER):
                most = min(int((1 << 19) // max(rows**2, (self.count + 1) * p)) + 1, together)
                batch = next(windows.groups(fits[:most], int(rows) + 1))
            elif not lockstep:
                slow = self.universe.holed[ahead].sum() > _MOST_SLOW
                batch = fits[: _MOST_SLOW if slow else size]
                batch = next(windows.groups(batch, 512)) if self.scored_below else batch
            found.append((batch, lockstep))
            fits = fits[len(batch) :]
        return found

    def _lockstep_pays(self, fits: range) -> bool:
        """Whether it beats a dense solver for each window. Costs are measured, as flops."""
        k, p, b, span = self.count, self.X.shape[1], len(fits), self.windows.span(fits)
        n, m = float(self.windows.totals[0, fits.start]), span.stop - span.start
        narrow = p <= min(max(_STACKED_ORDER, 20 * k), 2 * n)
        if narrow or 12 * k > min(self._sizes[fits.start], n) or n <= _DENSE_ROWS[self.scale]:
            return False
        by_rows = not self.scale and m < 1.5 * p
        product = 2 * m * m if by_rows else min(4 * m * p, 2 * p * p + 8 * (m - n) * p)
        steps, order = k * k + 15, min(n, p)  # later components sit in the noise
        # Few windows leave each product at the speed of memory, and share the calls' overhead.
        step = product * (1 + 12 / b) + 12 * steps * (m if by_rows else p) + 2e6 / b
        return bool(steps * step < order**2 * (1300 + order + p * (self.scale and p > n)))

    def _refitter(self, X: Array) -> Refitter:
        return Refitter(
            X, self.Y, self.count, True, self.scale, None, self.spare, self.least_squares
        )

    def _solved(self, fits: range, lockstep: bool) -> Iterator[Batch]:
        own, span = slice(fits.start, fits.stop), self.windows.span(fits)
        length = self.windows.stops[fits.start] - span.start
        plain = length >= self.scored_below and not self.universe.holed[own].any()
        if plain or not self.scored_below:
            found, redo, _ = self._together(fits, lockstep, scored=False)
            if not (self.scored_below and redo.any()):
                yield self._completed(found, redo, None)
                return
        # Scores take memory for every row of every window.
        cells = (span.stop - span.start) * (self.count + 1) // 4
        for part in blocks(fits, cells, 32 if lockstep else 1):
            yield self._completed(
                *self._together(range(part.start, part.stop), lockstep, scored=True)
            )

    def _together(
        self, fits: range, lockstep: bool, *, scored: bool
    ) -> tuple[Refits, Flags, Array | None]:
        """The fits, those to do again from their rows, and the scores."""
        own, windows, p = slice(fits.start, fits.stop), self.windows, self.X.shape[1]
        members, unfilled = self.universe.members[own], self.universe.holed[own]
        span, scores = windows.span(fits), None
        if lockstep:
            found, doubtful, scores = self._in_lockstep(fits, members, scored=scored)
            unfilled = unfilled & ~self._joint[own]
        elif p <= max(windows.totals[0, own].max(), _STACKED_ORDER):
            stack = self._history.windows_for(fits).stack(self._table, fits)
            found, doubtful = self._refitter(self.X).solve_stack(stack, fits, members)
        elif unfilled.all() or not 0 < self.count + self.spare <= span.stop - span.start:
            found, doubtful = self._blank(fits), np.ones(len(fits), bool)
        else:  # wide data must never become anything p x p
            shared = windows.shared(self._table[span], fits, None)[0]
            found, doubtful = self._refitter(self.X).solve_shared(shared, fits, members, dense=True)
        if scored and scores is None:
            scores = found.scores(windows.shared(self._table[span], fits, None)[0], self.count)
        return found, doubtful | unfilled, scores

    def _completed(self, found: Refits, redo: Flags, scores: Array | None) -> Batch:
        fits = found.fits
        for i in np.flatnonzero(redo):
            rows, own_scores = self._from_rows(fits[i], found, int(i))
            if scores is not None:
                scores[i] = 0
                scores[i, : len(own_scores)][:, rows - self.windows.starts[fits.start]] = own_scores
        return Batch(found, self.universe.members[fits.start : fits.stop], scores)

    def _blank(self, fits: range) -> Refits:
        q = 0 if self.Y is None else self.Y.shape[1]
        return Refits.blank(fits, self.count + self.spare, self.X.shape[1], q)

    def _with_targets(self, columns: Positions) -> Positions:
        return np.append(columns, np.arange(self.X.shape[1], self._table.shape[1]))

    def _in_lockstep(
        self, fits: range, members: Flags, *, scored: bool
    ) -> tuple[Refits, Flags, Array | None]:
        joint = self._joint[fits.start : fits.stop].any()
        windows = self.windows if joint or scored else self._history.windows_for(fits)
        span, live = windows.span(fits), np.flatnonzero(members.any(axis=0))
        table, columns, everyone = self._table[span], self._with_targets(live), members.shape[1]
        if len(live) < everyone:
            table, members = table.take(columns, axis=1), members[:, live]
            if windows.past is not None:
                windows = replace(windows, past=windows.past.of_columns(columns))
        refitter, guess = self._refitter(table[:, : len(live)]), None
        apart = np.zeros(len(table), bool)
        if joint:
            gaps = np.isnan(refitter.X[:])
            fit, row, column = self.universe.outliers_of(fits)
            apart |= gaps.any(axis=1)
            apart[row := row - span.start] = True
        shared, kept = windows.shared(table, fits, None if scored else apart)
        if joint:
            outliers = np.array(
                [fit - fits.start, kept.cumsum()[row] - 1, live.searchsorted(column)]
            )
            shared, guess, unsure = filled_together(refitter, shared, gaps[kept], outliers, members)
        found, doubtful = refitter.solve_shared(shared, fits, members, guess=guess)
        scores = found.scores(shared, self.count) if scored else None
        if len(live) < everyone:
            found, narrow = self._blank(fits), found
            found.place(slice(None), narrow, columns)
        return found, doubtful | unsure if joint else doubtful, scores

    def _from_rows(self, fit: int, found: Refits, i: int) -> tuple[Positions, Array]:
        """Make this window the i-th fit. Returns its rows and their scores."""
        rows, weights = self.windows.rows_of(fit)
        live = np.flatnonzero(self.universe.members[fit])
        found.place(slice(i, i + 1), self._blank(range(1)), np.arange(self._table.shape[1]))
        if not len(live):
            return rows, np.empty((0, len(rows)))
        X, Y = self.X[rows].take(live, axis=1), None if self.Y is None else self.Y[rows]
        _, row, column = self.universe.outliers_of(range(fit, fit + 1))
        X[rows.searchsorted(row), live.searchsorted(column)] = np.nan
        count = min(self.count + self.spare, *X.shape)
        if not self.universe.holed[fit]:
            one = decompose(X, weights, count, scale=self.scale, targets=Y)
        else:
            one, X = self.fresh(X, Y, weights, count)
        narrow = Refits.blank(
            range(1), self.count + self.spare, len(live), one.projections.shape[1]
        )
        narrow.put(0, one, weights.divisor)
        found.place(slice(i, i + 1), narrow, self._with_targets(live))
        scaling, V = one.scaling[: len(live)], one.spectrum.vectors
        V = V[: min(self.count, one.spectrum.rank) * bool(self.scored_below)]
        return rows, (V * scaling.gain) @ (X - scaling.mean).T
