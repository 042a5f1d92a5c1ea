"""Files that continue each other, as one table that is read in chunks, oldest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.data.notes import notes_of
from eigenpanel.data.tally import Tally
from eigenpanel.errors import NotStreamableError, listing, printable
from eigenpanel.io.cuts import Piece
from eigenpanel.io.folders import STACKED, table_files
from eigenpanel.io.join import merged_notes
from eigenpanel.io.piecewise import PiecewiseFile, lowest_of
from eigenpanel.io.sentinels import blank_sentinels
from eigenpanel.io.source import Options, matching_names
from eigenpanel.io.table import check_options, codes_sentence, files_named, read_sentence

Parsed = tuple[int, int, Piece]  # the numbers of its stretch and of its file


@dataclass(frozen=True, eq=False)
class ChunkedTable:
    files: list[PiecewiseFile]  # oldest first
    stretches: list[tuple[int, int]]  # the file, and the place in it
    name: str
    blank: pd.DataFrame  # no rows, but the columns, the codes and the kind of index

    @staticmethod
    def open(named: Sequence[str], options: Options) -> "ChunkedTable":
        check_options(paths := table_files(named), options)
        files: list[PiecewiseFile] = []
        joining = len(paths) > 1
        each = replace(options, columns=None) if joining else options
        for path in paths:
            files.append(file := PiecewiseFile.open(path, each, joining=joining))
            _require_alike(files[0], file, in_folder=paths != list(named))
            _refuse_sentinels(file, lowest_of(file.sample.frame))
        name, blank = files_named([f.sample.name for f in files]), files[0].sample.frame[:0]
        if joining and options.columns is not None:
            blank = blank[matching_names(options.columns, list(blank.columns))]
        codes = {key: code for key, code in blank.attrs["codes"].items() if key in blank.columns}
        blank.attrs = {"codes": codes} if codes else {}
        if isinstance(blank.index, pd.DatetimeIndex):
            files.sort(key=lambda file: file.sample.frame.index[0])
        stretches = [(i, at) for i, file in enumerate(files) for at in range(len(file.cut))]
        return ChunkedTable(files, stretches, name, blank)

    def parsed(self, run: range) -> Iterator[Parsed]:
        for number in run:
            i, at = self.stretches[number]
            yield from ((number, i, piece) for piece in self.files[i].parsed(at))

    def frame(self, i: int, piece: Piece, tally: Tally) -> pd.DataFrame:
        frame = self.files[i].frame(piece)
        tally.note(*notes_of(frame))
        tally.lower(i, lowest_of(frame))
        frame.attrs = {}
        return frame if frame.columns.equals(self.blank.columns) else frame[self.blank.columns]

    def notes(self, tally: Tally) -> list[str]:
        """What `read_table` would note. Only now can it be told that no sentinel was missed."""
        for i, lowest in tally.lowest.items():
            _refuse_sentinels(self.files[i], lowest)
        parts, read = [file.sample for file in self.files], tally.rows["read"]
        notes = merged_notes(parts) if len(parts) > 1 else list(notes_of(parts[0].frame))
        if len(parts) > 1 and not isinstance(self.blank.index, pd.DatetimeIndex):
            notes.append(STACKED)
        if codes := self.blank.attrs.get("codes"):
            notes.append(codes_sentence(len(codes)))
        summary = read_sentence(self.name, read.count, self.blank.shape[1], read.ends)
        return [summary, *tally.completed(notes)]


def _require_alike(first: PiecewiseFile, other: PiecewiseFile, *, in_folder: bool) -> None:
    a, b = first.sample.frame, other.sample.frame
    dated = {file.settled.dates is not None for file in (first, other)}
    alike = set(a.columns) == set(b.columns) and a.attrs["codes"] == b.attrs["codes"]
    if first is not other and not (alike and (dated == {True} or (in_folder and len(dated) == 1))):
        raise NotStreamableError(
            f"The files {listing([first.path, other.path])} do not continue each other with the "
            "same series. Join them into one file."
        )


def _refuse_sentinels(file: PiecewiseFile, lowest: Array) -> None:
    """Only a row of nines that is its column's lowest value can be an undeclared sentinel."""
    if blank_sentinels(lowest[None], "", tuple):
        j = next(j for j in range(len(lowest)) if blank_sentinels(lowest[None, [j]], "", tuple))
        raise NotStreamableError(
            f"In {printable(file.path)}, {lowest[j]:.12g} in {file.sample.frame.columns[j]!r} may "
            f"mean missing. If so, empty those cells or put the line 'Missing: {lowest[j]:.12g}' "
            "above the header."
        )
