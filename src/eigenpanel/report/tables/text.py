"""Tables of formatted cells."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import floor, log10
from typing import Any

import pandas as pd

from eigenpanel.errors import label

Format = Callable[[Any], str]

MOST_COMPONENTS = 12
MOST_SERIES = 40
_FIGURE = re.compile(r"[-+\d][-+\d.,:e% ]*|nan%?|-?inf")


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]  # the first cell is the row's label
    footnote: str = ""  # what was left out

    @property
    def word_columns(self) -> set[int]:
        """Those that read from the left: the labels, and any with no number or date."""
        columns = enumerate(zip(*self.rows, strict=True))
        return {0} | {
            j for j, cells in columns if any(cells) and not any(map(_FIGURE.fullmatch, cells))
        }


def as_text(
    title: str, corner: str, table: pd.DataFrame, formats: Mapping[str, Format], footnote: str = ""
) -> TextTable:
    """`formats` has a heading and a format for each column, in order. Blank columns go."""
    rows = [
        [
            label(name),
            *(show(value) for show, value in zip(formats.values(), row, strict=True)),
        ]
        for name, row in zip(table.index, table.itertuples(False), strict=True)
    ]
    used = [j for j in range(len(formats) + 1) if not j or any(row[j] for row in rows)]
    header, *body = ([cells[j] for j in used] for cells in ([corner, *formats], *rows))
    return TextTable(title, header, body, footnote)


def leading_components(title: str, table: pd.DataFrame, formats: Mapping[str, Format]) -> TextTable:
    shown = table if len(table) <= 2 * MOST_COMPONENTS else table[:MOST_COMPONENTS]
    footnote = "" if shown is table else f"The first {len(shown)} of {len(table):,}."
    return as_text(title, "Component", shown, formats, footnote)


def figures(value: float) -> str:
    return f"{value:z.6g}"


def aligned(column: pd.Series) -> Format:
    """The same decimals down a column, for six digits of its largest, unless small ones suffer."""
    sizes = column[column != 0].abs().dropna()
    if sizes.empty or not 1e-5 <= sizes.max() < min(1e9, 1e3 * sizes.min()):
        return figures
    return f"{{:z.{max(0, 5 - floor(log10(sizes.max())))}f}}".format


def percent(value: float) -> str:
    return f"{value:z.1%}"


def verdict(real: bool) -> str:
    return "factor" if real else "noise"


def or_blank(show: Format) -> Format:
    return lambda value: "" if pd.isna(value) else show(value)
