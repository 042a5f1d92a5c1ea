"""From the input options to the rows and columns that a command fits."""

import csv
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Flags
from eigenpanel.data.kinds import trending_columns
from eigenpanel.data.notes import empty_rows, noted, without_rows
from eigenpanel.data.panel import row_name
from eigenpanel.data.transforms import codes_of, prepared
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.io.source import matching_names
from eigenpanel.io.table import read_table

Names = str | list[str]  # as typed, with commas between them, or already apart
Kinds = str | Mapping[str, str | int]  # one transform, or each column's transform or code

_AUTHORS_SCREEN = 10.0  # interquartile ranges, as in McCracken and Ng (2016)


@dataclass(frozen=True, eq=False)
class Loaded:
    frame: pd.DataFrame  # with notes on every step, and the target if there is one
    target: str | None
    coded: bool  # whether the file's own transformation codes were applied
    kinds: Mapping[Hashable, Any]  # each column's transform or code

    def predictors_and_target(self, lag: int = 0) -> tuple[pd.DataFrame, pd.Series]:
        X, y = split_target(self.frame, self.target, lag)
        if y.count() < 2:
            raise InputError(f"Only {counted(y.count(), 'row')} with {self.target!r} can be used.")
        return without_rows(X, y.isna().to_numpy(), f"without {self.target!r}"), y.dropna()

    def settings(self, scale: bool | None, missing: str, screen: float | None) -> dict[str, Any]:
        """Coded files mix units, and their authors standardise and screen them."""
        if missing == "error":
            _refuse_gaps(self.frame)
        screens = self.coded and screen is None and missing != "error"
        if steps := ["standardised"] * (self.coded and scale is None) + ["screened"] * screens:
            noted(self.frame, f"The series are {' and '.join(steps)}, as is usual with such codes.")
        return {
            "scale": self.coded if scale is None else scale,
            "missing": missing,
            "screen": _AUTHORS_SCREEN if screens else screen or None,
        }


def split_target(
    frame: pd.DataFrame, target: str | None, lag: int
) -> tuple[pd.DataFrame, pd.Series]:
    if frame.shape[1] == 1:
        raise InputError(f"There is no series besides the target {target!r} to use.")
    X, y = frame.drop(columns=target), frame[target]
    if lag:
        X, y = X.shift(lag).iloc[lag:], y.iloc[lag:]
        noted(X, f"Paired each target with the predictors of {counted(lag, 'row')} earlier.")
    return X, y


def unusable(X: pd.DataFrame, missing: str) -> Flags:
    """The rows that a fit leaves out."""
    values = X.to_numpy()
    return np.isnan(values).any(axis=1) if missing == "drop" else empty_rows(values)


def usable_rows(frames: Iterable[pd.DataFrame], missing: str) -> Iterator[pd.DataFrame]:
    return (kept for X in frames if len(kept := X[~unusable(X, missing)]))


def read(
    *, files: Sequence[str], columns: Names | None, target: str | None = None, **options: Any
) -> pd.DataFrame:
    return read_table(files, columns=wanted_columns(columns, target), **options)


def wanted_columns(columns: Names | None, target: str | None) -> list[str] | None:
    return None if columns is None else [*names_in(columns), *filter(None, [target])]


def load(
    *,
    exclude: str | None,
    start: str | None,
    end: str | None,
    transform: Sequence[str],
    target: str | None = None,
    by_default: Kinds = "auto",
    **options: Any,
) -> Loaded:
    """`by_default` is the transform of the series that `transform` does not cover."""
    frame, target = selected(read(target=target, **options), exclude, target)
    optional = frame.columns[frame.notna().any()].drop(target, errors="ignore")
    named, others, coded = transforms_for(frame, transform, by_default)
    # Codes define the series, so they reach back before --start.
    frame, kinds = prepared(frame if coded else _between(frame, start, end), named, None, others)
    kinds = dict.fromkeys(frame.columns, kinds) if isinstance(kinds, str) else kinds
    frame = _between(frame, start, end) if coded else frame
    if options["columns"] is None and len(absent := optional[frame[optional].isna().all()]):
        if len(absent) == frame.shape[1]:
            raise InputError("No value is left to fit. Check --start, --end and --transform.")
        sentence = f"Left out {len(absent):,} series with no value left: {listing(absent)}."
        frame = noted(frame.drop(columns=absent), sentence)
    if not transform and by_default == "none":
        note_trends(frame)
    return Loaded(frame, target, coded, kinds)


