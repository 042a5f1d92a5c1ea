"""Dates as people write them. One spelling is chosen for a whole column, never cell by cell."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenpanel.errors import InputError

_TIME = r"(?:[T ]\s*(\d{1,2}:\d\d.*))?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s+"
_ORDINAL = r"(?:st|nd|rd|th)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Written so that Arrow's regular expressions can take it too. It is to be matched in any case.
DATE_SHAPE = (
    rf"(?:{_WEEKDAY})?(?:\d{{1,4}}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?|年\d\d?月)\d{{1,4}}[.日]?"
    r"|(?:1[6-9]|2\d)\d\d(?:(?:[-/M]|-M|-?W)\d\d?|[-:\s]?Q[1-4])"
    r"|Q[1-4][-/\s]?\d{4}|\d\d?[-/]\d{4}|[1-4]Q\d{2,4}"
    rf"|(?:1[6-9]|2\d)\d\d[-\s]{_MONTH}"
    rf"|(?:\d{{1,4}}{_ORDINAL}?[-/.\s]*)?{_MONTH}[-/,\s]*\d{{1,4}}{_ORDINAL}?"
    r"(?:[-/,\s]+\d{2,4})?)(?:[T\s]\s*\d\d?:\d\d.*)?"
)
_LOOKS_LIKE_A_DATE = re.compile(DATE_SHAPE, re.IGNORECASE)
_YEAR_FIRST = "%y %m %d"
_ORDERS = {"%m %d": "month", "%d %m": "day", "%y %m": "year"}
# Tried on text whose separators have become single spaces.
_SPELLINGS = (
    *("%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y", _YEAR_FIRST),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%Y"),
)


def is_plain_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdecimal()


def looks_like_a_date(text: str) -> bool:
    """Whether text has a date's shape. Plain digits do not, since they may be a number."""
    if is_plain_number(text):  # most cells, settled in a fifth of the time
        return False
    return _LOOKS_LIKE_A_DATE.fullmatch(text.strip()) is not None


def is_digit_date(text: str) -> bool:
    """Whether text is a valid YYYYMM or YYYYMMDD."""
    return re.fullmatch(r"(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])([0-3]\d)?", text) is not None


def iso_dates(text: pa.Array | pa.ChunkedArray) -> pd.DatetimeIndex | None:
    """ISO dates without an offset have one reading, which Arrow finds ten times as fast."""
    with suppress(ValueError):
        if not text.null_count and text.type in (pa.string(), pa.large_string()):
            dates = pd.DatetimeIndex(text.cast(pa.timestamp("us")).to_numpy())
            return dates if _text_unit() == "us" else dates.as_unit(_text_unit())
    return None


@cache
def _text_unit() -> str:
    """That of the dates which pandas reads from text."""
    return str(pd.to_datetime(["2000-01-01"]).unit)


