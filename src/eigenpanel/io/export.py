"""Named tables to a folder of CSV or Parquet files, or to one Excel workbook."""

import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from eigenpanel.errors import InputError, label
from eigenpanel.io.atomic import replacing
from eigenpanel.io.export_workbook import write_workbook

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def export_paths(tables: Mapping[str, pd.DataFrame], path: Path, form: str) -> list[Path]:
    """The files that `export_tables` would write."""
    return [path] if form == "xlsx" else [path / f"{name}.{form}" for name in tables]


def export_tables(tables: Mapping[str, pd.DataFrame], path: Path, form: str) -> None:
    """`form` is "csv", "parquet" or "xlsx". No file is replaced until all have been written."""
    flat = {name: _flat(table) for name, table in tables.items()}
    if form == "xlsx":
        with replacing(path) as draft:
            write_workbook(flat, draft)
        return
    write, is_new = _write_csv if form == "csv" else parquet.write_table, not path.exists()
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    try:
        with ExitStack() as drafts:
            for table, file in zip(flat.values(), export_paths(tables, path, form), strict=True):
                write(table, drafts.enter_context(replacing(file)))
    except BaseException:
        if is_new:
            with suppress(OSError):
                path.rmdir()
        raise


def _flat(table: pd.DataFrame) -> pa.Table:
    """The row labels become the first columns, under names that no series has."""
    names = [str(name) for name in table.columns]
    columns = [column for _, column in table.items()]
    for level in reversed(range(table.index.nlevels)):
        labels = table.index.get_level_values(level)
        name = str(labels.name or ("date" if isinstance(labels, pd.DatetimeIndex) else "row"))
        while name in names:
            name += "_"
        names.insert(0, name)
        columns.insert(0, labels.to_series())
    return pa.Table.from_arrays([_array(column) for column in columns], names)


def _array(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "M":
        times = column.dropna()
        daily = column.dt.tz is None and (times == times.dt.normalize()).all()
        return pa.array(column).cast(pa.date32()) if daily else pa.array(column)
    if column.dtype.kind in "fiub":
        return pa.array(column, from_pandas=True)
    return pa.array([_text(cell) for cell in column], pa.string())


def _text(cell: object) -> str | None:
    if isinstance(cell, tuple):
        return ", ".join(map(str, cell))
    return cell if isinstance(cell, str) else None if pd.isna(cell) else label(cell)


def _write_csv(table: pa.Table, path: Path) -> None:
    columns = [
        pa.array([text and inert(text) for text in column.to_pylist()], pa.string())
        if pa.types.is_string(column.type)
        else column
        for column in table.columns
    ]
    with path.open("wb") as file:
        file.write("\ufeff".encode())  # without it Excel takes UTF-8 for the local code page
        csv.write_csv(pa.Table.from_arrays(columns, list(map(inert, table.column_names))), file)


def inert(text: str) -> str:
    """Text that a spreadsheet would run as a formula, even in quotes, gets an apostrophe.

    >>> inert("=1+1"), inert("-5"), inert("a=b")
    ("'=1+1", '-5', 'a=b')
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
