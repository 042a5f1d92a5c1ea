"""Which rows are observations, and which follow one another. Each row is judged by its past."""

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.data.notes import noted, without_empty_rows, without_rows
from eigenpanel.data.order import dates_of, oldest_first

_STRAY_SHARE = 0.1
_LONG_DAYS, _LONG_STEPS = 31, 6
STRAY = "on which almost no live series has a value"


def trading_rows(frame: pd.DataFrame, *, keep_strays: bool = False) -> pd.DataFrame:
    """Oldest first, without holidays, and without days on which almost no live series has a value.

    Such a stray day would take two changes from every other series.
    """
    if (dates := dates_of(frame.index)) is not None:
        frame = frame if dates is frame.index else frame.set_axis(dates)
        if not (dates.is_monotonic_increasing and dates.is_unique):
            frame = noted(frame.iloc[oldest_first(dates)], "Sorted the rows oldest first.")
    if _has_full_columns(frame.to_numpy()):
        return frame
    frame = without_empty_rows(frame)
    if dates is None:
        return frame
    counts = frame.count(axis=1)
    if keep_strays or counts.min() > _STRAY_SHARE * counts.max():
        return frame
    # The second emptiest of the last five rows: weekly series among daily ones are not live.
    live = counts.rolling(5, min_periods=1).quantile(0.25, interpolation="higher").shift()
    stray = (counts <= _STRAY_SHARE * live) & (_steps_in_days(frame.index) < 7)
    return without_rows(frame, stray.to_numpy(), STRAY)


def _has_full_columns(values: Array) -> bool:
    """Whether enough of the columns lack nothing for no row to be empty or a stray."""
    sample = values[:, : int(_STRAY_SHARE * values.shape[1]) + 1]
    return not np.isnan(sample.min(initial=0))


def after_long_gaps(index: pd.Index) -> Flags:
    """The rows that come over a month, and over six of the recent steps, after the one before.

    >>> after_long_gaps(pd.to_datetime(["2002-02-14", "2002-02-15", "2006-02-09", "2006-02-10"]))
    array([False, False,  True, False])
    """
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return np.zeros(len(index), bool)
    steps = _steps_in_days(index)
    if not (long := steps > _LONG_DAYS).any():
        return long
    usual = pd.Series(steps).rolling(5, min_periods=1).median().shift().to_numpy()
    return long & (steps > _LONG_STEPS * usual)


def _steps_in_days(dates: pd.Index) -> Array:
    """NaN for the first row."""
    times = dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates
    ticks, steps = times.asi8, np.full(len(times), np.nan)
    day = np.timedelta64(1, "D") / np.timedelta64(1, times.unit)
    np.divide(ticks[1:] - ticks[:-1], day, out=steps[1:])
    return steps
