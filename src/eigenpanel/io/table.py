"""Read table files as one frame of floats, oldest row first."""

import csv
import io
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from eigenpanel.data.notes import EMPTY, empty_rows, noted, without_rows
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError, counted, listing, printable
from eigenpanel.io.folders import stacked, table_files
from eigenpanel.io.formats import open_source
from eigenpanel.io.join import Part, join
from eigenpanel.io.reading import Reading
from eigenpanel.io.scratch import Scratch
from eigenpanel.io.shapes import to_frame
from eigenpanel.io.source import Options, Source, matching_names

FilePath = str | os.PathLike[str]
_SUFFIXES = re.compile(
    r"(?i)(?<=.)(\.(csv|tsv|txt|dat|xls[xmb]?|ods|parquet|pq))?(\.(gz|bz2|zst|lz4|zip))?$"
)


def read_table(
    path: FilePath | Sequence[FilePath],
    *more_paths: FilePath,
    columns: Sequence[str] | None = None,
    field: str | None = None,
    table: str | int | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read delimited text, a workbook or Parquet, packed or not. "-" is standard input.

    The dates become the index and the rows are sorted oldest first. Without dates, a first column
    of text labels the rows. Several files are joined by date. A folder stands for its files.

    `columns` chooses and orders the series. Where a ticker has several fields, `field` chooses
    one in place of the adjusted close. `table` chooses a stacked table, a sheet or a member of a
    zip archive, by name or by number from 1. `day_first` and `decimal` ("." or ",") are needed
    only where the whole file leaves them open, and an error then says so.

    The result's `attrs["notes"]` says what was skipped and assumed. `attrs["codes"]` holds the
    file's transformation codes, if any, and `attrs["field"]` the field, if one was picked.
    """
    given = [path] if isinstance(path, str | os.PathLike) else path
    paths = table_files(named := [os.fspath(each) for each in (*given, *more_paths)])
    chosen = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
    options = Options(chosen, field, table, day_first, decimal, encoding)
    check_options(paths, options)
    if len(paths) == 1:
        part = read_part(paths[0], options, joining=False)
        return _finished(part.frame, printable(part.name))
    parts = [read_part(each, replace(options, columns=None), joining=True) for each in paths]
    frame = join(parts) if paths == named else stacked(parts)
    if field is not None and "field" not in frame.attrs:
        raise InputError(f"None of the files has a field {field!r}. Leave out --field.")
    if chosen is not None:
        frame = frame[matching_names(chosen, list(frame.columns))]
    return _finished(frame, files_named([part.name for part in parts]))


def files_named(names: Sequence[str]) -> str:
    return printable(names[0]) if len(names) == 1 else f"{len(names):,} files ({listing(names, 3)})"


def codes_sentence(count: int) -> str:
    return f"Found transformation codes for {count:,} series."


def read_sentence(what: str, n_rows: int, n_series: int, ends: pd.Index) -> str:
    span = "with no dates"
    if isinstance(ends, pd.DatetimeIndex):
        span = f"from {row_name(ends[0])} to {row_name(ends[-1])}"
    return f"Read {what}: {counted(n_rows, 'row')} of {n_series:,} series, {span}."


def check_options(paths: list[str], options: Options) -> None:
    if not paths or paths.count("-") > 1:
        raise InputError("Give at least one file, and standard input ('-') at most once.")
    if options.columns is not None and not options.columns:
        raise InputError("--columns (columns= in read_table) names no column.")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {options.decimal!r}.")
    try:
        io.TextIOWrapper(io.BytesIO(), options.encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding must name a text encoding such as cp1252, not {options.encoding!r}."
        ) from None


def read_part(
    path: str,
    options: Options,
    *,
    joining: bool,
    opener: Callable[[str, Options, Scratch], Source] = open_source,
    reader: Callable[[Source, Options, str, bool], Reading] = Reading,
) -> Part:
    name = "standard input" if path == "-" else Path(path).name
    stem = "stdin" if path == "-" else _SUFFIXES.sub("", name)
    try:
        with Scratch() as scratch:
            source = opener(path, options, scratch)
            reading = reader(source, options, stem, joining)
            frame = to_frame(reading)
    except UnicodeError:
        problem = (
            f"It is not {options.encoding.upper().removesuffix('-SIG')} text. Name its encoding, "
            "such as cp1252 or utf-16, with --encoding (encoding= in read_table)."
        )
    except MemoryError:
        problem = "It does not fit in memory."
    except OSError as error:
        problem = f"{os.strerror(error.errno) if error.errno else printable(error)}."
    except InputError as error:
        problem = str(error)
    except (pa.ArrowException, csv.Error) as error:
        problem = printable(error)
    else:
        notes = (*source.notes, *reading.body.notes, *source.head.notes, *reading.notes)
        frame.attrs = {"notes": notes, "codes": dict(source.head.codes)}
        if reading.picked_field is not None:
            frame.attrs["field"] = reading.picked_field
        return Part(name, stem, frame)
    raise InputError(f"Cannot read {name if path == '-' else printable(path)}. {problem}")


def _finished(frame: pd.DataFrame, what: str) -> pd.DataFrame:
    """Say first what was read, keep the codes that still apply, and drop the holidays."""
    empty = empty_rows(frame.to_numpy())
    used = frame.index[~empty] if empty.any() else frame.index
    if used.empty:
        raise InputError(f"Cannot read {what}. It has no rows with numbers.")
    summary = read_sentence(what, len(used), frame.shape[1], used)
    frame.attrs["notes"] = (summary, *frame.attrs["notes"])
    codes = frame.attrs.pop("codes")
    if codes := codes and {name: codes[name] for name in frame.columns if name in codes}:
        frame.attrs["codes"] = codes
        noted(frame, codes_sentence(len(codes)))
    return without_rows(frame, empty, EMPTY)
