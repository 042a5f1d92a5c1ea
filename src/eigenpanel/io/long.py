"""Long format: one row for each date and series, with columns that say which series it is."""

import re
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenpanel.data.notes import empty_rows
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError
from eigenpanel.io.limits import MAX_PIVOT_CELLS, TooLargeError
from eigenpanel.io.roles import ID_NAME, TICKER_NAME, is_fraction, is_text, mostly
from eigenpanel.io.rows import as_text
from eigenpanel.io.source import Head, Where

Codes = NDArray[np.intp]
_KEY_NAME = re.compile(rf"{ID_NAME.pattern}|key|name|series|variable|maturity|tenor|term|horizon")
# Repeats in fewer of the rows than this are taken for mistakes, unless the column is a ticker.
_MANY = 0.25


@dataclass(frozen=True, eq=False)
class Keys:
    columns: list[int]
    codes: Codes  # of each row: its place in `series`, or -1
    series: list[tuple[str, ...]]  # in order of appearance


@lru_cache(maxsize=1)  # each piece of a large file asks again
def possible_keys(head: Head) -> list[int]:
    """The columns that might say which series a row belongs to, going by the first rows."""

    def repeats(j: int) -> bool:
        return 2 * len(set(head.cells(j))) <= len(head.cells(j))

    def may_be_key(j: int) -> bool:
        name, cells = head.names[j], head.cells(j)
        if j in head.dates or name.strip("<>").lower() == "time":
            return False
        whole = mostly(str.isdigit, cells) and (repeats(j) or repeats(head.dates[-1]))
        return bool(j in head.index or _KEY_NAME.fullmatch(name) or is_text(cells) or whole)

    return list(filter(may_be_key, range(len(head.names)))) if head.dates else []


def find_keys(head: Head, labels: pd.Series, columns: dict[int, pa.ChunkedArray]) -> Keys | None:
    """The fewest of `columns` that tell a date's rows apart. None if the table is not long."""
    named_so = (j for j in columns if TICKER_NAME.fullmatch(head.names[j]))
    tickers = {j for j in named_so if not any(map(is_fraction, head.cells(j)))}
    if not columns or (not tickers and labels.is_unique):
        return None
    day, distinct = pd.factorize(labels)
    # Footers and totals have no digit, and the last entry stands for an empty label.
    dated = np.append(distinct.astype(str).str.contains(r"\d"), False)[day]
    groups, n = pd.factorize(day[dated])[0], int(dated.sum())
    coded = {j: _coded(c) for j, c in columns.items() if not pa.types.is_nested(c.type)}
    for j, (codes, names) in list(coded.items()):
        recurs = 2 * len(names) <= n and (codes[dated] < 0).sum() <= n / 10
        if len(names) < 2 or not (recurs or (j in tickers and _clashes(groups))):
            del coded[j]
    tickers = coded.keys() & {*tickers, *head.index}
    chosen: list[int] = []
    while (many := _clashes(groups) >= max(2, _MANY * n)) or not chosen:
        pool = coded.keys() - chosen if many else tickers
        finer = {j: _paired(groups, coded[j][0][dated]) for j in pool}
        ranked = []
        for j in pool:
            left, named = _clashes(finer[j]), bool(_KEY_NAME.fullmatch(head.names[j]))
            # Numbers tell rows apart by chance, so they need a fitting name or to leave no clash.
            helps = left < _clashes(groups) and (named or is_text(head.cells(j)) or not left)
            if helps or (j in tickers and not chosen):
                ranked.append((left >= _MANY * n, j not in tickers, not named, left, j))
        if not ranked:
            break
        chosen.append(min(ranked)[-1])
        groups = finer[chosen[-1]]
    if not chosen or (many and not tickers & set(chosen)):
        return None
    return _keys({j: coded[j] for j in sorted(chosen)}, dated)


def _clashes(groups: Codes) -> int:
    """How many rows are not the first of their group. The groups are numbered from 0."""
    return len(groups) - int(groups.max(initial=-1)) - 1


def _paired(groups: Codes, codes: Codes) -> Codes:
    return pd.factorize(groups * (codes.max(initial=0) + 2) + codes + 1)[0]


def _keys(coded: dict[int, tuple[Codes, pd.Index]], dated: NDArray[np.bool_]) -> Keys:
    rows = np.flatnonzero(dated & np.all([codes >= 0 for codes, _ in coded.values()], axis=0))
    found = reduce(_paired, (codes[rows] for codes, _ in coded.values()), np.zeros_like(rows))
    firsts = rows[~pd.Index(found).duplicated()]
    series = zip(*(names[codes[firsts]].tolist() for codes, names in coded.values()), strict=True)
    every_row = np.full(len(dated), -1)
    every_row[rows] = found
    return Keys(list(coded), every_row, list(series))


def _coded(column: pa.ChunkedArray) -> tuple[Codes, pd.Index]:
    """Each cell's place among the distinct cells, or -1 if it is empty."""
    text = as_text(column)
    return pd.factorize(text.where(text != ""))


def pivot(
    keys: Keys,
    rows: Codes,
    dates: pd.Index,
    values: NDArray[np.float64],
    wanted: list[tuple[int, int]],
    where: Where,
) -> tuple[pd.Index, NDArray[np.float64]]:
    """The sorted dates, and a column for each (series, column of `values`) that is `wanted`.

    `dates` are those of `rows`, which are positions in `values`.
    """
    series, (day, index) = keys.codes[rows], dates.factorize(sort=True)
    nameless = (series < 0) & ~empty_rows(values)[rows]
    for lacks, what in (day < 0, "date"), (nameless, "name of a series"):
        if lacks.any():
            raise InputError(
                f"{where(rows[lacks.argmax()])} has no {what}. Add it or drop the row."
            )
    again = pd.Index(day * len(keys.series) + series).duplicated() & (series >= 0)
    if again.any():
        at = int(again.argmax())
        raise InputError(
            f"{where(rows[at])} repeats {' '.join(keys.series[series[at]])!r} on "
            f"{row_name(dates[at])}. Keep one row for each date and series."
        )
    if len(index) * len(wanted) > MAX_PIVOT_CELLS:
        raise TooLargeError(
            f"Its {len(index):,} dates and {len(wanted):,} series make more than the limit of "
            f"{MAX_PIVOT_CELLS:,} cells. Choose fewer with --columns."
        )
    places = np.full((values.shape[1], len(keys.series) + 1), -1)  # the last is for code -1
    for place, (key, column) in enumerate(wanted):
        places[column, key] = place
    wide = np.full((len(index), len(wanted)), np.nan, order="F")
    for column, place_of in zip(values.T, places, strict=True):
        kept = place_of[series] >= 0
        wide[day[kept], place_of[series[kept]]] = column[rows[kept]]
    return index.rename(dates.name), wide
