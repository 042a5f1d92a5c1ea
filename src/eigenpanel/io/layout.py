"""Where a table lies among rows of cells: its titles, its header and its first row of data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from eigenpanel.data.dates import is_digit_date, looks_like_a_date
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.io.header import CODES_LABEL, Record, fills, read_codes, read_header
from eigenpanel.io.lines import commonest_width
from eigenpanel.io.numbers import MISSING
from eigenpanel.io.roles import (
    DATE_NAME,
    PERIOD_NAME,
    YEAR,
    dates_across,
    find_dates,
    is_figure,
    is_fraction,
    is_text,
    is_word,
    mostly,
)
from eigenpanel.io.source import Head

_SAMPLE_CELLS = 50_000
_COUNT = re.compile(rf"{YEAR.pattern}|[2-4]\d{{4}}|1\d{{9}}(\d{{3}})?")  # years, days or Unix time


@dataclass(frozen=True, eq=False)
class Layout:
    head: Head
    margin: int  # the columns left of the table, which are empty or number the lines
    names_line: int  # counted from 1; the first line that holds names
    last_line: int  # the last line above the data
    titles: list[Record]  # the rows above the names

    @property
    def width(self) -> int:
        return self.margin + len(self.head.names)


def find_layout(rows: list[Record], digit_names: bool = False) -> Layout:
    """The first table in rows that are not blank. `digit_names` is as in `Options`."""
    width = _first_width(rows)
    if width < 2:
        raise InputError("It has no table of two or more columns.")
    given = rows[: max(30, _SAMPLE_CELLS // width)]
    rows = _with_row_names(given, width)
    crowded = [cells for _, cells in rows if sum(map(bool, cells)) > 1]
    margin = min((next(j for j, c in enumerate(cells) if c) for cells in crowded), default=0)
    margin = min(margin or int(_numbers_lines(rows)), width - 2)
    inner, width = [(line, cells[margin:] or [""]) for line, cells in rows], width - margin

    full = [cells for _, cells in inner if len(cells) == width]
    if not full:
        raise InputError("Its lines have no common number of cells.")
    label, dated = (0, []) if digit_names else _dated_rows(full)
    filled = [
        [row[j] for row in dated or full[1:] or full if row[j] not in MISSING] for j in range(width)
    ]
    numeric = [j for j, cells in enumerate(filled) if mostly(is_figure, cells)]
    # The header names every column of numbers, except perhaps the first.
    needed = [j for j in numeric if j not in (0, label)] or [
        j for j in range(1, width) if filled[j]
    ]
    body = [
        (line, (cells + [""] * width)[:width])
        for line, cells in inner
        if max(needed, default=0) < len(cells) or CODES_LABEL.fullmatch(cells[0])
        if not any(cells[width:])  # separators may trail
    ]
    start = _after_dated_header(body, label, needed) if dated else None
    start = _after_header(body, numeric, needed) if start is None else start
    spacing = min((b[0] - a[0] for a, b in pairwise(rows)), default=1)
    header = read_header(body[: max(start, 1)], needed, label, spacing)

    # Under the names, numbers with a damaged date or none are data, to be refused as such.
    for i, (line, cells) in reversed(list(enumerate(body[:start]))):
        damaged = not cells[label] or any(map(str.isdigit, cells[label]))
        damaged |= i == start - 1 and ":" not in cells[label] and any(map(is_fraction, cells))
        if line > max(header.lines) and damaged and any(is_figure(cells[j]) for j in needed):
            start = i
    below = [cells for _, cells in body[start:]]
    end = (i for i, cells in enumerate(below) if i and _is_heading(cells, numeric))
    below = below[: next(end, None)]
    dates = find_dates(header.names, below)
    first = header.lines[0]
    tickers_across = digit_names and width > 2 and all(map(str.isdigit, header.names))
    if not start or (not (header.levels or tickers_across) and _is_data(header.names, dates)):
        raise InputError(
            f"Line {first} holds data, but no line above it names its {width} columns. "
            "Add or complete the header."
        )
    series = {j: n for j, n in enumerate(header.names) if j != label and not is_text(filled[j])}
    codes = read_codes(body[:start], series, label)
    details = [
        cells[label]
        for line, cells in body[:start]
        if line > first and line not in header.lines and not CODES_LABEL.fullmatch(cells[label])
    ]
    labelled = f": {listing(filter(None, details), 3)}" if any(details) else ""
    notes = (f"Skipped {counted(len(details), 'row')} under the names{labelled}.",) * bool(details)
    if rows is not given and not margin:
        notes += ("The header is one name short, so the first column labels the rows.",)
    head = Head(header.names, below, dates, header.levels, codes, notes=notes)
    return Layout(head, margin, first, body[start - 1][0], [r for r in rows if r[0] < first])


def _numbers_lines(rows: list[Record]) -> bool:
    """Whether pandas or R has put row numbers before the labels, and so before any lower header."""
    (_, names), *below = rows
    counts = [cells[0] for _, cells in below]
    numbered = any(counts == [str(i + start) for i in range(len(below))] for start in (0, 1))
    labelled = any(is_word(cell) for _, cells in below for cell in cells[1:2])
    return not names[0] and numbered and labelled and len(below) > 2


def _is_stamp(cell: str) -> bool:
    return bool(looks_like_a_date(cell) or is_digit_date(cell) or _COUNT.fullmatch(cell))


def _first_width(rows: list[Record]) -> int:
    """That of the first dated rows under a header, since a longer table may follow them."""
    width = commonest_width(rows)[1]
    for (_, above), (_, cells), (_, below) in zip(rows, rows[1:], rows[2:], strict=False):
        if _is_stamp(cells[0]) and any(map(is_figure, cells[1:])):
            regular = len(above) == len(cells) == len(below) and _is_stamp(below[0])
            return len(cells) if regular and not _is_stamp(above[0]) else width
    return width


def _dated_rows(rows: list[list[str]]) -> tuple[int, list[list[str]]]:
    """The column that seems to hold dates, or else the first, and the rows that it dates."""
    firsts = (next((j for j, c in enumerate(row) if looks_like_a_date(c)), 0) for row in rows)
    [(label, _)] = Counter(firsts).most_common(1)
    dated = [i for i, row in enumerate(rows) if _is_stamp(row[label])]
    if dated and 2 * len(dated) > len(rows) - dated[0]:
        return label, [rows[i] for i in dated]
    return 0, []


def _with_row_names(rows: list[Record], width: int) -> list[Record]:
    """R's write.table, and text aligned by spaces, give the row names no cell in the header."""
    for i, ((line, names), (below, cells)) in enumerate(pairwise(rows)):
        if len(cells) == width and cells[-1] and any(map(is_figure, cells)):
            opens = not i or rows[i - 1][0] < line - 1 or len(rows[i - 1][1]) < width
            short = len(names) == width - 1 and below == line + 1 and all(map(is_word, names))
            dates_first = DATE_NAME.fullmatch(names[0]) or PERIOD_NAME.fullmatch(names[0])
            # Under a title with commas, a header of maturities or years is not a first row.
            undated = not (dates_across(cells) or any(_is_stamp(c[0]) for _, c in rows[i + 2 :]))
            is_row = _is_stamp(cells[0]) or cells[0].isdigit() or undated
            shifted = not dates_first or _is_stamp(cells[1]) or cells[0] == "1"
            if opens and short and is_row and shifted:
                return [*rows[:i], (line, ["", *names]), *rows[i + 1 :]]
            break
    return rows


