"""From the input options to the rows and columns that a command fits."""

import csv
import re

import pandas as pd

from eigenpanel.data.kinds import trending_columns
from eigenpanel.data.notes import noted, without_rows
from eigenpanel.data.panel import row_name
from eigenpanel.data.transforms import prepare
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.io.source import matching_names
from eigenpanel.io.table import read_table


def load(
    *,
    file: str,
    columns: str | None,
    start: str | None,
    end: str | None,
    transform: str | None,
    missing: str,
    day_first: bool | None,
    decimal: str | None,
    target: str | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """X, with notes on every step, and the target if there is one."""
    chosen = None
    if columns is not None:
        names = next(csv.reader([columns.replace("\n", ",")], skipinitialspace=True), [])
        chosen = [name for name in [*names, target] if name]
    frame = read_table(file, columns=chosen, day_first=day_first, decimal=decimal)
    frame = _between(frame, start, end)
    if transform is not None:
        frame = prepare(frame, transform)
    if target is not None:
        [target] = matching_names([target], list(frame.columns))
        if frame.shape[1] == 1:
            raise InputError(f"There is no series besides the target {target!r} to regress it on.")
        frame = without_rows(frame, frame[target].isna(), f"without {target!r}")
    if frame.empty:
        raise InputError("No row is left to fit. Check --start, --end and the columns.")
    frame = _without_gaps(frame, drop=missing == "drop")
    if transform is None and len(levels := trending_columns(frame)):
        noted(
            frame,
            f"These series look like trending levels, and are used as they are: {listing(levels)}. "
            "For their changes use --transform returns (prices) or --transform diff (rates).",
        )
    return (frame, None) if target is None else (frame.drop(columns=target), frame[target])


def _between(frame: pd.DataFrame, start: str | None, end: str | None) -> pd.DataFrame:
    if start is None and end is None:
        return frame
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise InputError("--start and --end need a date column, and this file has none.")
    kept = frame.loc[_checked(start, "--start") : _checked(end, "--end")]
    if kept.empty:
        raise InputError(f"No row lies between --start and --end. The file runs {_span(frame)}.")
    return noted(kept, f"Kept {counted(len(kept), 'row')}, {_span(kept)}.")


def _checked(date: str | None, option: str) -> str | None:
    """As text, so that '2020-06' as an end takes in the whole month."""
    iso = r"\d{4}(-\d\d?(-\d\d?([T ]\d\d:\d\d(:\d\d)?)?)?|\d{4})?"
    if date is None or (
        re.fullmatch(iso, date) and pd.notna(pd.to_datetime(date, errors="coerce"))
    ):
        return date
    raise InputError(f"{option} must be a date such as 2007, 2007-01 or 2007-01-31, not {date!r}.")


def _span(frame: pd.DataFrame) -> str:
    return f"from {row_name(frame.index[0])} to {row_name(frame.index[-1])}"


def _without_gaps(frame: pd.DataFrame, *, drop: bool) -> pd.DataFrame:
    gaps = frame.isna()
    incomplete = gaps.any(axis=1)
    if not incomplete.any():
        return frame
    complete = int((~incomplete).sum())
    if drop and complete >= 2:
        return without_rows(frame, incomplete, "with a gap")
    worst = gaps.sum().sort_values(ascending=False, kind="stable")
    names = worst.index[worst > 0]
    holes = frame.index[gaps[names[0]].to_numpy()]
    remedies = "Leave those series out with --columns"
    if isinstance(frame.index, pd.DatetimeIndex):
        remedies += ", or narrow the dates with --start and --end"
    if complete >= 2:
        remedies += f", or fit the {complete:,} complete rows of {len(frame):,} with --missing drop"
    raise InputError(
        f"There are gaps in {listing(names)}. {names[0]!r} lacks {counted(len(holes), 'value')} "
        f"between {row_name(holes[0])} and {row_name(holes[-1])}. {remedies}."
    )
