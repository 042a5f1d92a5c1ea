"""A text or Parquet file cut into stretches of rows, each of which reads like a small file."""

import codecs
import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenpanel.core.memory import require_memory
from eigenpanel.errors import NotStreamableError, printable
from eigenpanel.io.delimited import open_delimited
from eigenpanel.io.limits import MAX_LINE_BYTES
from eigenpanel.io.lines import find_separator, first_lines
from eigenpanel.io.parquet import source_of, split_index
from eigenpanel.io.source import Body, Head, Options, Source

PIECE_BYTES = 16 << 20
_SPOTS, _SPOT_BYTES, _SPOT_ROWS = 64, 2048, 50  # of the sample


@dataclass(frozen=True, eq=False)
class Piece:
    source: Source
    place: Callable[[int], int]  # from the number of a line or row here to that in the file
    closing: bool  # whether it ends the file, and so may have a footer
    titles: int = 0  # the lines skipped above the header


@dataclass(frozen=True, eq=False)
class TextCut:
    path: Path
    source: Source
    borders: list[int]  # in bytes, each at the start of a line

    def __len__(self) -> int:
        return len(self.borders) - 1

    def pieces(self, at: int, *, backwards: bool) -> Iterator[Piece]:
        yield self._piece([(self.borders[at], self.borders[at + 1])])

    def sample(self) -> Piece:
        """A few lines from each of many places, the first and the last included."""
        low, high = self.borders[0], self.borders[-1]
        spots = np.linspace(low, max(low, high - 4 * _SPOT_BYTES), _SPOTS).astype(int)
        starts = _line_starts(self.path, spots.tolist())
        stops = [*_line_starts(self.path, [at + _SPOT_BYTES for at in starts[:-1]]), high]
        return self._piece(list(zip(starts, map(min, stops, [*starts[1:], high]), strict=True)))

    def _piece(self, spans: list[tuple[int, int]]) -> Piece:
        def read(wanted: list[int]) -> Body:
            """The text is not kept, so naming a row reads it again."""
            body = self._read(spans, wanted)
            return replace(body, where=lambda row: self._read(spans, wanted).where(row))

        closing = spans[-1][1] == self.borders[-1]
        return Piece(
            replace(self.source, read=read), partial(self._line, spans), closing, self._titles
        )

    @cached_property
    def _titles(self) -> int:
        top = self.borders[0]
        return self._read([(top, _line_starts(self.path, [top + 1])[0])], [0]).skipped

    def _read(self, spans: list[tuple[int, int]], wanted: list[int]) -> Body:
        assert self.source.read_text is not None
        return self.source.read_text(self._text(spans), wanted)

    def _text(self, spans: list[tuple[int, int]]) -> pa.Buffer:
        """The header, then those bytes."""
        spans = [(0, self.borders[0]), *spans]
        text = pa.allocate_buffer(sum(high - low for low, high in spans))
        rest = memoryview(text).cast("B")
        with self.path.open("rb") as file:
            for low, high in spans:
                file.seek(low)
                if file.readinto(rest[: high - low]) < high - low:
                    raise NotStreamableError("It became shorter while it was being read.")
                rest = rest[high - low :]
        return text

    def _line(self, spans: list[tuple[int, int]], line: int) -> int:
        """This reads the file up to there, so it is for error messages."""
        for low, high in (0, self.borders[0]), *spans:
            if line <= (inside := self._newlines(low, high)) or high == spans[-1][1]:
                break
            line -= inside
        return self._newlines(0, low) + line

    def _newlines(self, low: int, high: int) -> int:
        with self.path.open("rb") as file:
            file.seek(low)
            sizes = (min(1 << 20, high - at) for at in range(low, high, 1 << 20))
            return sum(file.read(size).count(b"\n") for size in sizes)


