"""The steps of `prepare`, chunk by chunk. Each carries the few earlier rows that it looks at."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Flags
from eigenpanel.data.calendar import STRAY, after_long_gaps, trading_rows
from eigenpanel.data.notes import EMPTY, empty_rows
from eigenpanel.data.panel import row_name
from eigenpanel.data.tally import Tally
from eigenpanel.data.transforms import rows_lost, transformed
from eigenpanel.errors import NotStreamableError

# A stray date is judged by three rows and a long gap by six, and a change takes up to two more.
REACH = 16


@dataclass(eq=False)
class Carry:
    """The state between one chunk and the next."""

    tally: Tally = field(default_factory=Tally)
    _seen: int = 0
    _last: pd.Timestamp | None = None
    _tails: dict[str, pd.DataFrame] = field(default_factory=dict)

    def behind(self, step: str, frame: pd.DataFrame, reach: int = REACH) -> pd.DataFrame:
        """The chunk, after the last `reach` rows that came to this step before."""
        tail = self._tails.get(step)
        both = frame if tail is None or tail.empty else pd.concat([tail, frame])
        self._tails[step] = both.iloc[max(len(both) - reach, 0) :].copy()
        return both

    def read(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Check the order or number the rows, and drop the holidays."""
        if isinstance(frame.index, pd.RangeIndex):
            frame = frame.set_axis(pd.RangeIndex(self._seen, self._seen + len(frame)))
        elif isinstance(frame.index, pd.DatetimeIndex) and len(frame):
            if self._last is not None and frame.index[0] <= self._last:
                raise NotStreamableError(
                    f"The dates repeat or are out of order between {row_name(frame.index[0])} and "
                    f"{row_name(self._last)}. Keep one row per date, and sort them."
                )
            self._last = frame.index[-1]
        self._seen += len(frame)
        frame = self.without(frame, empty_rows(frame.to_numpy()), EMPTY)
        self.tally.add("read", frame.index)
        return frame

    def without(self, frame: pd.DataFrame, unwanted: Flags, reason: str) -> pd.DataFrame:
        if not unwanted.any():
            return frame
        self.tally.add(reason, frame.index[unwanted])
        return frame[~unwanted]

    def trading(self, frame: pd.DataFrame, *, keep_strays: bool) -> pd.DataFrame:
        frame = self.without(frame, empty_rows(frame.to_numpy()), EMPTY)
        if isinstance(frame.index, pd.DatetimeIndex) and not keep_strays:
            holed = np.isnan(frame.to_numpy().min(initial=0))  # a full row is never a stray
            both = self.behind("trading", frame if holed else frame.iloc[-REACH:])
            if holed:
                frame = self.without(frame, ~frame.index.isin(trading_rows(both).index), STRAY)
        self.tally.add("trading", frame.index)
        return frame

    def transformed(self, levels: pd.DataFrame, kinds: Mapping[Hashable, Any]) -> pd.DataFrame:
        if levels.empty or not (lost := rows_lost(kinds.values())):
            return levels if levels.empty else transformed(levels, kinds)
        both, n = self.behind("transform", levels), len(levels)
        self.tally.add("long gap", levels.index[after_long_gaps(both.index)[-n:]])
        return transformed(both, kinds).iloc[-n:] if len(both) > lost else levels[:0]
