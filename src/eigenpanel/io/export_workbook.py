"""Named tables as the sheets of an Excel workbook."""

from collections.abc import Mapping
from datetime import date, datetime
from math import isinf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from eigenpanel.errors import InputError

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # below the header
_FIRST_YEAR = 1901  # Excel has no dates before 1900, and miscounts that year


def write_workbook(tables: Mapping[str, pa.Table], path: Path) -> None:
    for name, table in tables.items():
        if table.num_rows > _MOST_ROWS or table.num_columns > _MOST_COLUMNS:
            raise InputError(
                f"The {name} table has {table.num_rows:,} rows and {table.num_columns:,} columns, "
                "which is more than a sheet holds. Export to a folder."
            )
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
        book = Workbook(path, options | {"tmpdir": scratch})
        formats = {
            str: book.add_format({"bold": True, "bottom": 1}),
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for name, table in tables.items():
            _fill(book.add_worksheet(name), table, formats)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _fill(sheet: Any, table: pa.Table, formats: Mapping[type, object]) -> None:
    """Text goes through `write_string`, since `write` would take some for formulas or links."""
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, table.num_columns - 1, 16)
    for j, name in enumerate(table.column_names):
        sheet.write_string(0, j, name, formats[str])
    rows = (
        row
        for batch in table.to_batches(10_000)
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    )
    for i, row in enumerate(rows, start=1):
        for j, cell in enumerate(row):
            if isinstance(cell, date) and cell.year >= _FIRST_YEAR:
                sheet.write_datetime(i, j, cell, formats[date if type(cell) is date else datetime])
            elif isinstance(cell, int | float) and not isinf(cell):
                sheet.write(i, j, cell)
            elif cell is not None:
                sheet.write_string(i, j, str(cell))