def _line_starts(path: Path, offsets: list[int]) -> list[int]:
    """The start of the first line at or after each offset."""
    found, size = [], path.stat().st_size
    with path.open("rb") as file:
        for offset in offsets:
            file.seek(max(min(offset, size) - 1, 0))
            if offset and len(file.readline(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
                raise NotStreamableError("Its lines are too long, or do not end in a line feed.")
            found.append(file.tell())
    return found


@dataclass(frozen=True, eq=False)
class ParquetCut:
    path: Path
    starts: list[int]  # the first row of each row group, and the end
    borders: list[int]  # in row groups, of which small ones are read together
    width: int
    head: Head | None = None

    def __len__(self) -> int:
        return len(self.borders) - 1

    def pieces(self, at: int, *, backwards: bool) -> Iterator[Piece]:
        """A large row group gives several. They can be decoded only from the first on."""
        groups = range(*self.borders[at : at + 2])
        first, size = self.starts[groups.start], max(1, PIECE_BYTES // (8 * self.width))
        found = (self._piece(*batch) for batch in self._batches(groups, size))
        if backwards:
            cells = (self.starts[groups.stop] - first) * self.width
            require_memory(cells, "Reversing a row group", "Write smaller ones, or oldest first.")
        return reversed(list(found)) if backwards else found

    def sample(self) -> Piece:
        """The first rows of many row groups."""
        filled = np.flatnonzero(np.diff(self.starts))
        groups = filled[np.unique(np.linspace(0, len(filled) - 1, _SPOTS // 4).astype(int))]
        found = [next(self._batches(range(g, g + 1), _SPOT_ROWS)) for g in groups.tolist()]
        rows = [first + i + 1 for table, first in found for i in range(len(table))]
        piece = self._piece(pa.concat_tables(table for table, _ in found), 0)
        return replace(piece, place=lambda row: rows[row - 1])

    def _batches(self, groups: range, size: int) -> Iterator[tuple[pa.Table, int]]:
        first = self.starts[groups.start]
        # With a buffer, pages are fetched as they are needed and not a row group at a time.
        with _unreadable(), pq.ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False) as f:
            for batch in f.iter_batches(size, list(groups)):
                yield pa.Table.from_batches([batch]), first
                first += len(batch)

    def _piece(self, table: pa.Table, first: int) -> Piece:
        source = source_of(lambda: split_index(table, first, self.starts[-1]))
        closing = first + len(table) == self.starts[-1]
        source = replace(source, head=self.head or source.head)
        return Piece(source, lambda row: first + row, closing)


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def cut_of(path: Path, options: Options) -> TextCut | ParquetCut:
    if options.table is not None or not path.is_file():
        raise NotStreamableError("Pipes, and tables chosen with --table, are only read whole.")
    with _unreadable():
        return _cut_parquet(path) if is_parquet(path) else _cut_text(path, options)


def _cut_text(path: Path, options: Options) -> TextCut:
    if codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        raise UnicodeError
    if (separator := find_separator(first_lines(path))) == " ":
        raise NotStreamableError("Its columns are aligned by spaces. Separate them by commas.")
    source, size = open_delimited(path, options, separator), path.stat().st_size
    with path.open("rb") as file:
        top = 3 * (file.read(3) == codecs.BOM_UTF8) + len(source.preamble.encode())
    if top >= size:
        raise NotStreamableError("It has no rows.")
    if source.preamble.endswith("\r"):
        raise NotStreamableError("Its lines do not end in a line feed. Convert them.")
    offsets = np.linspace(top, size, 2 + (size - top) // PIECE_BYTES).astype(int).tolist()
    return TextCut(path, source, sorted({top, *_line_starts(path, offsets)}))


def _cut_parquet(path: Path) -> ParquetCut:
    stored = pq.read_metadata(path)
    sizes = [stored.row_group(i).num_rows for i in range(stored.num_row_groups)]
    starts, width = np.cumsum([0, *sizes]).tolist(), stored.num_columns
    if not (starts[-1] and width):
        raise NotStreamableError("It is empty.")
    shares = [8 * width * start // PIECE_BYTES for start in starts[:-1]]
    inner = [i for i, (a, b) in enumerate(pairwise(shares), 1) if a < b]
    cut = ParquetCut(path, starts, [0, *inner, len(sizes)], width)
    first = next(cut._batches(range(len(sizes)), _SPOT_ROWS))
    return replace(cut, head=cut._piece(*first).source.head)


@contextmanager
def _unreadable() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise NotStreamableError(
            "It is neither Parquet nor plain UTF-8 text. Unpack or convert it."
        ) from None
    except (OSError, pa.ArrowException, csv.Error) as error:
        raise NotStreamableError(f"It is not readable ({printable(error)}).") from None
