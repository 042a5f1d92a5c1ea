"""Where a table lies among rows of cells: its titles, its header and its first row of data."""

from collections import Counter
from dataclasses import dataclass

from eigenpanel.data.dates import is_digit_date, looks_like_a_date
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.io.header import CODES_LABEL, Record, fills, read_codes, read_header
from eigenpanel.io.lines import commonest_width
from eigenpanel.io.numbers import MISSING
from eigenpanel.io.roles import (
    DATE_NAME,
    YEAR,
    dates_across,
    find_dates,
    is_figure,
    is_word,
    mostly,
)
from eigenpanel.io.source import Head

_SAMPLE_CELLS = 50_000


@dataclass(frozen=True, eq=False)
class Layout:
    head: Head
    margin: int  # the empty columns left of the table
    names_line: int  # counted from 1; the first line that holds names
    last_line: int  # the last line above the data
    titles: list[Record]  # the rows above the names

    @property
    def width(self) -> int:
        return self.margin + len(self.head.names)


def find_layout(rows: list[Record]) -> Layout:
    """The first table in rows that are not blank."""
    width = _first_width(rows)
    if width < 2:
        raise InputError("It has no table of two or more columns.")
    rows = rows[: max(30, _SAMPLE_CELLS // width)]
    crowded = [cells for _, cells in rows if sum(map(bool, cells)) > 1]
    margin = min((next(j for j, c in enumerate(cells) if c) for cells in crowded), default=0)
    margin = min(margin, width - 2)
    inner, width = [(line, cells[margin:]) for line, cells in rows], width - margin

    full = [cells for _, cells in inner if len(cells) == width]
    if not full:
        raise InputError("Its lines have no common number of cells.")
    label, dated = _dated_rows(full)
    filled = [
        [row[j] for row in dated or full[1:] or full if row[j] not in MISSING] for j in range(width)
    ]
    numeric = [j for j, cells in enumerate(filled) if mostly(is_figure, cells)]
    # The header names every column of numbers, except perhaps the first.
    needed = [j for j in numeric if j not in (0, label)] or [
        j for j in range(1, width) if filled[j]
    ]
    body = _aligned(inner, width, max(needed, default=0))
    start = _after_dated_header(body, label, needed) if dated else None
    start = _after_header(body, numeric, needed) if start is None else start
    header = read_header(body[: max(start, 1)], needed, label)

    # Under the names, numbers with a damaged date or none are data, to be refused as such.
    for i, (line, cells) in reversed(list(enumerate(body[:start]))):
        damaged = not cells[label] or any(map(str.isdigit, cells[label]))
        if line > max(header.lines) and damaged and any(is_figure(cells[j]) for j in needed):
            start = i
    below = [cells for _, cells in body[start:]]
    end = (i for i, cells in enumerate(below) if i and _is_heading(cells, numeric))
    below = below[: next(end, None)]
    dates = find_dates(header.names, below)
    first = header.lines[0]
    if not start or (not header.levels and _is_data(header.names, dates)):
        raise InputError(
            f"Line {first} holds data, but no line above it names its {width} columns. "
            "Add or complete the header."
        )
    codes = read_codes(body[:start], header.names, label)
    details = [
        cells[label]
        for line, cells in body[:start]
        if line > first and line not in header.lines and not CODES_LABEL.fullmatch(cells[label])
    ]
    labelled = f": {listing(filter(None, details), 3)}" if any(details) else ""
    notes = (f"Skipped {counted(len(details), 'row')} under the names{labelled}.",) * bool(details)
    head = Head(header.names, below, dates, header.levels, codes, notes=notes)
    return Layout(head, margin, first, body[start - 1][0], [r for r in rows if r[0] < first])


def _is_stamp(cell: str) -> bool:
    return bool(looks_like_a_date(cell) or is_digit_date(cell) or YEAR.fullmatch(cell))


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


def _aligned(rows: list[Record], width: int, last_needed: int) -> list[Record]:
    """The rows that span the table, with `width` cells each. Separators may trail, or not."""
    spanning = [
        (line, (cells + [""] * width)[:width])
        for line, cells in rows
        if last_needed < len(cells) and not any(cells[width:])
    ]
    # R's write.table gives the column of row names no cell in the header.
    above = [row for row in rows if row[0] < spanning[0][0]]
    if above and len(above[-1][1]) == width - 1 and is_figure(spanning[0][1][last_needed]):
        (line, names), first = above[-1], spanning[0][1]
        shifted = not DATE_NAME.fullmatch(names[0]) or _is_stamp(first[1])
        labelled = first[0] and not DATE_NAME.fullmatch(first[0]) and not dates_across(first[1:])
        if shifted and labelled and all(names) and line + 1 == spanning[0][0]:
            return [(line, ["", *names]), *spanning]
    return spanning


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
    start = 1 + next((i for i, (_, cells) in enumerate(body) if fills(cells, needed)), 0)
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
