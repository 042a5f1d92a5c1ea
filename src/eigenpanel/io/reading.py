"""The steps that tables of every shape share on their way from cells to floats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
import pyarrow as pa

from eigenpanel.core.arrays import Array, Positions
from eigenpanel.data.dates import looks_like_a_date, parse_dates
from eigenpanel.data.notes import empty_rows
from eigenpanel.data.order import oldest_first
from eigenpanel.data.panel import refuse_duplicates
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.io.fields import pick_field, split_names
from eigenpanel.io.numbers import as_matrix, number_columns
from eigenpanel.io.roles import YEAR, is_figure
from eigenpanel.io.rows import table_rows
from eigenpanel.io.sentinels import blank_sentinels
from eigenpanel.io.source import Body, Levels, Options, Source, Where, has_names, matching_names

_FOOTER_LINES = 50


@dataclass(eq=False)
class Reading:
    """One table being read, and what has been noted so far."""

    source: Source
    options: Options
    stem: str  # names the series of a one-ticker file
    joining: bool  # whether other files are read with it
    body: Body = field(init=False)
    columns: dict[int, pa.ChunkedArray] = field(init=False)
    notes: list[str] = field(default_factory=list)
    picked_field: str | None = None

    def load(self, wanted: Iterable[int]) -> None:
        positions = list(dict.fromkeys(wanted))
        self.body = self.source.read(positions)
        self.columns = dict(zip(positions, self.body.columns, strict=True))

    def drop_footer(self) -> None:
        """Cut off closing lines such as "Source,A bank,2024": words for a date, and no value."""
        labels = self.columns[self.source.head.dates[0]]
        end = total = len(labels)
        remarks = 0
        while end > max(total - _FOOTER_LINES, 1) and pa.types.is_string(labels.type):
            label = (labels[end - 1].as_py() or "").strip()
            cells = (str(c[end - 1].as_py()).strip() for c in self.columns.values())
            if is_figure(label) or looks_like_a_date(label) or any(map(_is_value, cells)):
                break
            end, remarks = end - 1, remarks + bool(label)
        if end < total:
            self.columns = {j: column[:end] for j, column in self.columns.items()}
        self.body = replace(self.body, skipped=self.body.skipped + remarks)

    def choose(self, names: Sequence[str], levels: Levels = ()) -> dict[str, int]:
        """The positions of the series to keep, by name: one field per ticker, then `columns=`."""
        asked, found = self.options, {name: j for j, name in enumerate(names)}
        if len(found) < len(names):
            refuse_duplicates(pd.Index(names), "The header")
        if not names:
            raise InputError("It has no column of numbers.")
        if asked.field is not None or not has_names(asked.columns, names):
            levels = levels or split_names(names)
            if pick := pick_field(levels, asked.field, self.stem, joining=self.joining):
                found, self.picked_field = pick.positions, pick.field
                self.notes += pick.notes
        if asked.columns is None:
            return found
        return {name: found[name] for name in matching_names(asked.columns, list(found))}

    def numbers(self, series: dict[str, int]) -> tuple[list[str], Array]:
        """Those of the loaded columns that hold numbers, side by side."""
        columns = {name: self.columns[j] for name, j in series.items()}
        decimal = self.options.decimal or self.source.decimal
        numbers, notes = number_columns(columns, self.source.separator, decimal, self.body.where)
        self.notes += notes
        if text := [name for name in columns if name not in numbers]:
            if self.options.columns is not None:
                raise InputError(f"These columns hold text, not numbers: {listing(text)}.")
            self.notes.append(f"Left out {counted(len(text), 'column')} of text: {listing(text)}.")
        if not numbers:
            raise InputError("It has no column of numbers.")
        return list(numbers), as_matrix(list(numbers.values()))

    def every_column(self) -> Iterable[Array]:
        """All the table's columns of numbers, chosen or not. Stray words in them do not matter."""
        source, loaded = self.source, self.columns
        series = [j for j in range(len(source.head.names)) if j not in source.head.dates]
        if not loaded.keys() >= set(series):
            loaded = dict(zip(series, source.read(series).columns, strict=True))
        decimal = self.options.decimal or source.decimal
        numbers, _ = number_columns({str(j): loaded[j] for j in series}, ",", decimal, None)
        return (column.to_numpy() for column in numbers.values())

    def rows(self, labels: pd.Series | None, values: Array) -> Positions:
        """The positions of the table's rows. Sentinels in `values` become NaN."""
        empty = empty_rows(values)
        rows, remarks = table_rows(labels, ~empty, bool(self.source.head.dates))
        if empty[rows].all():
            raise InputError("It has no rows with numbers.")
        if outside := self.body.skipped + remarks:
            self.notes.insert(
                0, f"Skipped {counted(outside, 'line')} of titles, totals or remarks."
            )
        self.blank_sentinels(values)
        return rows

    def blank_sentinels(self, values: Array) -> None:
        self.notes += blank_sentinels(values, self.source.preamble, self.every_column)

    def dates(self, labels: pd.Index, where: Where) -> pd.Index:
        if isinstance(labels, pd.DatetimeIndex):
            return labels
        text, day_first = pd.Series(labels).astype("string"), self.options.day_first
        return parse_dates(text, where, day_first=day_first, note=self.notes.append).rename(
            labels.name
        )

    def by_date(
        self, labels: pd.Index, rows: Positions, where: Where
    ) -> tuple[pd.Index, Positions]:
        """The labels of `rows` as dates, oldest first, and the rows in that order."""
        dates = self.dates(labels, lambda i: where(rows[i]))
        order = oldest_first(dates, lambda i: where(rows[i]))
        if dates.is_monotonic_increasing:
            return dates, rows
        self.notes.insert(0, "Sorted the rows oldest first.")
        return dates[order], rows[order]


def _is_value(cell: str) -> bool:
    is_date = YEAR.fullmatch(cell.removesuffix(".0")) or looks_like_a_date(cell)
    return is_figure(cell) and not is_date