def selected(
    frame: pd.DataFrame, exclude: str | None, target: str | None
) -> tuple[pd.DataFrame, str | None]:
    """The frame without the excluded series, and the target as the file spells it."""
    if exclude is not None:
        frame = frame.drop(columns=matching_names(names_in(exclude), list(frame.columns)))
        if not frame.shape[1]:
            raise InputError("--exclude leaves no series.")
    return frame, None if target is None else matching_names([target], list(frame.columns))[0]


def note_trends(frame: pd.DataFrame) -> None:
    if len(levels := trending_columns(frame)):
        remedy = "codes" if codes_of(frame) else "returns (prices) or --transform diff (rates)"
        noted(
            frame,
            f"These series look like trending levels, and are used as they are: {listing(levels)}. "
            f"For their changes use --transform {remedy}.",
        )


def names_in(given: Names) -> list[str]:
    if not isinstance(given, str):
        return given
    names = next(csv.reader([given.replace("\n", ",")], skipinitialspace=True), [])
    return [name for name in names if name]


def transforms_for(
    frame: pd.DataFrame, given: Sequence[str], default: Kinds
) -> tuple[dict[str, str], str, bool]:
    """The kinds of the columns that were named, that of the others, and whether codes apply.

    Codes in `default` replace those on the frame.
    """
    columns, named, bare = list(frame.columns), {}, set()
    for item in (item for text in given for item in names_in(text)):
        column, _, kind = item.rpartition("=")
        if column:
            named[matching_names([column], columns)[0]] = kind.strip().lower()
        else:
            bare.add(kind.strip().lower())
    if len(bare) > 1:
        raise InputError(f"--transform cannot be both {listing(sorted(bare))}. Use COL=kind.")
    others = bare.pop() if bare else default
    if not isinstance(others, str):
        known = dict(zip(matching_names(list(others), columns), others.values(), strict=True))
        if codes := {name: kind for name, kind in known.items() if isinstance(kind, int)}:
            frame.attrs["codes"] = codes
        named = {name: kind for name, kind in known.items() if isinstance(kind, str)} | named
        others = "codes" if codes else "none"
    return named, others, codes_of(frame) is not None and others in ("auto", "codes")


def within(frame: pd.DataFrame, start: str | None, end: str | None) -> pd.DataFrame:
    if start is None and end is None:
        return frame
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise InputError("--start and --end need a date column, and this file has none.")
    return frame.loc[_checked(start, "--start") : _checked(end, "--end")]


def _between(frame: pd.DataFrame, start: str | None, end: str | None) -> pd.DataFrame:
    if start is None and end is None:
        return frame
    kept = within(frame, start, end)
    return noted(kept, kept_sentence(len(kept), kept.index, frame.index))


def kept_sentence(count: int, kept: pd.Index, dates: pd.Index) -> str:
    """Only the ends of the dates that were `kept`, and of all the `dates`, are read."""
    if not count:
        raise InputError(f"No row lies between --start and --end. The file runs {_span(dates)}.")
    return f"Kept {counted(count, 'row')}, {_span(kept)}."


def _checked(date: str | None, option: str) -> str | None:
    """As text, so that '2020-06' as an end takes in the whole month."""
    iso = r"\d{4}(-\d\d?(-\d\d?([T ]\d\d:\d\d(:\d\d)?)?)?|\d{4})?"
    if date is None or (
        re.fullmatch(iso, date) and pd.notna(pd.to_datetime(date, errors="coerce"))
    ):
        return date
    raise InputError(f"{option} must be a date such as 2007, 2007-01 or 2007-01-31, not {date!r}.")


def _span(dates: pd.Index) -> str:
    return f"from {row_name(dates[0])} to {row_name(dates[-1])}"


def _refuse_gaps(frame: pd.DataFrame) -> None:
    gaps = frame.isna()
    worst = gaps.sum().sort_values(ascending=False, kind="stable")
    if len(names := worst.index[worst > 0]):
        holes = frame.index[gaps[names[0]].to_numpy()]
        raise InputError(
            f"There are gaps in {listing(names)}. {names[0]!r} lacks "
            f"{counted(len(holes), 'value')} between {row_name(holes[0])} and "
            f"{row_name(holes[-1])}. Leave those series or dates out, fill the gaps with "
            "--missing auto, or drop their rows with --missing drop."
        )
