"""Write frames, one after another, as one CSV or Parquet file."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv as arrow_csv

from eigenpanel.errors import InputError
from eigenpanel.io.atomic import replacing
from eigenpanel.io.export_text import inert_table


def write_scores(path: str, frames: Iterable[pd.DataFrame]) -> None:
    """The row labels come first. The file appears only once it is whole."""
    as_text = Path(path).suffix.lower() == ".csv"
    with replacing(path) as draft, draft.open("wb") as file, ExitStack() as stack:
        writer = None
        for frame in frames:
            table = _table_of(frame, as_text)
            if writer is None:
                schema = table.schema
                writer = stack.enter_context(
                    arrow_csv.CSVWriter(file, schema)
                    if as_text
                    else pq.ParquetWriter(file, schema, use_dictionary=False)
                )
            writer.write_table(table.cast(schema))
        if writer is None:
            raise InputError(f"There is no row to write to {path}.")


def _table_of(frame: pd.DataFrame, as_text: bool) -> pa.Table:
    dated = isinstance(frame.index, pd.DatetimeIndex)
    name, labels = frame.index.name or ("date" if dated else "row"), frame.index
    if as_text and dated:  # the same spelling whatever else the chunk holds
        labels = pa.array(labels).cast(pa.string()).to_pandas()
        labels = labels.str.replace(r"( 00:00:00)?(\.0+)?$", "", regex=True)
    if not (as_text or pd.api.types.is_integer_dtype(labels)):  # so that it reads back as the index
        return pa.Table.from_pandas(frame.rename_axis(index=name, columns=None))
    columns = [pa.array(column) for _, column in frame.items()]
    table = pa.table([pa.array(labels), *columns], [str(name), *map(str, frame.columns)])
    return inert_table(table) if as_text else table
