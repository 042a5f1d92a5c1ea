"""The lines of a UTF-8 file, and the separator that cuts them into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from eigenpanel.errors import InputError
from eigenpanel.io.header import Record
from eigenpanel.io.limits import MAX_LINE_BYTES, check_line_length
from eigenpanel.io.roles import is_figure, may_hide_dates

Text: TypeAlias = Path | pa.Buffer
SAMPLE_LINES = 200
FEW_ROWS = 12
_SEPARATORS = "\t;|,"  # the comma last, because it is also a decimal mark
_PLAIN_ROW = re.compile(r"[^,;\t]*[,;\t][-+\d.,;eE\sNAna]*")
_PLAIN_BYTES = 5000


def stream_of(text: Text) -> pa.NativeFile:
    return pa.input_stream(text, compression=None)


def _decoded(text: Text, newline: str | None = "") -> io.TextIOWrapper:
    return io.TextIOWrapper(stream_of(text), encoding="utf-8-sig", newline=newline)


def check_decodes(text: Text) -> None:
    with _decoded(text) as stream:
        while stream.read(1 << 20):
            pass


def lines_of(text: Text) -> Iterator[str]:
    with _decoded(text) as stream:
        while line := stream.readline(MAX_LINE_BYTES):
            check_line_length(len(line))
            yield line


def first_lines(text: Text) -> list[str]:
    """Enough to find the layout. Wide rows of plain numbers say all that they can in a dozen."""
    sample, plain, size = [], 0, 0
    for line in islice(lines_of(text), SAMPLE_LINES):
        sample.append(line)
        plain, size = (plain + 1, size + len(line)) if _is_plain(line) else (0, 0)
        if plain >= FEW_ROWS + 2 * (len(sample) - plain) and size >= _PLAIN_BYTES:
            break
    return sample


def _is_plain(line: str) -> bool:
    """Whether a label is followed by numbers that mostly fill their cells and cannot be dates."""
    if not _PLAIN_ROW.fullmatch(line):
        return False
    cells = re.split("[,;\t]", line)
    return 3 * (len(cells) - 1) < len(line) and not may_hide_dates(cells)


def all_lines(text: Text) -> pa.Array:
    """Every line, without its ending."""
    with _decoded(text, newline=None) as stream:
        lines = pc.split_pattern(pa.array([stream.read()], pa.large_string()), "\n").values
    check_line_length(pc.max(pc.binary_length(lines)).as_py())
    return lines


def cut_inside_quotes(text: Text, separator: str) -> int | None:
    """The number of the last line, if it breaks off in a quoted number, which Arrow would take."""
    with stream_of(text) as stream:
        stream.seek(max(stream.size() - 100, 0))
        tail = stream.read().rstrip()
    if re.search(re.escape(separator.encode()) + rb'"[-+\d][^"\r\n]*\Z', tail):
        return max(i for i, line in enumerate(lines_of(text), 1) if line.strip())
    return None


def text_of(lines: pa.Array) -> pa.Buffer:
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(whole, pa.scalar("\n", lines.type))[0].as_buffer()


def spaces_to_tabs(lines: pa.Array) -> pa.Array:
    tabbed = pc.replace_substring_regex(lines, r'\s*("[^"]*"|\S+)\s*', "\\1\t")
    return pc.utf8_rtrim(tabbed, "\t")


def records(lines: Iterable[str], separator: str, above: int = 0) -> Iterator[Record]:
    """`above` is the number of lines that come before these in the file."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ")
    return ((above + reader.line_num, list(map(str.strip, cells))) for cells in reader)


def filled_records(lines: list[str], separator: str, above: int = 0) -> list[Record]:
    try:
        return [record for record in records(lines, separator, above) if any(record[1])]
    except csv.Error:  # under the wrong separator, a long line is one oversized cell
        return []


def commonest_width(rows: list[Record]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def find_separator(sample: list[str]) -> str:
    """A space stands for any run of spaces, and is the last resort."""
    filled = [line.strip() for line in sample if line.strip()]
    if not filled:
        raise InputError("It is empty.")
    counts, sizes = {}, {}
    for separator in _SEPARATORS:
        rows = filled_records(sample, separator) if any(separator in x for x in filled) else []
        counts[separator], sizes[separator] = commonest_width(rows)[0], len(rows)
    separator = next(s for s in _SEPARATORS if counts[s] >= 0.8 * max(counts.values()))
    if counts[separator] and counts[separator] >= sizes[separator] / 4:
        return separator
    spaced = [row for row in filled_records(filled, " ") if any(map(is_figure, row[1][1:]))]
    if commonest_width(spaced)[0] >= max(2, len(filled) / 2):
        return " "
    raise InputError("It has no columns separated by commas, semicolons, tabs, bars or spaces.")
