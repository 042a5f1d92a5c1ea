"""What a cell is by its shape, and what a column is by its name and first cells."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count, pairwise

from eigenpanel.data.dates import is_digit_date, is_plain_number, looks_like_a_date
from eigenpanel.io.numbers import MISSING

DATE_NAME = re.compile(
    r"(?i:<?(.*[\s_]|sas|cal|data)?(dates?|datetime|timestamp|datum|yyyy(mm(dd)?|q))>?"
    r"|time[\s_]period)|\w+Date"
)
PERIOD_NAME = re.compile(r"(?i)|(open[\s_]?)?time|day|month|monat|quarter|year|yr|jahr|period")
# Names that can only mean which series a row belongs to, and names that may.
TICKER_NAME = re.compile(
    r"(?i)<?(ticker|symbol|tic|ric|isin|cusip|sedol|l?permno|gvkey|secid|series[\s_]?id)>?"
)
ID_NAME = re.compile(rf"{TICKER_NAME.pattern}|(.*[\s_.])?(id|code)|permco")
YEAR = re.compile(r"(1[6-9]|2[01])\d\d")
DIGIT_PERIOD = re.compile(rf"{YEAR.pattern}(\d\d){{0,2}}")  # YYYY, YYYYMM or YYYYMMDD
DATING_ROWS = 50  # in which the date column is looked for

_FIGURE = re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+|(?<=[.,]\d)[KMB]|(?<=[.,]\d\d)[KMB])?")
_UNIX_TIME = re.compile(r"\d{10}|\d{13}")
_DAY_COUNT = re.compile(r"[34]\d{4}")  # a spreadsheet's, from 1982 to 2036
_DOTTED_MONTH = re.compile(rf"{YEAR.pattern}\.\d\d?|\d\d?\.{YEAR.pattern}")
_DATE_PARTS = (
    (r"year|yr|yyyy|jahr", YEAR.pattern),
    (r"month|mon?|mm|monat|quarter|qtr|period", r"[mq]?\d\d?|[a-z]{3,9}\.?"),
    (r"day|dd|tag", r"\d\d?"),
)


def is_figure(cell: str) -> bool:
    """Whether a cell has digits, and no letters but an exponent's or a multiple's."""
    return _FIGURE.fullmatch(cell) is not None


def is_fraction(cell: str) -> bool:
    return is_figure(cell) and re.search(r"[.,]\d*[1-9]", cell) is not None


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_figure(cell)


def is_text(cells: Sequence[str]) -> bool:
    """Whether cells hold words or dates, and no number."""
    if cells and is_plain_number(cells[0]):  # most columns, settled at once
        return False
    textual = (is_word(cell) or looks_like_a_date(cell) for cell in cells if cell not in MISSING)
    return next(textual, False) and all(textual)


def mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    half = len(cells) // 2 + 1
    passed = len(list(filter(test, cells[:half])))
    return passed == half or (passed > 0 and passed + len(list(filter(test, cells[half:]))) >= half)


def find_dates(names: list[str], rows: list[list[str]]) -> tuple[int, ...]:
    """The date column, or a date and a time of day, or a year, a month or quarter, and a day."""
    rows_read = rows[:DATING_ROWS] or [[""] * len(names)]
    columns = [[c.removesuffix(".0") for c in cells if c] for cells in zip(*rows_read, strict=True)]

    def find(name: str, cell: str) -> int | None:
        named = compress(count(), map(re.compile(name, re.I).fullmatch, names))
        return next(
            (j for j in named if mostly(re.compile(cell, re.I).fullmatch, columns[j])), None
        )

    named = [j for j, name in enumerate(names) if DATE_NAME.fullmatch(name)]
    dated = [j for j, cells in enumerate(columns) if mostly(looks_like_a_date, cells)]
    # In CRSP's layout, a column of YYYYMMDD named "date" stands beside other columns of dates.
    dated += [j for j in named if mostly(is_digit_date, columns[j])]
    if not dated and dates_across(names):
        return ()
    if dated or named:
        date = min(dated or named, key=lambda j: (j not in named, j))
        time = find("<?time>?", r"\d\d?:\d\d.*")
        repeats = len(set(columns[date])) < len(columns[date])
        return (date, time) if time is not None and repeats else (date,)
    year, month, day = (find(*part) for part in _DATE_PARTS)
    if year is not None and month is not None:
        return (year, month) if day is None else (year, month, day)
    for j, cells in enumerate(columns):
        if _counts_time(names[j], cells, first=not j):
            return (j,)
    period = find("day|month|year|period", DIGIT_PERIOD.pattern)
    return (period,) if period is not None and _is_panel(names, rows, period) else ()


def may_hide_dates(row: Sequence[str]) -> bool:
    """Whether a row may be a panel's, dated by plain digits, which only many rows can show.

    >>> may_hide_dates(["AAPL", "2024", "1.5"]), may_hide_dates(["2024-01-31", "2024", "1.5"])
    (True, False)
    """
    if looks_like_a_date(row[0]):
        return False
    first, *rest = (cell.strip().removesuffix(".0") for cell in row)
    return bool(YEAR.fullmatch(first)) or any(map(DIGIT_PERIOD.fullmatch, rest))


def _counts_time(name: str, cells: list[str], *, first: bool) -> bool:
    """Whether plain numbers are dates. It takes more to show that outside the first column."""
    distinct, fitting = len(set(cells)), PERIOD_NAME.fullmatch(name)
    if (len(cells) if first else distinct) >= 5 and all(map(is_digit_date, cells)):
        return first or bool(fitting) or all(len(cell) == 8 for cell in cells)
    if not fitting:
        return False
    years = mostly(YEAR.fullmatch, cells) and distinct == len(cells)
    in_order = distinct >= 5 and sorted(cells) in (cells, cells[::-1])
    if not first:
        return years and in_order and bool(name)
    unix = name.lower().endswith("time") and mostly(_UNIX_TIME.fullmatch, cells)
    days = in_order and all(map(_DAY_COUNT.fullmatch, cells))
    months = name.lower().startswith("mon") and mostly(_DOTTED_MONTH.fullmatch, cells)
    return years or unix or days or months or mostly(is_digit_date, cells)


def _is_panel(names: list[str], rows: list[list[str]], period: int) -> bool:
    """Whether some column names series that each have one row for a period."""
    repeats = 2 * len({row[period] for row in rows}) <= len(rows)
    for j, name in enumerate(names):
        cells, ticker = [row[j] for row in rows], TICKER_NAME.fullmatch(name)
        recurs = 2 * len(set(cells)) <= len(cells)
        distinct = len({(row[period], row[j]) for row in rows}) == len(rows)
        numbered = repeats and recurs and all(map(str.isdigit, cells))
        if distinct and (ticker or numbered or is_text(cells)) and (recurs or period == 0):
            return True
    return False


def dates_across(names: Sequence[str]) -> dict[int, str]:
    """The names that are dates, by position, if there are enough to be a table's time axis.

    >>> dates_across(["Country", "2021 [YR2021]", "X2022", "2023"])
    {1: '2021', 2: '2022', 3: '2023'}
    """
    bare = [re.sub(r"^X(?=\d)| \[\w+\]$", "", name) for name in names]
    spelled = {j: name for j, name in enumerate(bare) if looks_like_a_date(name)}
    digits = {j: name for j, name in enumerate(bare) if YEAR.fullmatch(name) or is_digit_date(name)}
    days = {j: name for j, name in enumerate(bare) if _DAY_COUNT.fullmatch(name)}
    # A spreadsheet's day counts, if no step is longer than a month.
    if all(abs(int(a) - int(b)) <= 31 for a, b in pairwise(days.values())):
        digits = digits or days
    if len(spelled) >= 2:
        return spelled
    # Stock codes and strikes also have four digits, but not all of them pass for years in order.
    found = list(digits.values())
    in_order = sorted(set(found)) in (found, found[::-1])
    return digits if len(found) == sum(map(is_figure, bare)) >= 3 and in_order else {}