def parse_dates(
    text: pd.Series,
    where: Callable[[int], str],
    *,
    day_first: bool | None = None,
    note: Callable[[str], object] = lambda _: None,
) -> pd.DatetimeIndex:
    """Read a column of text as dates. `where` names a position for an error message.

    `note` is given a sentence for each thing that had to be assumed.

    >>> parse_dates(pd.Series(["12/1/99", "13/1/99", "3/1/00"]), str).strftime("%F").tolist()
    ['1999-01-12', '1999-01-13', '2000-01-03']
    """
    if len(text) and (iso := iso_dates(pa.array(text))) is not None:
        return iso
    text = text.fillna("").str.strip().reset_index(drop=True)
    if text[:1].str.contains(r":\d\d.*[A-Z+-]").any():
        text = _in_plain_zones(text)
    if text.str.match(r"\d{4}-\d\d-\d\d").all():
        return _from_iso(text, where)
    text = text.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    if (counted := _from_counts(text)) is not None:
        note(f"Read numbers such as {text.iloc[0]!r} as dates: that one is {counted[0]:%Y-%m-%d}.")
        return counted
    day = text.str.replace(rf"{_TIME}$", "", regex=True)
    words = _in_words(day)
    readings = {s: _read(words, s) for s in _SPELLINGS if _read(words[:20], s).notna().any()}
    if day_first is not None:
        ruled_out = "%m %d" if day_first else "%d %m"
        readings = {s: d for s, d in readings.items() if not s.startswith((ruled_out, "%y"))}
    whole = {spelling: dates for spelling, dates in readings.items() if dates.notna().all()}
    order = "" if day_first is None else f" read {'day' if day_first else 'month'} first"
    if not readings:
        raise InputError(
            f"{where(0)}: {text.iloc[0]!r} is not a date in a known spelling{order}. "
            "Write the dates as YYYY-MM-DD."
        )
    if not whole:
        best = min(readings.values(), key=lambda dates: dates.isna().sum())
        raise _not_a_date(text, int(best.isna().argmax()), where, order)
    spelling = _choose(whole, text)
    dates = whole[spelling]
    open_order = (dates.day <= 12) & (dates.day != dates.month)
    if day_first is None and spelling[:5] in _ORDERS and (open_order.any() or _YEAR_FIRST in whole):
        example = text.iloc[int(open_order.argmax())]
        note(f"Read dates such as {example!r} {_ORDERS[spelling[:5]]} first.")
    numbered = "%Y %m" in whole and not re.fullmatch(r"\d{4}(-0|[Mm]0?)\d", text.iloc[0])
    if numbered and set(dates.month) == {1, 2, 3, 4} and dates.year.nunique() > 1:
        note(f"Read dates such as {text.iloc[0]!r} as quarters.")
        return _from_parts(dates.year, 3 * dates.month - 2, 1)
    if (day == text).all():
        return dates
    time = text.str.extract(rf"{_TIME}$")[0].fillna("0:00").str.upper()
    # Few distinct times of day occur, so reading each in its own spelling is cheap.
    clock = pd.to_datetime("2000-01-01 " + time, format="mixed", errors="coerce", utc=True)
    if clock.isna().any():
        raise _not_a_date(text, int(clock.isna().to_numpy().argmax()), where)
    return dates + pd.TimedeltaIndex(clock - pd.Timestamp("2000-01-01", tz="UTC"))


def _in_plain_zones(text: pd.Series) -> pd.Series:
    """Midnight in any time zone means that calendar day. Other times keep their offset alone."""
    midnight = (
        r"[T ]00:00(?::00(?:\.0+)?)? ?(?:Z|UTC|GMT|[A-Z]{1,3}[SDE]T)?(?:[+-]\d\d(?::?\d\d)?)?$"
    )
    if text.str.contains(midnight).all():
        return text.str.replace(midnight, "", regex=True)
    return text.str.replace(r" ?(?:UTC|GMT)([+-]|$)", r"\1", regex=True)


def _from_iso(text: pd.Series, where: Callable[[int], str]) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(
        pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True, cache=False)
    )
    if dates.hasnans:
        raise _not_a_date(text, int(dates.isna().argmax()), where)
    return dates.tz_localize(None)


def _from_counts(text: pd.Series) -> pd.DatetimeIndex | None:
    """Unix seconds or milliseconds, a year and its quarter as in 19901, or a spreadsheet's days."""
    if text.str.fullmatch(r"(?:1[6-9]|20)\d\d[1-4]").all() and text.nunique() >= 8:
        return _from_parts(text.str[:4].astype(int), 3 * text.str[4].astype(int) - 2, 1)
    for digits, unit in (10, "s"), (13, "ms"):
        if text.str.fullmatch(rf"1[0-8]\d{{{digits - 2}}}").all():
            return pd.DatetimeIndex(pd.to_datetime(text.astype("int64"), unit=unit))
    # Counts that stay below 30,000 could as well be SAS or Stata days.
    if text.str.fullmatch(r"[1-6]\d{4}(?:\.\d+)?").all() and text.astype(float).max() >= 30_000:
        days = pd.to_datetime(text.astype(float), unit="D", origin="1899-12-30")
        return pd.DatetimeIndex(days).round("s")
    return None