def _after_dated_header(body: list[Record], label: int, needed: list[int]) -> int | None:
    """The position of the first dated row with a number, or of the holidays just before it."""
    rows = [cells for _, cells in body]
    stamped = [_is_stamp(cells[label]) for cells in rows]
    valued = (
        i for i, row in enumerate(rows) if stamped[i] and any(is_figure(row[j]) for j in needed)
    )
    start = next(valued, None)
    while start and stamped[start - 1]:
        start -= 1
    return start


def _after_header(body: list[Record], numeric: list[int], needed: list[int]) -> int:
    """The position of the first row after the names that has no words in place of numbers."""
    named = (fills(c, needed) and not CODES_LABEL.fullmatch(c[0]) for _, c in body)
    start = 1 + next((i for i, is_named in enumerate(named) if is_named), 0)
    for _, cells in body[start:]:
        if not (_is_heading(cells, numeric) or CODES_LABEL.fullmatch(cells[0])):
            break
        start += 1
    return start


def _is_heading(cells: list[str], numeric: list[int]) -> bool:
    """Whether a row has no date, and words above most columns of numbers."""
    return mostly(is_word, [cells[j] for j in numeric]) and not any(map(looks_like_a_date, cells))


def _is_data(cells: list[str], dates: tuple[int, ...]) -> bool:
    """Whether a supposed header is a row. Maturities, years and stock codes are fair names."""
    if dates:
        return looks_like_a_date(cells[dates[0]])
    first, *rest = cells
    if cells == [str(j) for j in range(len(cells))] or dates_across(rest):
        return False
    return all(map(is_figure, rest)) and bool(
        is_figure(first) or (first and not all(map(str.isdigit, rest)))
    )
