"""Which series take part in each window, and which of their cells it lacks."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.gaps import screen_limits
from eigenpanel.core.threads import in_parts
from eigenpanel.core.windows import Windows


@dataclass(frozen=True, eq=False)
class Universe:
    members: Flags  # (windows, p)
    holed: Flags  # (windows,) whether a member has a gap or an outlier
    outliers: Positions  # (3, count): the window, row and column of each, in order of window

    @staticmethod
    def of(X: Array, windows: Windows, coverage: float, screen: float | None) -> "Universe":
        """A member has values in rows that hold this share of a window's weight, two at least."""
        rows, weight, _ = windows.totals[:, :, None]
        members = np.repeat((rows >= 2) & (weight > 1e-50), X.shape[1], axis=1)
        holed, gaps = np.zeros(len(windows), bool), np.isnan(X)
        if gaps.any():
            columns = np.flatnonzero(gaps.any(axis=0))
            lacking = windows.sums(gaps := gaps[:, columns], 0)
            lost = lacking if windows.half_life is None or coverage == 1 else windows.sums(gaps)
            members[:, columns] &= (lost <= (1 - coverage + 1e-9) * weight) & (rows - lacking >= 2)
            holed = (members[:, columns] & (lacking > 0)).any(axis=1)
        outliers = np.empty((3, 0), np.intp)
        if screen is not None:
            groups = list(windows.groups(range(len(windows)), 32))

            def of_part(part: range) -> list[Positions]:
                return [_outliers(X, windows, groups[i], screen) for i in part]

            parts = in_parts(of_part, len(groups), 1e3 * members.size)
            outliers = np.concatenate([found for part in parts for found in part], axis=1)
            outliers = outliers[:, members[outliers[0], outliers[2]]]
            holed[outliers[0]] = True
        return Universe(members, holed, outliers)

    def outliers_of(self, fits: range) -> Positions:
        return self.outliers[:, slice(*self.outliers[0].searchsorted([fits.start, fits.stop]))]

    def with_void_rows(self, X: Array, windows: Windows, fits: range) -> Flags:
        """The windows that hold a row whose only values are screened, or those of non-members."""
        own, span = slice(fits.start, fits.stop), windows.span(fits)
        if not self.holed[own].any():
            return self.holed[own]
        seen, (fit, row, column) = ~np.isnan(X[span]), self.outliers_of(fits)
        sure = seen & self.members[own].all(axis=0)
        sure[row - span.start, column] = False
        rows = span.start + np.flatnonzero(~sure.any(axis=1) & windows.used[span])
        counts = self.members[own].astype(np.float32) @ seen[rows - span.start].T
        among = np.isin(row, rows)
        np.subtract.at(counts, (fit[among] - fits.start, rows.searchsorted(row[among])), 1)
        return self.holed[own] & (windows.holds(fits, rows) & (counts == 0)).any(axis=1)

    def differences(self, windows: Windows, fits: range) -> Flags:
        """Which windows differ from the next in their members, or in screening a shared cell."""
        members, (fit, row, column) = self.members[fits.start : fits.stop], self.outliers_of(fits)
        keys = (row * members.shape[1] + column) * (len(fits) + 1) + (fit - fits.start)
        found = np.zeros(len(fits) + 1, bool)  # at i, between the windows i - 1 and i
        for step in -1, 1:
            other = (fit + step).clip(fits.start, fits[-1])
            held = (windows.starts[other] <= row) & (row < windows.stops[other])
            disputed = held & ~np.isin(keys + other - fit, keys)
            found[np.maximum(fit, other)[disputed] - fits.start] = True
        return found[1:-1] | (members[1:] != members[:-1]).any(axis=1)


def _outliers(X: Array, windows: Windows, fits: range, ranges: float) -> Positions:
    """Each window is judged by its own quartiles."""
    span = windows.span(fits)
    rows = span.start + np.flatnonzero(windows.used[span])
    if not len(rows):
        return np.empty((3, 0), np.intp)
    table, holds = X[rows], windows.holds(fits, rows)
    # A window lacks at most r of these rows, which moves its quantile q by at most r (1 - q) places
    # up or r q places down. That clears most columns at once.
    ordered, r = np.sort(table, axis=0), len(rows) - holds.sum(axis=1).min()
    last = np.maximum((~np.isnan(table)).sum(axis=0) - 1, 0)
    places = np.outer([0, 0.25, 0.5, 0.5, 0.75, 1], last)
    places += np.array([0, 0.75 * r + 1, -0.5 * r, 0.5 * r + 1, -0.75 * r, 0])[:, None]
    least, low, below, above, high, most = np.take_along_axis(
        ordered, places.clip(0, last).astype(np.intp), axis=0
    )
    columns = np.flatnonzero(np.maximum(most - below, above - least) > ranges * (high - low))
    found = [np.empty((3, 0), np.intp)]
    for some in np.array_split(columns, 1 + holds.size * len(columns) // (1 << 20)):
        cells = np.where(holds[:, None], table.T[some], np.nan).reshape(-1, len(rows))
        lowest, highest = screen_limits(cells.T, ranges)[:, :, None]
        series, row = np.divmod(np.flatnonzero((cells < lowest) | (cells > highest)), len(rows))
        fit, column = np.divmod(series, max(len(some), 1))
        found.append(np.array([fits.start + fit, rows[row], some[column]]))
    outliers = np.concatenate(found, axis=1)
    return outliers[:, outliers[0].argsort(kind="stable")]
