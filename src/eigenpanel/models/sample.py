"""The rows that a fit uses: screened, with their gaps filled or dropped, ready to decompose."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from eigenpanel.core.arrays import Array, Matrix, Positions, side_by_side
from eigenpanel.core.auto import count_automatically
from eigenpanel.core.conditional import fill_gaussian, stand_in
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.eigenvalues import correlation_eigenvalues
from eigenpanel.core.gaps import Fill, Observed, screen_limits, screened
from eigenpanel.core.lowrank import fill_low_rank
from eigenpanel.core.memory import require_memory
from eigenpanel.core.moments import Moments, NotFiniteError, moments_of
from eigenpanel.core.rank_search import automatic_rank, count_of_changes, count_of_gaussian
from eigenpanel.core.threads import threads_for
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.cells import naming_bad_cells, require_finite
from eigenpanel.data.notes import EMPTY, dropped_rows
from eigenpanel.data.order import time_order
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.options import Settings, enough_weight

T = TypeVar("T")

_FILL_ERROR = 5e-5  # at most, in standard deviations, where the other cells determine a gap


@dataclass(frozen=True)
class AutomaticCount:
    count: int
    of_changes: bool  # whether the columns are random walks, so that their changes were counted


@dataclass(eq=False)
class Sample:
    """If `observed` is set the panel has gaps, and `fill_gaps` comes before `decompose`."""

    panel: Panel
    weights: RowWeights
    settings: Settings
    targets: Array | None = None
    observed: Observed | None = None
    limits: Array | None = None  # of the screen
    notes: tuple[str, ...] = ()  # on what was screened and dropped
    kept: Positions | None = None  # the rows given that these are, after cleaning
    unscreened: Panel | None = None
    fill: Fill | None = None
    guess: Array | None = None  # a first one at the filled table
    _moments: Moments | None = None  # until they are used up by a decomposition

    def moments(self) -> Moments | None:
        """Of [X Y] unless it has gaps, and diagonal if it is wide. Reveals gaps not yet found."""
        X, (n, p) = self.panel.values, self.panel.shape
        if self.observed is None and self._moments is None:
            with threads_for(max(n, p), min(n, p), full=False):
                joint = X if self.targets is None else side_by_side(X, self.targets)
                self._moments = moments_of(joint, self.weights.values, diagonal=n < p)
        return self._moments

    @cached_property
    def automatic(self) -> AutomaticCount:
        X, weights, center = self.panel.values, self.weights, self.settings.center
        moments = self.moments()
        order = time_order(self.panel.index, strict=False)
        if center and (count := count_of_changes(X, weights, order)) is not None:
            return AutomaticCount(count, True)
        if self.observed is not None:
            if self.fill is not None and self.fill.expected and weights.effective_size > X.shape[1]:
                return AutomaticCount(
                    count_of_gaussian(self.observed, self.fill.expected[1]), False
                )
            count, self.guess = automatic_rank(self.observed)
            return AutomaticCount(count, False)
        found = correlation_eigenvalues(X, weights, center=center, moments=moments)
        return AutomaticCount(count_automatically(found), False)

    @property
    def weighted(self) -> bool:
        return self.weights.values is not None

    @property
    def keeps_scatter(self) -> bool:
        """The scatter lets `partial_fit` go on, and later gaps get the Gaussian fill."""
        n, p = self.panel.shape
        small = p <= 64 or (p <= 1000 and n >= 10 * p) or self.settings.missing == "gaussian"
        return small and self.fill is None

    @property
    def fill_method(self) -> str | None:
        shape = self.weights.rows, self.panel.shape[1]
        return None if self.observed is None else self.settings.fill_method(*shape)

    @property
    def values(self) -> Array:
        """The rows in float64, filled if they have been."""
        return (
            np.asarray(self.panel.values[:], np.float64) if self.fill is None else self.fill.values
        )

    def fill_gaps(self, rank: int | None = None, rough: float = 0) -> None:
        """A low-rank fill has the automatic rank if none is given, or one that leaves no noise.

        A `rough` fill stops at steps of about so many standard deviations.
        """
        if self.observed is None:
            return
        if self.fill_method == "gaussian" and self.observed.units.varies.any():
            self.fill = fill_gaussian(self.observed, rough / 10)
            return
        full = min(self.weights.distinct_rows - self.settings.center, len(self.observed.counts))
        rank = self.automatic.count if rank is None or rank >= full else rank
        self.fill = fill_low_rank(
            self.observed, rank, scale=self.settings.scale, start=self.guess, rough=rough
        )

    def decompose(self, wanted: int | float) -> Decomposition:
        X: Matrix = self.panel.values if self.fill is None else self.fill.values
        weights, moments, self._moments = self.weights, self._moments, None
        # Regression takes the filled rows as they are: it will predict from such rows too.
        if self.fill is not None and self.fill.expected is not None and self.targets is None:
            X, weights = stand_in(*self.fill.expected, weights)
        return decompose(
            X,
            weights,
            wanted,
            center=self.settings.center,
            scale=self.settings.scale,
            targets=self.targets,
            single=self.panel.single | (self.panel.values.dtype == np.float32),
            moments=moments,
            formed=self.keeps_scatter,
            doubt=0.0 if self.observed is None else _FILL_ERROR * self.observed.gap_shares**0.5,
        )


def on_sample(
    work: Callable[[Sample], T],
    panel: Panel,
    weights: RowWeights,
    settings: Settings,
    targets: Array | None = None,
) -> T:
    """Run `work` on the data as they are. Only if its sums show NaN are they searched for gaps."""
    sample = Sample(panel, weights, settings, targets)
    if settings.screen is None:
        with suppress(NotFiniteError):
            return work(sample)
    if settings.missing != "error" or settings.screen is not None:
        n, p = panel.shape
        remedy = "Pass the rows in pieces to fit_chunks, with missing='drop'."
        require_memory(5 * n * p, f"Screening or filling {n:,} rows of {p:,} columns", remedy)
    require_finite(panel, "X", gaps=settings.missing != "error")
    with naming_bad_cells(panel, gaps=True):
        return work(cleaned(sample))


def cleaned(sample: Sample, *, strict: bool = True) -> Sample:
    """Unless `strict`, as for a fold, an empty column is a constant and no row is dropped."""
    panel, weights, settings = sample.panel, sample.weights, sample.settings
    X, limits, notes = np.asarray(panel.values[:], np.float64), None, []
    used = np.ones(len(X), bool) if weights.values is None else weights.values > 0
    if settings.screen is not None:
        limits = screen_limits(X[used], settings.screen)
        X, given = screened(X, limits), X
        if count := int((np.isnan(X) & ~np.isnan(given))[used].sum()):
            notes.append(
                f"Took {counted(count, 'value')} more than {settings.screen:g} interquartile "
                "ranges from the median as missing."
            )
            if settings.missing == "error":
                raise InputError(f"{notes[0]} With missing='error' they cannot be filled.")
    gaps = np.isnan(X)
    if strict and (empty := gaps[used].all(axis=0)).any():
        raise InputError(
            f"There are no values in {listing(panel.column_labels[empty])}. "
            "Drop such columns (--exclude on the command line), or widen the dates."
        )
    drop = settings.missing == "drop"
    unwanted = (gaps.any(axis=1) if drop else gaps.all(axis=1)) & strict
    kept, targets = np.flatnonzero(~unwanted), sample.targets
    if strict and len(kept) < 2:
        remedy = "Fill the gaps instead, with missing='auto'." if drop else "A fit needs 2."
        raise InputError(f"Only {len(kept)} of {len(X):,} rows can be used. {remedy}")
    unscreened = None if limits is None else panel.with_rows(kept)
    if limits is not None:
        panel = replace(panel, values=X.astype(panel.values.dtype, copy=False))
    if len(kept) < len(X):
        reason = "with a gap" if drop else EMPTY
        notes.append(dropped_rows(panel.row_labels[unwanted], reason))
        panel, X, gaps = panel.with_rows(kept), X[kept], gaps[kept]
        weights = enough_weight(weights.of_rows(kept))
        targets = None if targets is None else targets[kept]
    observed = Observed(X, weights, settings.center) if gaps.any() else None
    return Sample(
        panel, weights, settings, targets, observed, limits, tuple(notes), kept, unscreened
    )
