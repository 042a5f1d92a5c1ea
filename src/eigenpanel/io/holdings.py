"""A file with one number for each name, such as a portfolio's weights."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.data.dates import looks_like_a_date
from eigenpanel.errors import InputError, listing
from eigenpanel.io.reading import Reading
from eigenpanel.io.roles import DATE_NAME, ID_NAME, is_figure, is_fraction, is_text, mostly
from eigenpanel.io.rows import as_text
from eigenpanel.io.source import Head, Options, Source
from eigenpanel.io.table import read_part

_NAMES = re.compile(rf"{ID_NAME.pattern}|asset|name|stock|security|tenor|maturity")


def read_holdings(path: str) -> pd.Series:
    """From a column of names and one of numbers, or from one row of numbers under the names."""
    table = read_part(path, Options(digit_names=True), joining=False, reader=_HoldingsReading).frame
    named = not isinstance(table.index, pd.RangeIndex | pd.DatetimeIndex)
    if named and table.shape[1] == 1:
        holdings = table.iloc[:, 0].rename(_plain_name)
    elif len(table) == 1:
        holdings = table.iloc[0]
    else:
        raise InputError(
            f"{path} must have a header, a column of names and one column of numbers. Its columns "
            f"of numbers are {listing(table.columns)}."
        )
    if len(lacking := holdings.index[holdings.isna()]):
        raise InputError(
            f"Every name in {path} needs a number, unlike {listing(lacking)}. Use 0 for none."
        )
    return holdings


def spelled_as(holdings: pd.Series, columns: pd.Index) -> pd.Series:
    """Spreadsheets drop leading zeros, so a code stands for the one column that differs in those.

    >>> spelled_as(pd.Series({"5": 0.5, "0700": 0.5}), pd.Index(["0005", "700"])).index.tolist()
    ['0005', '700']
    """

    def spelling(name: str) -> str:
        if name in columns or not name.isdigit():
            return name
        alike = columns[columns.str.lstrip("0") == name.lstrip("0")]
        return str(alike[0]) if len(alike) == 1 else name

    return holdings.rename(spelling)


class _HoldingsReading(Reading):
    """The names are labels whatever they look like, and 5% is 0.05."""

    def __init__(self, source: Source, options: Options, stem: str, joining: bool) -> None:
        if (names := _names_column(source.head)) is not None:
            head = replace(source.head, dates=(), index=(names, *source.head.index))
            source = replace(source, head=head)
        super().__init__(source, options, stem, joining)

    def numbers(self, series: dict[str, int]) -> tuple[list[str], Array]:
        names, values = super().numbers(series)
        cells = (as_text(self.columns[series[name]]) for name in names)
        percent = np.column_stack([text.str.contains("%").to_numpy(bool) for text in cells])
        # Several columns of several rows are refused for their shape, which says more.
        if percent.any() and 1 in values.shape and (abs(values[~percent]) > 0).any():
            raise InputError("Only some numbers have a % sign. Write them all as 0.5 or 50%.")
        return names, values / 100 if percent.any() else values


def _names_column(head: Head) -> int | None:
    """None if the rows are dated, or the names stand above one row of numbers."""
    for j in head.dates:
        if DATE_NAME.fullmatch(head.names[j]) or mostly(looks_like_a_date, head.cells(j)):
            return None
    if is_text(head.cells(0)):
        return 0
    titled = next((j for j, name in enumerate(head.names) if _NAMES.fullmatch(name)), None)
    if sum(any(map(is_figure, row)) for row in head.sample) > 1:
        return titled or 0
    return 0 if titled == 0 and not any(map(is_fraction, head.cells(0))) else None


def _plain_name(label: object) -> str:
    """A name that was stored as a number: 7203.0 is 7203, and the tenor 0,5 is 0.5."""
    name = str(label)
    return name.replace(",", ".").removesuffix(".0") if re.fullmatch(r"\d+[.,]\d+", name) else name
