"""The components of every window of a table, by the routes that `window_routes` chooses.

Narrow tables go through stacked moments, and wide ones, or those with gaps, through Lanczos in
lockstep. Any window that these cannot be trusted with is fitted from its own rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.history import History
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.shared import Patches
from eigenpanel.core.threads import blocks, in_parts, own_threads
from eigenpanel.core.weights import RowWeights
from eigenpanel.core.window_fill import filled_together
from eigenpanel.core.window_gaps import Universe
from eigenpanel.core.window_gaussian import GaussianFiller, with_fills
from eigenpanel.core.window_routes import FillMethod, Routes
from eigenpanel.core.windows import Windows

T = TypeVar("T")
# Rows with gaps, their targets and weights, and a count: their decomposition, and the rows filled.
FreshFit = Callable[[Array, Array | None, RowWeights, int], tuple[Decomposition, Array]]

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
    fill_method: FillMethod
    spare: int = 0  # as in `Refitter`
    # Windows come with their scores if they are shorter than this, or if any was fitted from its
    # rows. Zero means never.
    scored_below: int = 0
    least_squares: bool = False  # as in `Refitter`

    def run(self, use: Callable[[Batch], T]) -> Iterator[T]:
        """`use` of each batch, in order. Batches do not depend on the number of threads."""
        batches = self._routes.batches()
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
    def _gaussian_filler(self) -> GaussianFiller:
        return GaussianFiller(self._table, self.windows, self.universe)

    @cached_property
    def _routes(self) -> Routes:
        options = self.count, self.spare, self.scale, self.fill_method, bool(self.scored_below)
        return Routes(self.windows, self.universe, *options)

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
        own, windows = slice(fits.start, fits.stop), self.windows
        members, unfilled = self.universe.members[own], self.universe.holed[own]
        span, scores, fills = windows.span(fits), None, list[Patches]()
        if lockstep:
            found, doubtful, scores = self._in_lockstep(fits, members, scored=scored)
            unfilled = unfilled & ~self._routes.joint[own]
        elif self._routes.is_narrow(fits):
            stack = self._history.windows_for(fits).stack(self._table, fits)
            unfilled, filler = unfilled.copy(), self._gaussian_filler
            for run in self._routes.gaussian_runs(fits):
                part = slice(run.start - fits.start, run.stop - fits.start)
                good, cells = filler.fill(run, stack, part, with_cells=scored)
                unfilled[part] = ~good
                fills += cells
            found, doubtful = self._refitter(self.X).solve_stack(stack, fits, members)
        elif unfilled.all() or not 0 < self.count + self.spare <= span.stop - span.start:
            found, doubtful = self._blank(fits), np.ones(len(fits), bool)
        else:  # wide data must never become anything p x p
            shared = windows.shared(self._table[span], fits, None)[0]
            found, doubtful = self._refitter(self.X).solve_shared(shared, fits, members, dense=True)
        if scored and scores is None:
            shared = windows.shared(self._table[span], fits, None)[0]
            scores = found.scores(with_fills(shared, fills, span.start), self.count)
        void = self.universe.with_void_rows(self.X, windows, fits)
        return found, doubtful | unfilled | void, scores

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
        joint = self._routes.joint[fits.start : fits.stop].any()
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
        if 1 < len(kept := np.flatnonzero(~np.isnan(X).all(axis=1))) < len(rows):  # as `PCA` does
            rows, weights = rows[kept], weights.of_rows(kept)
            X, Y = X[kept], None if Y is None else Y[kept]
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
