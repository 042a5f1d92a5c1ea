"""The short way through a table that leaves nothing to judge: names, then dates and numbers.

Finding a layout looks at every column's first cells in Python, which on a wide or a small file
takes longer than parsing it. Any table that is not certainly plain gives None here, and is then
read the long way, so both ways give one result.
"""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from eigenpanel.core.arrays import Array
from eigenpanel.data.dates import DATE_SHAPE, iso_dates, looks_like_a_date
from eigenpanel.data.notes import empty_rows
from eigenpanel.io.limits import MAX_LINE_BYTES
from eigenpanel.io.lines import SAMPLE_LINES, cut_inside_quotes, lines_of, stream_of
from eigenpanel.io.numbers import NULL_VALUES, as_matrix
from eigenpanel.io.roles import DATE_NAME, ID_NAME, PERIOD_NAME
from eigenpanel.io.source import Body, Head, Options, Plain, Source, Where

_FIRST_CELL = re.compile(rb'"?([^",\t]*)"?([,\t])')
_FEWEST_ROWS = 5  # in fewer, the header could sway which separator the long way takes
_SHORT = 500  # with fewer rows to a block, Arrow spends longer on each column than on its cells
_SMALL_BLOCK = 1 << 18


def plain_text(path: Path, options: Options) -> Source | None:
    """One line of names, and under it a date and numbers on every line."""
    if (
        options.columns
        or options.table is not None
        or options.decimal == ","
        or options.digit_names
    ):
        return None
    size = path.stat().st_size
    with path.open("rb") as file, suppress(ValueError, csv.Error):  # Arrow's errors included
        header, first = file.readline(MAX_LINE_BYTES), file.readline(MAX_LINE_BYTES)
        file.seek(max(size - 4 * len(first), 0))
        last = file.read().rstrip().rpartition(b"\n")[2]
        if not ((separator := _after_date(first)) and _after_date(last)):
            return None
        [cells] = csv.reader([preamble := header.decode("utf-8-sig")], delimiter=separator)
        names = list(map(str.strip, cells))
        if not _are_plain(names) or cut_inside_quotes(path, separator):
            return None
        if min(size, MAX_LINE_BYTES) < _SHORT * len(first):
            file.seek(len(header))
            labels, values = _as_one_column(file, separator, len(names) - 1)
        else:
            kinds = [pa.string(), *[pa.float64()] * (len(names) - 1)]
            labels, *columns = _parsed(path, separator, kinds, size, skip=1)
            values = as_matrix(columns)
        dates = iso_dates(labels)
        if dates is None and _all_match(labels, f"^(?i:{DATE_SHAPE})$"):
            dates = pd.Index(labels.to_pandas())
        if dates is not None:
            return _source(names, dates, values, partial(_line_of, path), preamble)
    return None


def plain_columns(
    names: list[str], columns: Sequence[pa.ChunkedArray], where: Where
) -> Source | None:
    """The same for typed columns: first timestamps, then floats."""
    first, *rest = columns
    floats = {column.type.id for column in rest} <= {pa.float32().id, pa.float64().id}
    if not (floats and _are_plain(names) and pa.types.is_timestamp(first.type)):
        return None
    dates = pd.DatetimeIndex(first.to_pandas() if first.type.tz else first.to_numpy())
    return _source(names, dates, as_matrix(rest), where, "")


def _source(
    names: list[str], dates: pd.Index, values: Array, where: Where, preamble: str
) -> Source | None:
    """Repeated dates may mean a long table, and a column that starts 0, 1 may number the rows."""
    if len(dates) < _FEWEST_ROWS or dates.hasnans or empty_rows(values).all():
        return None
    rising = isinstance(dates, pd.DatetimeIndex) and (np.diff(dates.asi8) > 0).all()
    if not (rising or dates.is_unique) or _may_count(values):
        return None

    def read(wanted: list[int]) -> Body:
        return Body([pa.chunked_array([values[:, j - 1]]) for j in wanted], where)

    dates.name = names[0] or None
    return Source(Head(names, [], (0,)), read, preamble=preamble, plain=Plain(dates, values))


def _after_date(line: bytes) -> str | None:
    """The separator, if the line starts with a date."""
    found = _FIRST_CELL.match(line)
    return found[2].decode() if found and looks_like_a_date(found[1].decode()) else None


def _are_plain(names: list[str]) -> bool:
    """Whether the first name is that of dates, and the others can only be those of series."""
    own, *series = names
    taken = ("Unnamed: ", own) if own else ("Unnamed: ",)
    return bool(
        (DATE_NAME.fullmatch(own) or PERIOD_NAME.fullmatch(own))
        and series
        and all(name and not name.startswith(taken) for name in series)
        and not any(map(DATE_NAME.fullmatch, series))
        and not any(map(ID_NAME.fullmatch, series))
    )


def _may_count(values: Array) -> bool:
    head = values[:SAMPLE_LINES]
    lowest = np.fmin.reduce(head)
    return bool((head[:, (lowest == 0) | (lowest == 1)] == 2).any())


def _line_of(path: Path, row: int) -> str:
    filled = (i for i, line in enumerate(lines_of(path), 1) if line.strip())
    return f"Line {next(islice(filled, row + 1, None))}"


def _all_match(labels: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(labels, pattern)).as_py())


def _parsed(
    text: Path | pa.Buffer, separator: str, kinds: list[pa.DataType], size: int, skip: int = 0
) -> list[pa.ChunkedArray]:
    names = list(map(str, range(len(kinds))))
    block = min(max(_SMALL_BLOCK, len(kinds) << 14, size // 8 * (len(kinds) > 1)), MAX_LINE_BYTES)
    table = arrow_csv.read_csv(
        stream_of(text),
        arrow_csv.ReadOptions(
            use_threads=size > block, block_size=block, skip_rows=skip, column_names=names
        ),
        arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=len(kinds) > 1),
        arrow_csv.ConvertOptions(
            column_types=dict(zip(names, kinds, strict=True)), null_values=NULL_VALUES
        ),
    )
    return list(table.columns)


def _as_one_column(file: BinaryIO, separator: str, width: int) -> tuple[pa.ChunkedArray, Array]:
    """The labels and the numbers of the remaining lines, parsed with one number to a line."""
    mark, labels, chunks = separator.encode(), list[bytes](), list[pa.Array]()
    while block := file.read(MAX_LINE_BYTES) + file.readline(MAX_LINE_BYTES):
        rows = [line.partition(mark) for line in block.split(b"\n") if line not in (b"", b"\r")]
        labels += [cell[1:-1] if cell[:1] == cell[-1:] == b'"' else cell for cell, _, _ in rows]
        text = np.frombuffer(b"\n".join([*(rest for _, _, rest in rows), b""]), np.uint8)
        marks, ends = text == mark[0], np.cumsum([len(rest) + 1 for _, _, rest in rows])
        counts = np.diff(np.flatnonzero(marks).searchsorted(ends), prepend=0)
        # Marks become line breaks, in memory that Arrow's threads can free without the GIL.
        lines, flip = pa.allocate_buffer(len(text)), np.uint8(mark[0] ^ ord("\n"))
        np.bitwise_xor(text, marks.view(np.uint8) * flip, out=np.frombuffer(lines, np.uint8))
        [column] = _parsed(lines, separator, [pa.float64()], len(text))
        if (counts != width - 1).any() or len(column) != width * len(rows):
            raise ValueError("The lines differ in their number of cells.")
        chunks += column.chunks
    values = as_matrix([pa.chunked_array(chunks)]).reshape(-1, width)
    return pa.chunked_array([labels], pa.string()), values
