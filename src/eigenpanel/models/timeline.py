"""What fits through time share: rows in order, their windows, and words on what was done."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import date
from numbers import Integral, Real
from time import monotonic
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.memory import require_memory
from eigenpanel.core.weights import RowWeights
from eigenpanel.core.window_fits import Batch, WindowFitter
from eigenpanel.core.window_gaps import Universe
from eigenpanel.core.windows import Windows
from eigenpanel.data.align import aligned, as_columns
from eigenpanel.data.cells import refuse_underflow, require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.order import dates_of, is_dated, time_order
from eigenpanel.data.panel import Panel, row_name
from eigenpanel.errors import DataWarning, InputError, counted, label, listing
from eigenpanel.models.options import Settings, require_flags, whole_number
from eigenpanel.models.sample import Sample, cleaned

T = TypeVar("T")

_PATIENCE = 2.0  # seconds before a progress bar appears
_UNCONVERGED = "Filling a window's gaps did not converge. Use fewer components, or more coverage."
_LARGEST = 1e140  # the squares of larger values, summed, may overflow
_SMALLEST = 1e-120  # a column that starts below this may have squares that underflow


@dataclass(frozen=True, eq=False)
class Timeline:
    """A table and perhaps its targets, oldest row first, in float64."""

    X: Array
    index: pd.Index
    columns: pd.Index
    targets: Panel | None
    one_target: bool
    settings: Settings
    coverage: float

    @staticmethod
    def of(
        X: object, y: object, scale: bool, missing: str, screen: float | None, coverage: float
    ) -> "Timeline":
        settings = Settings.checked(True, scale, missing, screen)
        if isinstance(coverage, bool) or not isinstance(coverage, Real) or not 0 < coverage <= 1:
            raise InputError(f"coverage must be above 0 and at most 1, not {coverage!r}.")
        if settings.missing in ("drop", "error") and screen is not None:
            raise InputError(
                f"screen makes gaps to be filled, which missing={missing!r} rules out. "
                "Leave out one of them (--screen 0 on the command line)."
            )
        panel, targets, one_target = as_panel(X), None, True
        (n, p), remedy = panel.shape, "Use fewer rows or series."
        require_memory(4 * n * p, f"Fitting windows of {n:,} rows of {p:,} series", remedy)
        if y is not None:
            targets, one_target = as_columns(y, "y")
            targets = aligned(targets, panel, "y")
            panel = replace(panel, index=targets.index)
            _require_usable(targets, "y", settings)
        _require_usable(panel, "X", settings)
        if (order := time_order(panel.index)) is not None:
            panel, targets = panel.with_rows(order), targets and targets.with_rows(order)
        values = np.ascontiguousarray(panel.values[:], np.float64)
        labels = panel.row_labels, panel.column_labels
        return Timeline(values, *labels, targets, one_target, settings, float(coverage))

    @property
    def Y(self) -> Array:
        if self.targets is None:
            raise InputError("y is None. Pass the series to explain.")
        return np.asarray(self.targets.values, np.float64)

    @property
    def observed_rows(self) -> Flags:
        if not (gaps := np.isnan(self.X)).any():
            return np.ones(len(gaps), bool)
        return np.asarray(~(gaps.any if self.settings.missing == "drop" else gaps.all)(axis=1))

    def windows(
        self, used: Flags, window: object, half_life: object, min_periods: object, step: object
    ) -> Windows:
        """The first ends at row `min_periods`, and each next one `step` rows later."""
        n = len(self.X)
        if isinstance(window, str) and window == "auto":
            window = 252 if half_life is None else None
        length = None if window is None else whole_number("window", window, 2)
        if half_life is not None:
            half_life = _half_life(half_life)
        if min_periods is not None:
            name, first = "min_periods", whole_number("min_periods", min_periods, 2)
        elif length is not None:
            name, first = "window", length
        else:
            name, first = "min_periods", 20 if half_life is None else max(20, round(half_life))
        if first > (length or first):
            raise InputError(f"min_periods={first} exceeds window={length}. Lower it.")
        if first > n:
            raise InputError(
                f"The first window needs {first:,} rows, and there are {n:,}. Lower {name}."
            )
        stops = np.arange(first, n + 1, whole_number("step", step, 1))
        return Windows.ending(stops, length, used, half_life)

    def count(self, n_components: object, windows: Windows, least: int) -> int:
        """None is all."""
        p, longest = self.X.shape[1], int((windows.stops - windows.starts).max())
        if n_components is None:
            return min(p, longest)
        if (count := whole_number("n_components", n_components, least)) > min(p, longest):
            raise InputError(
                f"n_components={count} is out of range: windows of {counted(longest, 'row')} and "
                f"{p:,} series have at most {counted(min(p, longest), 'component')}."
            )
        return count

    def fitter(self, windows: Windows, count: int, Y: Array | None = None) -> WindowFitter:
        settings = replace(self.settings, screen=None)
        universe = Universe.of(self.X, windows, self.coverage, self.settings.screen)
        if not universe.members.any():
            raise InputError(
                f"No series has values in {self.coverage:.0%} of the rows of any window. "
                "Lower coverage, or shorten the window."
            )

        def fresh(
            X: Array, Y: Array | None, weights: RowWeights, wanted: int
        ) -> tuple[Decomposition, Array]:
            sample = cleaned(Sample(Panel(X), weights, settings, Y), strict=False)
            sample.fill_gaps(count)
            if sample.fill is not None and not sample.fill.converged:
                warnings.warn(_UNCONVERGED, DataWarning, stacklevel=1)
            return sample.decompose(wanted), sample.values

        options = count, settings.scale, fresh, settings.fill_method
        return WindowFitter(self.X, Y, windows, universe, *options)

    def notes(self, fitter: WindowFitter) -> tuple[str, ...]:
        """On the rows and series that the windows left out, and the cells that they filled."""
        universe, found = fitter.universe, []
        if skipped := int((~fitter.windows.used).sum()):
            lack = "with a gap" if self.settings.missing == "drop" else "with no value"
            lack += " or no target" * (fitter.Y is not None)
            found.append(f"The windows skip {counted(skipped, 'row')} {lack}.")
        if not universe.members.all():
            sizes = universe.members.sum(axis=1)
            low, high = sizes.min(), sizes.max()
            found.append(
                f"A series takes part in a window if it has {100 * self.coverage:g}% of its rows: "
                f"{f'{low:,} to ' * int(low < high)}{high:,} of the {len(self.columns):,} do."
            )
        if len(never := self.columns[~universe.members.any(axis=0)]):
            found.append(f"No window has {listing(never)}.")
        if cells := len(np.unique(universe.outliers[1] * len(self.columns) + universe.outliers[2])):
            found.append(
                f"Took {counted(cells, 'value')} as missing in windows that put them more than "
                f"{self.settings.screen:g} interquartile ranges from the median."
            )
        if holed := int(universe.holed.sum()):
            found.append(f"Filled the gaps of {counted(holed, 'window')}, each from its own rows.")
        return tuple(found)

    def description(self, windows: Windows) -> str:
        """'1,008 windows of 252 rows, ending 2014-02-28 to 2018-02-27'."""
        lengths, (first, last) = (
            windows.stops - windows.starts,
            self.index[windows.stops[[0, -1]] - 1],
        )
        if lengths[0] < lengths[-1] and not windows.starts.any():
            text = counted(len(windows), "expanding window")
        else:
            up_to = "up to " * int(lengths[0] < lengths[-1])
            text = f"{counted(len(windows), 'window')} of {up_to}{lengths[-1]:,} rows"
        if windows.half_life is not None:
            text += f" with a half-life of {windows.half_life:g} rows"
        return f"{text}, ending {f'{row_name(first)} to ' * (len(windows) > 1)}{row_name(last)}"


def _half_life(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0.1 <= float(value) < np.inf:
        raise InputError(f"half_life must be a number of rows from 0.1 up, not {value!r}.")
    return float(value)


def _require_usable(panel: Panel, name: str, settings: Settings) -> None:
    values = panel.values[:]
    if (faint := ~(np.abs(values[0], dtype=np.float64) > _SMALLEST)).any():
        known = np.nan_to_num(values[:, faint])
        refuse_underflow(Panel(known, panel.column_labels[faint]), faint[faint])
    if max(float(values.max()), -float(values.min())) < _LARGEST:
        return
    require_finite(panel, name, gaps=settings.missing != "error")
    if (huge := (np.abs(values, dtype=np.float64) >= _LARGEST).any(axis=0)).any():
        raise InputError(
            f"{name} has values too large to square in {listing(panel.column_labels[huge])}. "
            "Rescale them."
        )


def batches_of(fitter: WindowFitter, use: Callable[[Batch], T], progress: bool) -> Iterator[T]:
    """Run the fits. A long run draws a bar on standard error, if that is a terminal."""
    require_flags(progress=progress)
    shown = progress and sys.stderr is not None and sys.stderr.isatty()
    due, bar = monotonic() + _PATIENCE, None
    with ExitStack() as stack:
        for done, result in fitter.run(lambda batch: (batch.refits.fits.stop, use(batch))):
            if shown and bar is None and monotonic() >= due:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                task = stack.enter_context(bar).add_task("Windows", total=len(fitter.windows))
            if bar is not None:
                bar.update(task, completed=done)
            yield result


def position_of(index: pd.Index, row: Any, name: str, *, before: bool = False) -> int:
    """Of the first row at or after `row`, or the last one at or `before` it.

    `row` is a date, such as "1984-12", or a label. Unless labels are numbers, it may be a position.
    """
    row = row.isoformat() if type(row) is date else row
    whole = isinstance(row, Integral) and not isinstance(row, bool)
    if whole and index.inferred_type != "integer":
        return min(row, len(index) - before) if row >= 0 else len(index) + int(row)
    labels = index if whole or not is_dated(index) else dates_of(index)
    assert labels is not None
    with suppress(KeyError, TypeError, ValueError):
        if whole or is_dated(index) or row in index:
            start, stop = labels.slice_locs(row, row)
            return int(stop - 1 if before else start)
    raise InputError(f"{name} must be a row's label, like {label(index[-1])}, not {row!r}.")


def spread_table(history: pd.DataFrame) -> pd.DataFrame:
    """Each column's last, lowest, median and highest value."""
    spread = history.quantile([0, 0.5, 1]).set_axis(["lowest", "median", "highest"])
    return pd.concat([history.iloc[-1].rename("last"), spread.T], axis=1)
