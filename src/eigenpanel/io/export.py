"""Named tables to a folder of CSV or Parquet files, or to one Excel workbook."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from eigenpanel.errors import InputError, label
from eigenpanel.io.atomic import replacing
from eigenpanel.io.export_text import inert_table

NAMED_FORMATS = ".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".parquet", ".html", ".htm"


def export_form(path: Path, asked: str | None) -> str:
    """ "xlsx" for a workbook, and for a folder the form that was `asked` for or else "csv"."""
    if path.suffix.lower() == ".xlsx" and asked is None:
        return "xlsx"
    if asked not in (None, "csv", "parquet"):
        raise InputError(f"The format must be 'csv' or 'parquet', not {asked!r}.")
    if not path.is_dir() and (path.suffix.lower() in NAMED_FORMATS or path.exists()):
        raise InputError(
            f"An export is several tables, so {path} is no name for it. Name a folder, for CSV or "
            "Parquet files, or else a workbook such as tables.xlsx."
        )
    return asked or "csv"


def export_paths(names: Iterable[str], path: Path, form: str) -> list[Path]:
    """The files that `export_tables` would write."""
    return [path] if form == "xlsx" else [path / f"{name}.{form}" for name in names]


def export_tables(tables: Mapping[str, pd.DataFrame], path: Path, form: str) -> None:
    """`form` is "csv", "parquet" or "xlsx". No file is replaced until all have been written."""
    flat = {name: _flat(table) for name, table in tables.items()}
    if form == "xlsx":
        from eigenpanel.io.export_workbook import write_workbook  # which every command would load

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
    names = [_text(name) or "" for name in table.columns]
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
    if isinstance(column.dtype, pd.StringDtype):
        return pa.array(column, pa.string())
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
    with path.open("wb") as file:
        file.write("\ufeff".encode())  # without it Excel takes UTF-8 for the local code page
        csv.write_csv(inert_table(table), file)
