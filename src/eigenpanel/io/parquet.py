"""The cells of a Parquet file."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from eigenpanel.errors import InputError, printable
from eigenpanel.io.limits import MAX_UNPACKED_BYTES, TooLargeError
from eigenpanel.io.lines import FEW_ROWS
from eigenpanel.io.plain import plain_columns
from eigenpanel.io.roles import DATING_ROWS, find_dates, may_hide_dates
from eigenpanel.io.source import Body, Head, Options, Source


def open_parquet(path: Path, options: Options) -> Source:
    return source_of(lambda: _read(path), whole=options.columns is None and not options.digit_names)


def source_of(
    read: Callable[[], tuple[list[tuple[str, pa.ChunkedArray]], pa.Table]], *, whole: bool = False
) -> Source:
    """A stored pandas index gives the dates or the row labels, and never a series.

    `whole` says that these are all the file's rows, and that every column is wanted.
    """
    try:
        levels, table = read()
        pairs = [*levels, *zip(table.column_names, table.columns, strict=True)]
        names, columns = [name.strip() for name, _ in pairs], [cells for _, cells in pairs]
        if whole and pairs and len(levels) < 2 and (plain := plain_columns(names, columns, _row)):
            return plain
        columns = list(map(_usual, columns))
        sample = _first_rows(columns, max(FEW_ROWS, min(DATING_ROWS, 1000 // (len(columns) or 1))))
        if any(map(may_hide_dates, sample)):
            sample = _first_rows(columns, DATING_ROWS)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"It is not a readable Parquet file ({printable(error)}).") from None
    if not pairs:
        raise InputError("It is empty.")
    head = Head(names, sample, find_dates(names, sample), index=tuple(range(len(levels))))
    return Source(head, lambda wanted: Body([columns[j] for j in wanted], _row))


def _first_rows(columns: list[pa.ChunkedArray], count: int) -> list[list[str]]:
    heads = [["" if x is None else str(x) for x in c[:count].to_pylist()] for c in columns]
    return [list(row) for row in zip(*heads, strict=True)]


def _row(position: int) -> str:
    return f"Row {position + 1}"


def _read(path: Path) -> tuple[list[tuple[str, pa.ChunkedArray]], pa.Table]:
    with pq.ParquetFile(path) as file:
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        if sum(max(8 * g.num_rows * g.num_columns, g.total_byte_size) for g in groups) > (
            MAX_UNPACKED_BYTES
        ):
            raise TooLargeError(
                f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB."
            )
        table = file.read()
    return split_index(table, 0, len(table))


def split_index(
    table: pa.Table, first: int, total: int
) -> tuple[list[tuple[str, pa.ChunkedArray]], pa.Table]:
    """The levels of the index by name, and the other columns, of rows from `first` of `total`."""
    table.validate(full=True)
    levels = []
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str) and level in table.column_names:
            levels.append(("" if level.startswith("__index_level_") else level, table[level]))
            table = table.drop_columns(level)
        elif isinstance(level, dict) and level["name"]:  # a range is stored as its ends
            labels = range(level["start"], level["stop"], level["step"])
            if len(labels) == total:
                labels = labels[first : first + len(table)]
                levels.append((str(level["name"]), pa.chunked_array([labels], pa.int64())))
    return levels, table


def _usual(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow has several encodings of text, and pandas stores periods as a type of its own."""
    if pa.types.is_float64(kind := column.type):
        return column
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name == "pandas.period":
        periods = pd.PeriodIndex(kind.to_pandas_dtype().__from_arrow__(column))
        return pa.chunked_array([periods.to_timestamp()])
    if pa.types.is_float16(kind):  # which pandas cannot index by
        return column.cast(pa.float64())
    text = pa.types.is_dictionary(kind) or kind in (pa.large_string(), pa.string_view())
    return column.cast(pa.string()) if text else column
