"""Expanding windows in time linear in their number: the early rows are multiplied out only once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenpanel.core.arrays import Matrix
from eigenpanel.core.shared import Past, shifted
from eigenpanel.core.windows import ORIGIN_ROWS, Windows


@dataclass(frozen=True, eq=False)
class History:
    windows: Windows
    table: Matrix

    def windows_for(self, fits: range) -> Windows:
        """The windows, with the rows that these fits all begin with folded into a `Past`."""
        windows = self.windows
        count = (windows.stops[fits.start] - ORIGIN_ROWS) // self._spacing
        if count < 1 or windows.starts[-1] > 0:
            return windows
        starts = np.broadcast_to(count * self._spacing, len(windows))
        return replace(windows, starts=starts, past=self._pasts[count - 1], whole=windows)

    @property
    def _spacing(self) -> int:
        """At which all the products together take a quarter of the table's memory, at most."""
        return max(512, 4 * self.table.shape[1])

    @cached_property
    def _pasts(self) -> list[Past]:
        windows, spacing, found = self.windows, self._spacing, list[Past]()
        weights = windows.decay(np.arange(spacing + 1)[::-1])  # the first is for the rows before
        for stop in range(spacing, windows.stops[-1], spacing):
            rows = np.asarray(self.table[stop - spacing : stop], np.float64)
            so_far = replace(windows, past=found[-1] if found else None)
            A = shifted(rows, origin := so_far.origin_near(rows, stop - spacing, slice(0, spacing)))
            A *= np.sqrt(weights[1:] * windows.used[stop - spacing : stop])[:, None]
            products = A.T @ A
            if found:
                products += weights[0] * found[-1].about(origin)
            found.append(Past(origin, products))
        return found
