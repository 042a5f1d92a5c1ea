"""The order of rows in time."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Positions
from eigenpanel.data.dates import is_digit_date, looks_like_a_date, parse_dates
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError

DATE_KINDS = {"date", "datetime", "datetime64", "period"}  # as pandas infers them


def _by_position(position: int) -> str:
    return f"Row {position}"


def dates_of(index: pd.Index | None) -> pd.Index | None:
    """The dates that an index holds, in whatever form. None if it holds something else."""
    if index is None or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return index
    if isinstance(index, pd.MultiIndex):
        levels = (dates_of(index.get_level_values(i)) for i in range(index.nlevels))
        return next((dates for dates in levels if dates is not None), None)
    if isinstance(index, pd.CategoricalIndex):
        return dates_of(index.astype(object))
    kind = index.inferred_type
    if kind in DATE_KINDS:
        return pd.PeriodIndex(index) if kind == "period" else pd.DatetimeIndex(index)
    head = [str(label) for label in index[:50]] if kind in ("string", "integer") else []
    if head and (looks_like_a_date(head[0]) or all(map(is_digit_date, head))):
        return parse_dates(index.astype(str).to_series(), _by_position).rename(index.name)
    return None


def oldest_first(dates: pd.Index, where: Callable[[int], str] = _by_position) -> Positions:
    """The positions that sort `dates`, which must be distinct. `where` names a position.

    >>> oldest_first(pd.DatetimeIndex(["2024-01-03", "2024-01-01", "2024-01-02"]))
    array([1, 2, 0])
    """
    if dates.hasnans:
        raise InputError(
            f"{where(int(dates.isna().argmax()))} has no date. Add it or drop the row."
        )
    in_order = dates.is_monotonic_increasing  # first, so that pandas needs no hash table below
    if not dates.is_unique:
        again = int(dates.duplicated().argmax())
        raise InputError(
            f"{where(again)} has the duplicate date {row_name(dates[again])}. "
            "Keep one row per date, with one column per series."
        )
    return np.arange(len(dates)) if in_order else dates.argsort()


def ages(index: pd.Index | None, n_rows: int) -> Positions:
    """How many rows each lies before the latest: by date if there are dates, else by position."""
    age = np.arange(n_rows)[::-1]
    dates = dates_of(index)
    return age if dates is None else age[np.argsort(oldest_first(dates))]


def usable_dates(index: pd.Index | None) -> pd.Index | None:
    try:
        return dates_of(index)
    except InputError:  # labels that only start like dates
        return None


def is_dated(index: pd.Index | None) -> bool:
    return usable_dates(index) is not None


def time_order(index: pd.Index | None, *, strict: bool = True) -> Positions | None:
    """The positions that sort dated rows, or None if they are in order or have no dates.

    Repeated or missing dates are refused if `strict`, and otherwise count as no dates.
    """
    dates = usable_dates(index)
    if dates is None or (dates.is_monotonic_increasing and dates.is_unique):
        return None
    return oldest_first(dates) if strict or (dates.is_unique and not dates.hasnans) else None


def span_of(index: pd.Index | None) -> pd.Index | None:
    """The first and the last date."""
    dates = usable_dates(index)
    return None if dates is None else dates[[dates.argmin(), dates.argmax()]]
