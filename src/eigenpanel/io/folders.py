"""A folder stands for the table files in it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from eigenpanel.errors import InputError, listing, printable
from eigenpanel.io.cuts import is_parquet
from eigenpanel.io.join import Part, join, merged_notes
from eigenpanel.io.limits import MAX_LINE_BYTES

_TABLE = re.compile(r"(?i).+\.((csv|tsv)(\.(gz|bz2|zst|lz4|zip))?|parquet|pq)")
STACKED = "Stacked the files' rows in the order of their names."


def table_files(paths: Sequence[str]) -> list[str]:
    """The paths, with each folder replaced by the CSV and Parquet files in it and below it."""
    found = []
    for path in paths:
        if path == "-" or not (folder := Path(path)).is_dir():
            found.append(path)
            continue
        inside = [str(f) for f in folder.rglob("*") if is_table_in(folder, f) and f.is_file()]
        if not inside:
            raise InputError(f"The folder {printable(path)} has no .csv, .tsv or .parquet file.")
        largest = Path(max(inside, key=lambda name: Path(name).stat().st_size))
        filled = [name for name in inside if not _is_empty_part(Path(name), largest)]
        found += sorted(filled, key=_by_number)
    return found


def is_table_in(folder: Path, file: Path) -> bool:
    """Names that start with a dot or an underscore are other programs' records."""
    if not (file.is_relative_to(folder) and _TABLE.fullmatch(file.name)):
        return False
    return not any(name.startswith((".", "_")) for name in file.relative_to(folder).parts)


def _is_empty_part(file: Path, largest: Path) -> bool:
    """Dask and Spark write a file for a partition with no rows, which holds at most the header."""
    with suppress(OSError, pa.ArrowException):  # reading it will say what is wrong
        if file == largest:
            return False
        if is_parquet(file):
            return not pq.read_metadata(file).num_rows
        with largest.open("rb") as other, file.open("rb") as own:
            header = other.readline(MAX_LINE_BYTES)
            return own.read(len(header) + 1) in (b"", header)
    return False


def _by_number(name: str) -> list[str | int]:
    """part.2 comes before part.10."""
    return [int(word) if i % 2 else word for i, word in enumerate(re.split(r"(\d+)", name))]


def stacked(parts: Sequence[Part]) -> pd.DataFrame:
    """The files of a folder: joined by date or, if none has dates, one after another."""
    if any(isinstance(part.frame.index, pd.DatetimeIndex) for part in parts):
        return join(parts)
    first = parts[0].frame
    for part in parts:
        if len(odd := first.columns.symmetric_difference(part.frame.columns)):
            raise InputError(
                f"{printable(parts[0].name)} and {printable(part.name)} have no dates and differ "
                f"in {listing(odd)}, so they can be neither joined nor stacked."
            )
    numbered = isinstance(first.index, pd.RangeIndex)
    frame = pd.concat([part.frame[first.columns] for part in parts], ignore_index=numbered)
    frame.attrs = first.attrs | {"notes": (*merged_notes(parts), STACKED)}
    return frame
