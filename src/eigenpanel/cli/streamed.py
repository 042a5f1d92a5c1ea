"""From the input options to prepared chunks: what `loading.load` gives, a few rows at a time."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from eigenpanel.cli import loading
from eigenpanel.cli.options import LAYOUT_OPTIONS
from eigenpanel.data.calendar import STRAY
from eigenpanel.data.carry import REACH, Carry
from eigenpanel.data.kinds import JUDGED_ROWS
from eigenpanel.data.notes import EMPTY, notes_of
from eigenpanel.data.tally import Tally
from eigenpanel.data.transforms import (
    check_transforms,
    chosen_kinds,
    codes_of,
    long_gaps_sentence,
    transformed,
)
from eigenpanel.errors import InputError
from eigenpanel.io.chunked import ChunkedTable, Parsed
from eigenpanel.io.source import Options

_GAP = "with a gap"


def open_table(
    *,
    files: Sequence[str],
    columns: loading.Names | None,
    target: str | None = None,
    **options: Any,
) -> ChunkedTable:
    """`options` are those of `loading.load`."""
    reading = {name: options[name] for name in LAYOUT_OPTIONS}
    return ChunkedTable.open(files, Options(loading.wanted_columns(columns, target), **reading))


@dataclass(frozen=True, eq=False)
class Streamed:
    """A recipe for the chunks, which holds no rows and can be sent to other processes."""

    table: ChunkedTable
    blank: pd.DataFrame  # with the columns that are left
    target: str | None
    coded: bool
    start: str | None
    end: str | None
    kinds: dict[Hashable, Any]
    remarks: tuple[str, ...] = ()  # on the transform
    pairing: tuple[int, str] | None = None  # the lag and `missing`, if chunks are (X, y)

    @staticmethod
    def of(
        table: ChunkedTable,
        /,
        *,
        exclude: str | None,
        start: str | None,
        end: str | None,
        transform: Sequence[str],
        target: str | None = None,
        by_default: loading.Kinds = "auto",
        **_: Any,
    ) -> "Streamed":
        blank, target = loading.selected(table.blank, exclude, target)
        named, others, coded = loading.transforms_for(blank, transform, by_default)
        check_transforms(*named.values(), others)
        as_read = dict.fromkeys(blank.columns, "none")
        levels = Streamed(table, blank, target, coded, start, end, as_read)
        points_out = not transform and by_default == "none"
        judged = isinstance(blank.index, pd.DatetimeIndex) and (
            points_out or "auto" in (*named.values(), others)
        )
        recent = levels._recent(JUDGED_ROWS if judged else REACH)
        kinds = chosen_kinds(recent, named, others, codes_of(blank))
        # Long gaps are counted in the pass.
        example = transformed(recent.iloc[-3:], kinds)
        remarks = [note for note in notes_of(example) if "long gap" not in note]
        if points_out:
            recent.attrs = dict(blank.attrs)
            loading.note_trends(recent)
            remarks += notes_of(recent)
        return replace(levels, kinds=kinds, remarks=tuple(remarks))

    @property
    def everything(self) -> range:
        return range(len(self.table.stretches))

    def chunks(self, parsed: Iterable[Parsed], carry: Carry) -> Iterator[Any]:
        """Those that have rows."""
        for _, file, piece in parsed:
            frame = self._prepared(self.table.frame(file, piece, carry.tally), carry)
            chunk = frame if self.pairing is None else self._paired(frame, carry, *self.pairing)
            if len(chunk if self.pairing is None else chunk[0]):
                yield chunk

    def _prepared(self, frame: pd.DataFrame, carry: Carry) -> pd.DataFrame:
        def within(frame: pd.DataFrame) -> pd.DataFrame:
            kept = loading.within(frame, self.start, self.end) if len(frame) else frame
            carry.tally.add("kept", kept.index)
            return kept

        frame = carry.read(frame)
        if frame.shape[1] > self.blank.shape[1]:
            frame = frame[self.blank.columns]
        keep_strays = codes_of(self.blank) is not None
        frame = carry.trading(frame if self.coded else within(frame), keep_strays=keep_strays)
        frame = carry.transformed(frame, self.kinds)
        frame.attrs = {}
        return within(frame) if self.coded else frame

    def _paired(
        self, frame: pd.DataFrame, carry: Carry, lag: int, missing: str
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Rows are dropped here, so that folds are cut among those that are left."""
        frame = carry.behind("lag", frame, lag) if lag else frame
        X, y = loading.split_target(frame, self.target, lag)
        if missing == "error":
            return X, y
        X, y = carry.without(X, y.isna().to_numpy(), f"without {self.target!r}"), y.dropna()
        unwanted = loading.unusable(X, missing)
        return carry.without(X, unwanted, _GAP if missing == "drop" else EMPTY), y[~unwanted]

    def carry_to(self, stretch: int) -> Carry:
        """The state in which a pass from the beginning would reach that stretch."""
        reach, back = REACH + (self.pairing[0] if self.pairing else 0), 1
        while True:
            carry, run = Carry(), range(max(stretch - back, 0), stretch)
            deque(self.chunks(self.table.parsed(run), carry), 0)
            rows, carry.tally = carry.tally.rows, Tally()
            cut = not self.coded and rows["kept"].count < rows["read"].count
            if not run.start or cut or rows["trading"].count >= reach:
                return carry
            back *= 2

    def _recent(self, count: int) -> pd.DataFrame:
        """At least the last `count` rows. The first few may be strays, so more are read."""
        count, back, stop = count + REACH, 1, len(self.everything)
        while True:
            run, carry, frames = range(max(stop - back, 0), stop), Carry(), deque[pd.DataFrame]()
            for frame in self.chunks(self.table.parsed(run), carry):
                frames.append(frame)
                while sum(map(len, frames)) - len(frames[0]) >= count:
                    frames.popleft()
            if sum(map(len, frames)) >= count or (frames and not run.start):
                return pd.concat(frames).iloc[-count:]
            if not run.start:
                raise InputError("No value is left to fit. Check --start and --end.")
            stop, back = stop if frames else run.start, 2 * back

    def notes(self, tally: Tally) -> list[str]:
        """After a whole pass. It raises if that showed that the chunks cannot be trusted."""
        notes, rows = self.table.notes(tally), tally.rows
        notes.insert(1, "Read it in chunks, without holding all the rows.")
        notes += tally.dropped(EMPTY)
        if self.start is not None or self.end is not None:
            kept = rows["kept"]
            notes.append(loading.kept_sentence(kept.count, kept.ends, rows["read"].ends))
        notes += [*tally.dropped(STRAY), *self.remarks]
        if (gaps := rows["long gap"]).count:
            notes.append(long_gaps_sentence(gaps.count, gaps.ends[0]))
        if self.pairing is not None:
            notes += notes_of(loading.split_target(self.blank, self.target, self.pairing[0])[0])
        return notes + tally.dropped(f"without {self.target!r}", _GAP)
