"""Which windows are solved together, and by which route."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np

from eigenpanel.core.arrays import Flags, Positions
from eigenpanel.core.eigen import is_few
from eigenpanel.core.operators import lockstep_pays
from eigenpanel.core.reduction import is_reducible
from eigenpanel.core.window_gaps import Universe
from eigenpanel.core.windows import Windows

FillMethod = Callable[[int, int], str]  # for so many rows and series

_JOINT_FILL_ABOVE = 50  # series, above which low-rank fills go together, and Gaussian ones do not
_STACKED_ORDER = 100  # above this, few components come faster in lockstep
_DENSE_ROWS = {False: 48, True: 96}  # by `scale`: shorter windows gain nothing from lockstep
_MOST_STACKED = 2560
_MOST_SCORED = 128
_MOST_SLOW = 128  # windows with gaps in a batch, so that progress shows


@dataclass(frozen=True, eq=False)
class Routes:
    """The fields are those of `WindowFitter`."""

    windows: Windows
    universe: Universe
    count: int
    spare: int
    scale: bool
    fill_method: FillMethod
    scored: bool

    @cached_property
    def joint(self) -> Flags:
        """The windows whose low-rank fills are found in lockstep."""
        return self._filled_by("lowrank") & self._few & (self._sizes > _JOINT_FILL_ABOVE)

    def gaussian_runs(self, fits: range) -> Iterator[range]:
        """Runs of these windows that agree on their members and gaps, and share a Gaussian fill."""
        own = slice(fits.start, fits.stop)
        if not (wanted := self._gaussian[own]).any():
            return
        breaks = self.universe.differences(self.windows, fits) | (wanted[1:] != wanted[:-1])
        borders = [0, *(1 + np.flatnonzero(breaks)), len(fits)]
        for start, stop in pairwise(borders):
            if wanted[start]:
                groups = self.windows.groups(fits[start:stop], _MOST_SLOW)
                yield from (group for group in groups if len(group) > 2)

    @cached_property
    def _gaussian(self) -> Flags:
        return self._filled_by("gaussian") & (self._sizes <= _JOINT_FILL_ABOVE)

    def _filled_by(self, method: str) -> Flags:
        found = self.universe.holed.copy()
        shapes = zip(self.windows.totals[0, found], self._sizes[found], strict=True)
        found[self.universe.holed] = [self.fill_method(int(n), int(p)) == method for n, p in shapes]
        return found

    def is_narrow(self, fits: range) -> bool:
        """Whether each of these windows may have a p x p scatter."""
        rows = self.windows.totals[0, fits.start : fits.stop].max()
        widest = max(rows, min(1.5 * rows, _STACKED_ORDER), _JOINT_FILL_ABOVE)
        return bool(self._width <= widest)

    def batches(self) -> list[tuple[range, bool]]:
        """Runs of windows, and whether they go in lockstep."""
        windows, p, size, found = self.windows, self._width, self._stack_size, []
        together, fits = 128 if p < 256 else min(max(16, (1 << 18) // p), 64), range(len(windows))
        while fits:
            ahead, rows = slice(fits.start, fits.start + size), windows.totals[0, fits.start]
            batch = next(windows.groups(fits[:together], len(windows.used)))
            lockstep = bool(self._few[fits.start]) and (
                bool(self.joint[ahead].any()) or self._lockstep_pays(batch)
            )
            if not lockstep and self.is_narrow(fits[:1]):
                slow = self.universe.holed[ahead].sum() > _MOST_SLOW
                batch = fits[: _MOST_SLOW if slow else size]
                batch = next(windows.groups(batch, 512)) if self.scored else batch
            elif not lockstep:
                most = min(int((1 << 19) // max(rows**2, (self.count + 1) * p)) + 1, together)
                batch = next(windows.groups(fits[:most], int(rows) + 1))
            found.append((batch, lockstep))
            fits = fits[len(batch) :]
        return found

    @property
    def _width(self) -> int:
        return int(self.universe.members.shape[1])

    @cached_property
    def _sizes(self) -> Positions:
        return self.universe.members.sum(axis=1)

    @cached_property
    def _few(self) -> Flags:
        """The windows that have many more members and rows than components."""
        sizes = np.minimum(self._sizes, self.windows.totals[0]).astype(int)
        return np.array([is_few(self.count, size) for size in range(sizes.max() + 1)])[sizes]

    @property
    def _stack_size(self) -> int:
        p, windows = self._width, len(self.windows)
        cells = 1 << 21 if is_reducible(self.count + self.spare, p) else 1 << 18
        size = min(max(1, cells // p**2), _MOST_STACKED)
        if windows > size or windows * p**3 > 1e7:  # an even number of equal batches
            size = ceil(windows / (2 * ceil(windows / (2 * size))))
        return min(size, _MOST_SCORED) if self.scored else size

    def _lockstep_pays(self, fits: range) -> bool:
        k, p, b, span = self.count, self._width, len(fits), self.windows.span(fits)
        n, m = float(self.windows.totals[0, fits.start]), span.stop - span.start
        narrow = p <= min(max(_STACKED_ORDER, 20 * k), 2 * n)
        if narrow or 12 * k > min(self._sizes[fits.start], n) or n <= _DENSE_ROWS[self.scale]:
            return False
        return lockstep_pays(k, (n, p), m, b, scale=self.scale)