def _in_words(day: pd.Series) -> pd.Series:
    """'2024-Q2' becomes '2024 4', '20240131' '2024 01 31', and 'March 5, 2024' 'mar 5 2024'."""
    words = day.str.lower().str.replace(f"^{_WEEKDAY}", "", regex=True)
    words = words.str.replace(rf"(\d){_ORDINAL}", r"\1", regex=True)
    words = words.str.replace(r"^([1-4])q(\d{4})$", r"\2 q\1", regex=True)
    if words.str.fullmatch(r"\d{4}\.0\d").any():  # after 1871.09, October has lost its zero
        words = words.str.replace(r"\.1$", ".10", regex=True)
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3", regex=True)
    words = words.str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
    for quarter in range(1, 5):
        words = words.str.replace(f"q{quarter}", f" {3 * quarter - 2} ")
    words = words.str.replace(r"(\d)-?m(\d)", r"\1 \2", regex=True)
    return words.str.replace(r"[-/.,:\s年月日]+", " ", regex=True).str.strip()


def _read(words: pd.Series, spelling: str) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(pd.to_datetime(words, format=spelling, errors="coerce"))
    return _with_centuries(dates) if "%y" in spelling and not dates.hasnans else dates


def _with_centuries(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Put two-digit years on a shortest stretch of time that ends between 1950 and 2049.

    If that breaks the order of the rows and the years 1950 to 2049 keep it, take those.
    """
    digits = dates.year.to_numpy() % 100
    seen = np.unique(digits)
    gaps = np.diff(seen, append=seen[0] + 100)
    ends = seen[gaps == gaps.max()].tolist()
    ends = [end for end in (digits[-1], digits[0]) if end in ends] or ends[:1]
    readings = [
        _from_parts(1950 + (end + 50) % 100 - (end - digits) % 100, dates.month, dates.day)
        for end in (*ends, 49)
    ]
    return next(filter(_in_order, readings), readings[0])


def _in_order(dates: pd.DatetimeIndex) -> bool:
    return dates.is_monotonic_increasing or dates.is_monotonic_decreasing


def _from_parts(year: object, month: object, day: object) -> pd.DatetimeIndex:
    parts = pd.DataFrame({"year": year, "month": month, "day": day})
    return pd.DatetimeIndex(pd.to_datetime(parts, errors="coerce"))


def _choose(readings: dict[str, pd.DatetimeIndex], text: pd.Series) -> str:
    """The one spelling that the column as a whole supports."""

    def monthly(dates: pd.DatetimeIndex) -> bool:
        return dates.day.nunique() == 1 and dates.year.nunique() > 1

    def oddity(dates: pd.DatetimeIndex) -> tuple[bool, bool, pd.Timedelta]:
        """Real rows are in order, and mark the starts or ends of months or lie close together."""
        periods = dates.is_month_start.all() or dates.is_month_end.all()
        return not _in_order(dates), not periods, dates.max() - dates.min()

    if _YEAR_FIRST in readings and len(readings) > 1:  # 24/12/31 is rare, so it needs evidence
        readings = dict(readings)
        year_first = readings.pop(_YEAR_FIRST)
        if _in_order(year_first) and not any(map(_in_order, readings.values())):
            return _YEAR_FIRST
        likelier = oddity(year_first) < min(map(oddity, readings.values()))
        if likelier or (_in_order(year_first) and "-" in text.iloc[0]):
            raise InputError(
                f"Dates such as {text.iloc[0]!r} may start or end with the year. Write them as "
                "YYYY-MM-DD or, if the year is last, use --day-first or --month-first."
            )
    first, *others = readings.values()
    if all(first.equals(other) for other in others):
        return next(iter(readings))
    if len(regular := [spelling for spelling, dates in readings.items() if monthly(dates)]) == 1:
        return regular[0]
    example = text.iloc[int((first != others[0]).argmax())]
    raise InputError(
        f"Dates such as {example!r} can be read day first or month first. Say which with "
        "--day-first or --month-first (day_first= in read_table), or write them as YYYY-MM-DD."
    )


def _not_a_date(
    text: pd.Series, position: int, where: Callable[[int], str], order: str = ""
) -> InputError:
    found = f"{text.iloc[position]!r} is not a date like the others{order}"
    problem = found if text.iloc[position] else "the date is missing"
    return InputError(f"{where(position)}: {problem}. Correct it or remove that row.")
