"""A table as it was read: its extent, each series' gaps and range, and what was assumed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenpanel.core.arrays import Array
from eigenpanel.data.notes import notes_of
from eigenpanel.data.transforms import prepare
from eigenpanel.errors import InputError, counted
from eigenpanel.models.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    rows: int
    columns: int
    first: object  # date, or None
    last: object
    names: pd.Index
    missing: NDArray[np.int64]  # from here on, one entry for each series
    starts: pd.Index
    ends: pd.Index
    minimum: Array
    maximum: Array
    notes: tuple[str, ...]
    transform: tuple[str, ...]  # what "auto" would do, or why it would refuse

    def series_table(self) -> pd.DataFrame:
        columns = {"start": self.starts, "end": self.ends, "missing": self.missing}
        return pd.DataFrame(
            columns | {"minimum": self.minimum, "maximum": self.maximum}, self.names
        )

    def findings(self) -> list[str]:
        cells = int(self.missing.sum())
        share = cells / (self.rows * self.columns)
        gaps = f"{counted(cells, 'cell')} ({share:.1%}) {'is' if cells == 1 else 'are'} missing."
        auto = f"With --transform auto: {' '.join(self.transform)}"
        return [*self.notes, gaps if cells else "No cell is missing.", auto]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.series_table()]


def inspect_table(frame: pd.DataFrame) -> Inspection:
    notes, dated = notes_of(frame), isinstance(frame.index, pd.DatetimeIndex)
    try:
        transform = notes_of(prepare(frame, "auto"))[len(notes) :]
    except InputError as error:
        transform = (f"Refused. {error}",)
    seen = frame.notna().to_numpy()
    starts, ends = frame.index[seen.argmax(axis=0)], frame.index[-1 - seen[::-1].argmax(axis=0)]
    return Inspection(
        rows=frame.shape[0],
        columns=frame.shape[1],
        first=frame.index[0] if dated else None,
        last=frame.index[-1] if dated else None,
        names=frame.columns,
        missing=len(frame) - seen.sum(axis=0),
        starts=starts.where(seen.any(axis=0)),
        ends=ends.where(seen.any(axis=0)),
        minimum=frame.min().to_numpy(),
        maximum=frame.max().to_numpy(),
        notes=notes,
        transform=transform,
    )
