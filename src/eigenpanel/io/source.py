"""What every file format provides, and the choice of a table and of columns from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa

from eigenpanel.core.arrays import Array
from eigenpanel.errors import InputError, close_to, listing

Where = Callable[[int], str]  # names a row by its place in the file
Levels = Sequence[tuple[str, ...]]  # the parts of each column's name, such as ticker and field


class UnknownTableError(InputError):
    """`table=` matches no table, or several."""


@dataclass(frozen=True)
class Options:
    """The keywords of `read_table`, and what the caller knows about the rows."""

    columns: Sequence[str] | None = None
    field: str | None = None
    table: str | int | None = None
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    digit_names: bool = False  # whether 0005 and 1925 may be names, and no number or year


@dataclass(frozen=True, eq=False)
class Head:
    """What the top of a table says about its columns."""

    names: list[str]  # empty where a column has no name
    sample: list[list[str]]  # the first rows
    dates: tuple[int, ...]  # the date column, or the columns that make the date together
    levels: Levels = ()
    codes: Mapping[str, int] = field(default_factory=dict)
    index: tuple[int, ...] = ()  # the columns that are known to be labels
    notes: tuple[str, ...] = ()

    def cells(self, column: int) -> list[str]:
        return self._columns[column]

    @cached_property
    def _columns(self) -> list[list[str]]:
        rows = self.sample or [[""] * len(self.names)]
        return [list(filter(None, cells)) for cells in zip(*rows, strict=True)]


@dataclass(frozen=True, eq=False)
class Body:
    columns: list[pa.ChunkedArray]
    where: Where
    skipped: int = 0  # lines of text outside the table
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Plain:
    """All of a table that has only distinct dates and series of numbers."""

    dates: pd.Index  # still text, unless they have only one reading
    values: Array


@dataclass(frozen=True, eq=False)
class Source:
    """An opened table whose text has not yet been read as numbers or dates."""

    head: Head
    read: Callable[[list[int]], Body]  # the columns at these positions
    separator: str | None = None  # of a text file
    decimal: str | None = None  # if the format fixes it
    preamble: str = ""  # the text above the table
    notes: tuple[str, ...] = ()
    read_text: Callable[[pa.Buffer, list[int]], Body] | None = None  # `preamble`, then other rows
    plain: Plain | None = None  # if so, `head` has no sample


def matching_names(asked: Sequence[str], names: Sequence[str]) -> list[str]:
    """The `names` that were asked for. Letter case counts only where it must.

    >>> matching_names([" 10 yr"], ["2 Yr", "10 Yr"])
    ['10 Yr']
    """
    exact, folded = set(names), dict[str, list[str]]()
    for name in names:
        folded.setdefault(name.casefold(), []).append(name)
    found = []
    for name in (str(name).strip() for name in asked):
        matches = [name] if name in exact else folded.get(name.casefold(), [])
        if len(matches) != 1:
            close = matches or close_to(name, names)
            hint = (
                f"Did you mean {listing(close)}?" if close else f"There are {listing(names, 12)}."
            )
            raise InputError(f"There is no column of numbers named {name!r}. {hint}")
        found.append(matches[0])
    return list(dict.fromkeys(found))


def has_names(asked: Sequence[str] | None, names: Sequence[str]) -> bool:
    """Whether columns were asked for, and are all among `names`."""
    folded = {name.casefold() for name in names}
    return asked is not None and all(str(name).strip().casefold() in folded for name in asked)


def matching_table(asked: str | int, names: Sequence[str]) -> int:
    """The position of a table, given by its name, its number from 1, or a part of its name.

    >>> [matching_table(asked, ["Monthly", "Annual"]) for asked in ("annual", 1, "2", "nth")]
    [1, 0, 1, 0]
    """
    text = str(asked).strip()
    tests: list[Callable[[int, str], bool]] = [
        lambda _, name: name.strip() == text,
        lambda _, name: name.strip().casefold() == text.casefold(),
        lambda i, _: str(i + 1) == text,
        lambda _, name: text.casefold() in name.casefold(),
    ]
    found: list[int] = []
    for test in tests if isinstance(asked, str) else tests[2:3]:
        found = found or [i for i, name in enumerate(names) if test(i, name)]
    if len(found) != 1:
        raise UnknownTableError(
            f"{'Several tables match' if found else 'No table matches'} {asked!r}. Give --table "
            f"(table= in read_table) a number from 1 to {len(names)} or one of "
            f"{listing([names[i] for i in found] or names, 20)}."
        )
    return found[0]


def choice_note(kind: str, names: Sequence[str], chosen: int) -> tuple[str, ...]:
    others = [name for i, name in enumerate(names) if i != chosen]
    note = f"Took the {kind} {names[chosen]!r}. --table chooses among the others: "
    return (f"{note}{listing(others, 10)}.",) if others else ()
