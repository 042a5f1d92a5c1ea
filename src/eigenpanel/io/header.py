"""The names of the columns, from the rows that stand above the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from eigenpanel.data.dates import looks_like_a_date
from eigenpanel.errors import InputError
from eigenpanel.io.fields import flat_names
from eigenpanel.io.numbers import MISSING
from eigenpanel.io.roles import DATE_NAME, PERIOD_NAME, is_figure, is_word, mostly

Record = tuple[int, list[str]]  # its last line's number, and its cells

CODES_LABEL = re.compile(r"(?i)(transform(ation)?s?([\s_]?codes?)?|t[\s_-]?codes?):?")
_NAMES_LABEL = re.compile(r"(?i)(tickers?|symbols?|names?|series|security|mnemonic|code):?")
_DETAILS_LABEL = re.compile(r"(?i)(units?|currency|description|source|frequency|type|notes?):?")
# How pandas, R and polars rename repeated and empty names.
_COPY = re.compile(r"(.+?)(?:\.|\.\.\.|_duplicated_)\d+")
_NO_NAME = re.compile(r"(?:Unnamed: |\.\.\.|_duplicated_)\d+")


@dataclass(frozen=True, eq=False)
class Header:
    names: list[str]
    levels: list[tuple[str, ...]]  # empty if one row names the columns
    lines: list[int]  # those that the names came from


def fills(cells: list[str], columns: Sequence[int]) -> bool:
    """A title, even when padded with separators, leaves most columns of numbers empty."""
    return 2 * sum(bool(cells[j]) for j in columns) > len(columns)


def read_header(block: list[Record], needed: list[int], label: int, spacing: int) -> Header:
    """Take the likeliest row, and as many others as it takes to tell the columns apart.

    `needed` are the columns that must have a name, and `label` is that of the row labels.
    `spacing` is the step from one row's line to the next: 2 if a blank line follows each.
    """
    block = [row for row in block if not CODES_LABEL.fullmatch(row[1][label])] or block
    block = _as_first_written(block)
    ranks = _ranks(block, needed, label, spacing)
    best, *others = sorted(block, key=lambda row: ranks[row[0]], reverse=True)
    series = sorted({*needed, *(j for j, name in enumerate(best[1]) if name)} - {label})

    def distinct(rows: list[Record]) -> int:
        parts = _levels(rows, label)
        return len({parts[j] for j in series})

    used = [best]
    for row in others:
        if distinct(used) < len(series) and distinct([*used, row]) > distinct(used):
            used = sorted([*used, row])
    rank = ranks[best[0]]
    rival = next((row for row in others if ranks[row[0]][:-1] == rank[:-1]), None)
    unmarked = rank.in_words and not (rank.names_dates or rank.fitting_label)
    if rival and unmarked and used == [best] and distinct([rival]) == len(series):
        raise InputError(
            f"Lines {best[0]} and {rival[0]} both look like headers. Keep the one that names "
            "the series, or leave a blank line under a title."
        )

    levels = _levels(used, label) if len(used) > 1 else []
    # "Unnamed: 0" is how pandas writes back row numbers that it read as a column.
    names = ["" if name.startswith("Unnamed: 0") else name for name in best[1]]
    if levels:
        flat = dict(zip(series, flat_names([levels[j] for j in series]), strict=True))
        names = [flat.get(j) or " ".join(parts).strip() for j, parts in enumerate(levels)]
    if label not in needed and (levels or names[label].endswith(":")):
        names[label] = ""
    lines = [line for line, _ in used]
    # The row labels' own name may stand in any of the rows, or as pandas has it, in one below.
    for line, cells in block:
        if line >= lines[0] and DATE_NAME.fullmatch(cells[label]):
            names[label] = cells[label]
            lines += [] if any(cells[j] for j in needed) else [line]
    return Header(names, levels, lines)


def _as_first_written(block: list[Record]) -> list[Record]:
    """A program that took the top row for the whole header made its cells unique. Undo that."""
    (line, top), *lower = block
    seen, plain = set(top), []
    for cell in top:
        copy = _COPY.fullmatch(cell)
        repeats = copy and (copy[1] in seen or "..." in cell) and is_word(copy[1])
        plain.append("" if _NO_NAME.fullmatch(cell) else copy[1] if copy and repeats else cell)
    undone = [(line, plain), *lower]
    if lower and plain != top and len(set(_levels(undone, -1))) >= len(set(_levels(block, -1))):
        return undone
    return block


class _Rank(NamedTuple):
    """How likely a row is to hold the names. Earlier entries weigh more."""

    fills: bool
    uncommented: bool
    names_dates: bool
    in_words: bool
    not_details: bool
    fitting_label: bool
    paragraph: int
    place: int  # names come before their descriptions, but maturities after other numbers


def _ranks(block: list[Record], needed: list[int], label: int, spacing: int) -> dict[int, _Rank]:
    ranks, paragraph, above = {}, 0, 0
    for line, cells in block:
        paragraph += line > above + spacing
        above, own = line, cells[label]
        filled = [cells[j] for j in needed if cells[j]]
        names_dates = any(map(DATE_NAME.fullmatch, cells)) and not mostly(looks_like_a_date, filled)
        in_words = not mostly(is_figure, filled)
        fitting = bool(PERIOD_NAME.fullmatch(own) or _NAMES_LABEL.fullmatch(own))
        ranks[line] = _Rank(
            fills(cells, needed),
            not cells[0].startswith("#") or names_dates,
            names_dates,
            in_words,
            not _DETAILS_LABEL.fullmatch(own),
            fitting,
            paragraph,
            -line if in_words and not names_dates else line,
        )
    return ranks


def _levels(rows: list[Record], label: int) -> list[tuple[str, ...]]:
    """Each column's cells. One in an upper row also stands for the empty ones to its right."""
    *upper, lowest = (
        [c if j != label else "" for j, c in enumerate(row)] for _, row in sorted(rows)
    )
    spread = [list(accumulate(cells, _or_left)) for cells in upper]
    columns = zip(zip(*upper, lowest, strict=True), zip(*spread, lowest, strict=True), strict=True)
    return [wide if any(own) else own for own, wide in columns]


def _or_left(left: str, cell: str) -> str:
    return cell or left


def read_codes(block: list[Record], names: dict[int, str], label: int) -> dict[str, int]:
    """The transformation codes of the columns in `names`, if a row holds them."""
    for line, cells in block:
        if CODES_LABEL.fullmatch(cells[label]):
            given = {name: cells[j] for j, name in names.items() if cells[j] not in MISSING}
            for name, cell in given.items():
                if not re.fullmatch(r"[1-7]([.,]0+)?([eE]\+?0+)?", cell):
                    raise InputError(
                        f"Line {line}: {cell!r} in column {name!r} is not a transformation code "
                        "from 1 to 7. Correct it, or remove that row."
                    )
            return {name: int(cell[0]) for name, cell in given.items()}
    return {}
