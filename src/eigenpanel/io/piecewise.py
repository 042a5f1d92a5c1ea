"""One file read piece by piece, by the steps that read it whole.

Some of those steps judge the whole file. A thin sample of it settles them first, and a piece that
would have been judged otherwise stops the reading.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Positions
from eigenpanel.data.notes import empty_rows
from eigenpanel.data.order import is_dated
from eigenpanel.errors import InputError, NotStreamableError, listing, printable
from eigenpanel.io.cuts import ParquetCut, Piece, TextCut, cut_of
from eigenpanel.io.join import Part, on_plain_dates
from eigenpanel.io.long import possible_keys
from eigenpanel.io.reading import Reading
from eigenpanel.io.roles import TICKER_NAME, dates_across
from eigenpanel.io.rows import table_rows
from eigenpanel.io.source import Levels, Options, Source, Where
from eigenpanel.io.table import read_part

_NOT_WIDE = "It does not have one row for each date and one column for each series."
_INCONSISTENT = (
    "Its dates read differently from one part to another. Give --day-first or --month-first, or "
    "write them as YYYY-MM-DD without a time zone."
)
_COMMA = "the comma as the decimal mark"


@dataclass(eq=False)
class Settled:
    """What the sample showed."""

    loaded: list[int] = field(default_factory=list)  # the columns that are parsed
    chosen: dict[tuple[str, ...], dict[str, int]] = field(default_factory=dict)
    labels: pd.Index | None = None  # its dates as they are written, in the file's order
    dates: pd.Index | None = None  # and as they were read


@dataclass(eq=False)
class _PieceReading(Reading):
    piece: Piece = field(kw_only=True)
    settled: Settled = field(kw_only=True)
    _wide: bool = False

    def load(self, wanted: Iterable[int]) -> None:
        super().load(wanted)
        self.settled.loaded = self.settled.loaded or list(self.columns)
        if self.body.notes:
            raise NotStreamableError("It holds several tables, or repeats its header.")

    def choose(self, names: Sequence[str], levels: Levels = ()) -> dict[str, int]:
        """The choice rests on the names alone, so it is made once."""
        if (key := tuple(names)) not in self.settled.chosen:
            self.settled.chosen[key] = super().choose(names, levels)
        return self.settled.chosen[key]

    def every_column(self) -> Iterable[Array]:
        """No piece can show that a number is a sentinel, so only declared ones are blanked."""
        return ()

    def rows(self, labels: pd.Series | None, values: Array) -> Positions:
        filled = ~empty_rows(values)
        dated, between = bool(self.source.head.dates), self.body.skipped > self.piece.titles
        if not self.piece.closing:
            self.body = replace(self.body, skipped=0)
        # A piece may hold holidays alone.
        rows = (
            super().rows(labels, values) if filled.any() else table_rows(labels, ~filled, dated)[0]
        )
        between = between or (len(rows) < len(values) and table_rows(labels, filled, dated)[1] > 0)
        if between and not self.piece.closing:
            raise NotStreamableError("It has lines of text between its rows. Remove them.")
        self.notes = [note for note in self.notes if not note.startswith("Kept -")]
        return rows

    def by_date(
        self, labels: pd.Index, rows: Positions, where: Where
    ) -> tuple[pd.Index, Positions]:
        self._wide = True
        return super().by_date(labels, rows, where)

    def dates(self, labels: pd.Index, where: Where) -> pd.Index:
        """The sample's dates are read along with each piece's, and must not change."""
        settled = self.settled
        if not self._wide:
            raise NotStreamableError(_NOT_WIDE)
        if settled.labels is None or settled.dates is None:
            settled.labels, settled.dates = labels, super().dates(labels, where)
            return settled.dates
        if isinstance(labels, pd.DatetimeIndex):
            # A join takes zoned dates as days if all are midnight, and otherwise as UTC.
            if self.joining and labels.tz and labels.is_normalized != settled.dates.is_normalized:
                raise NotStreamableError(_INCONSISTENT)
            return labels
        both, n, noted = labels.append(settled.labels), len(labels), len(self.notes)
        dates = super().dates(both, lambda i: where(min(i, n - 1)))
        del self.notes[noted:]
        if not (dates[n:] == settled.dates).all():
            raise NotStreamableError(_INCONSISTENT)
        return dates[:n]


@dataclass(frozen=True, eq=False)
class PiecewiseFile:
    path: str
    cut: TextCut | ParquetCut
    options: Options
    joining: bool
    settled: Settled
    sample: Part  # its frame has the columns, the codes and most of the notes

    @staticmethod
    def open(path: str, options: Options, *, joining: bool) -> "PiecewiseFile":
        try:
            piece = (cut := cut_of(Path(path).absolute(), options)).sample()
            _require_wide(piece.source)
        except InputError as error:
            raise NotStreamableError(f"Cannot read {printable(path)}. {error}") from None
        sample = _part(path, replace(piece, closing=True), options, joining, settled := Settled())
        if is_dated(sample.frame.index) != (settled.dates is not None):
            raise NotStreamableError(f"Name the date column of {printable(path)} 'date'.")
        if _has_comma(sample):  # a cell that needs a point is then an error, as it is read whole
            options = replace(options, decimal=",")
        return PiecewiseFile(path, cut, options, joining, settled, sample)

    @property
    def newest_first(self) -> bool:
        return (dates := self.settled.dates) is not None and bool(dates[0] > dates[-1])

    def parsed(self, at: int) -> Iterator[Piece]:
        """The pieces of the stretch `at`, oldest first. This is the work that needs no GIL."""
        at = len(self.cut) - 1 - at if self.newest_first else at
        try:
            for piece in self.cut.pieces(at, backwards=self.newest_first):
                yield replace(piece, source=_with_parsed(piece.source, self.settled.loaded))
        except (InputError, OSError) as error:
            raise NotStreamableError(f"Cannot read {printable(self.path)}. {error}") from None

    def frame(self, piece: Piece) -> pd.DataFrame:
        part = _part(self.path, piece, self.options, self.joining, self.settled)
        frame, columns = part.frame, self.sample.frame.columns
        if _has_comma(part):
            raise NotStreamableError(
                f"Only part of {printable(self.path)} shows its decimal mark. Give --decimal."
            )
        if frame.columns.equals(columns):
            return frame
        # A column of text passes for one of numbers in a piece where it is empty.
        odd = columns.symmetric_difference(frame.columns)
        if odd := [name for name in odd if name in columns or frame[name].notna().any()]:
            raise NotStreamableError(
                f"In {printable(self.path)}, {listing(odd)} holds text in some parts only. Choose "
                "the series with --columns."
            )
        return frame[columns]


def _part(path: str, piece: Piece, options: Options, joining: bool, settled: Settled) -> Part:
    reader = partial(_PieceReading, piece=piece, settled=settled)
    try:
        part = read_part(
            path, options, joining=joining, opener=lambda *_: piece.source, reader=reader
        )
    except InputError as error:
        place = r"(?<=\. )(Line|Row) (\d+)"
        message = re.sub(place, lambda m: f"{m[1]} {piece.place(int(m[2]))}", str(error), count=1)
        raise InputError(message) from None
    if joining and settled.dates is not None:
        (frame := on_plain_dates(part)).attrs = part.frame.attrs
        return replace(part, frame=frame)
    return part


def _with_parsed(source: Source, wanted: list[int]) -> Source:
    """An error is left to recur where its message can be completed."""
    with suppress(Exception):
        body, fallback = source.read(wanted), source.read
        return replace(source, read=lambda asked: body if asked == wanted else fallback(asked))
    return source


def _require_wide(source: Source) -> None:
    """A file sorted by ticker looks wide in each piece, but its header gives it away."""
    head = source.head
    keyed = any(
        j in head.index or TICKER_NAME.fullmatch(head.names[j]) for j in possible_keys(head)
    )
    if keyed or (not head.dates and dates_across(head.names)):
        raise NotStreamableError(_NOT_WIDE)


def _has_comma(part: Part) -> bool:
    return any(_COMMA in note for note in part.frame.attrs["notes"])


def lowest_of(frame: pd.DataFrame) -> Array:
    return np.fmin.reduce(frame.to_numpy(), axis=0, initial=0)
