"""The Gaussian fill of many windows at once: the fixed point that `conditional` finds for one.

The complete rows are multiplied out once. Each EM step then visits only the rows with gaps.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.conditional import TOLERANCE, prior_shares
from eigenpanel.core.fixed_point import Extrapolation
from eigenpanel.core.patterns import batches_of_gaps, compressed, expect
from eigenpanel.core.refits import Stack
from eigenpanel.core.root import RESOLVED
from eigenpanel.core.shared import Patches, SharedRows
from eigenpanel.core.window_gaps import Universe
from eigenpanel.core.windows import Windows

_MAX_STEPS = 40


@dataclass(frozen=True, eq=False)
class _Expected:
    products: Array  # (b, 1 + P, 1 + P), of each fit's filled [1, [X Y] - origin]
    unseen: Array  # (b, p, p), the scatter that the fills lack
    rows: Array  # (b, rows with gaps, p), filled and weighted, of X - origin
    good: Flags  # (b,) whether a fit has converged, and to a well-conditioned covariance


@dataclass(frozen=True, eq=False)
class GaussianFiller:
    table: Array  # [X Y]
    windows: Windows
    universe: Universe

    def fill(
        self, fits: range, stack: Stack, part: slice, *, with_cells: bool
    ) -> tuple[Flags, list[Patches]]:
        """Write the moments of windows that agree on their gaps over this part of `stack`.

        Returns which can be trusted and, if asked, the value of each gap by its row in the table.
        """
        windows, members = self.windows, self.universe.members[fits.start]
        span, p = windows.span(fits), int(members.sum())
        columns = np.r_[np.flatnonzero(members), len(members) : self.table.shape[1]]
        table: Array = self.table[span][:, columns]
        _, row, column = self.universe.outliers_of(fits)
        table[row - span.start, columns.searchsorted(column)] = np.nan
        gaps = np.isnan(table[:, :p]) & windows.used[span, None]
        shared, kept = windows.shared(table, fits, holed := np.asarray(gaps.any(axis=1)))
        _, weight, overlap = windows.totals[:, fits.start : fits.stop]
        try:
            with np.errstate(all="ignore"):  # in fits that stray, which are not trusted
                found = _expected(shared, gaps[kept], weight**2 / overlap, merge=not with_cells)
        except np.linalg.LinAlgError:
            return np.zeros(len(fits), bool), []
        products = found.products[:, 1:, 1:]
        if len(columns) == p:  # a regression takes the filled rows as they are
            products += found.unseen
        stack.origin[part, columns] = shared.origin
        stack.sums[part, columns] = found.products[:, 0, 1:]
        stack.products[part, columns[:, None], columns] = products
        stack.magnitude[part, columns] = np.einsum("bii->bi", products)
        if not with_cells:
            return found.good, []
        rows, roots = np.flatnonzero(holed), shared.weights[:, holed[kept]] ** 0.5
        fit, row, column = np.nonzero((roots > 0)[:, :, None] & gaps[rows])
        values = found.rows[fit, row, column] / roots[fit, row] + shared.origin[column]
        cells = Patches(part.start + fit, span.start + rows[row], 1 + columns[column], values)
        return found.good, [cells]


def with_fills(shared: SharedRows, fills: list[Patches], first_row: int) -> SharedRows:
    """These rows, patched so that the cells have the values that `GaussianFiller` gave."""
    if not fills:
        return shared
    fields = zip(*(vars(cells).values() for cells in fills), strict=True)
    fit, row, column, value = map(np.concatenate, fields)
    row -= first_row
    change = (value - shared.origin[column - 1]) - shared.rows[row, column]
    return replace(shared, patches=Patches(fit, row, column, change))


def _expected(shared: SharedRows, gaps: Flags, sizes: Array, *, merge: bool) -> _Expected:
    """`gaps` is (m, p), and `sizes` are effective. With `merge`, `rows` are stand-ins."""
    (b, _), p, width = shared.weights.shape, gaps.shape[1], shared.rows.shape[1]
    holed, X = gaps.any(axis=1), slice(1, 1 + p)
    complete = replace(shared, rows=shared.rows[~holed], weights=shared.weights[:, ~holed])
    complete.products(out=(M := np.empty((b, width, width))))
    B, gaps, w = _weighted(shared.rows[holed], gaps[holed], shared.weights[:, holed], merge=merge)
    ones, total, batches = B[:, :, :1], M[:, 0, 0] + w.sum(axis=1), batches_of_gaps(gaps)

    # The units are the mean and deviation of each column's observed cells.
    counts = (M[:, :1, 0] + w @ ~gaps).clip(1e-100)
    mean = (M[:, 0, X] + (ones * B[:, :, X]).sum(axis=1)) / counts
    squares = (np.einsum("bii->bi", M)[:, X] + (B[:, :, X] ** 2).sum(axis=1)) / counts
    varies = squares - mean**2 > RESOLVED * squares + 1e-280
    deviation = np.sqrt(np.where(varies, squares - mean**2, 1))
    T = np.concatenate([-mean[:, :, None], np.broadcast_to(np.eye(p), (b, p, p))], axis=2)
    T /= deviation[:, :, None]
    known = T @ M[:, : 1 + p, : 1 + p]
    sums, products = known[:, :, 0], known @ T.swapaxes(1, 2)
    Z, seen = (B[:, :, : 1 + p] @ T.swapaxes(1, 2)) * ~gaps, ones * ~gaps
    prior = prior_shares(gaps, w, total, sizes)[:, None, None]

    def filled(x: Array) -> tuple[Array, Array]:
        """x holds the mean and then the covariance."""
        D = Z - seen * x[:, :1]
        unseen = expect(D, batches, w, np.asarray(np.linalg.inv(x[:, 1:])))
        D += ones * x[:, :1]
        return D, unseen

    def step(x: Array) -> Array:
        F, unseen = filled(x)
        center = (sums[:, None] + ones.swapaxes(1, 2) @ F) / total[:, None, None]
        C = (products + F.swapaxes(1, 2) @ F + unseen) / total[:, None, None]
        C -= center.swapaxes(1, 2) * center
        return np.concatenate([center, (C + prior * np.eye(p)) / (1 + prior)], axis=1)

    x, good = _settled(step, np.tile(np.eye(1 + p, p, -1), (b, 1, 1)), varies.all(axis=1))
    good &= np.linalg.eigvalsh(x[:, 1:])[:, 0] > RESOLVED
    F, unseen = filled(x)
    B[:, :, X] = np.where(gaps, F * deviation[:, None] + ones * mean[:, None], B[:, :, X])
    unseen *= deviation[:, :, None] * deviation[:, None]
    return _Expected(M + B.swapaxes(1, 2) @ B, unseen, B[:, :, X], good)


def _weighted(rows: Array, gaps: Flags, w: Array, *, merge: bool) -> tuple[Array, Flags, Array]:
    """Each fit's weighted rows (b, r, 1 + P), their gaps and their weights (b, r)."""
    roots, common = np.sqrt(w), (w > 0).all(axis=0)
    if merge and common.any():  # every fit weighs these rows alike, but for one factor
        Z, ones, patterns, totals = compressed(rows[common, 1:], gaps[common], w[0, common])
        factor = w[:, common].sum(axis=1, keepdims=True) / totals.sum()
        rows = np.vstack([rows[~common], np.column_stack([ones, Z])])
        gaps = np.vstack([gaps[~common], patterns])
        roots = np.hstack([roots[:, ~common], np.sqrt(factor).repeat(len(Z), axis=1)])
        w = np.hstack([w[:, ~common], factor * totals])
    return roots[:, :, None] * rows, gaps, w


def _settled(step: Callable[[Array], Array], start: Array, going: Flags) -> tuple[Array, Flags]:
    """The fixed points of the fits that are `going`. One that strays goes back to its start."""
    x, b, good = start.copy(), len(start), np.zeros(len(start), bool)
    steps, flat = Extrapolation(b, start[0].size), x.reshape(b, -1)  # a view
    for _ in range(_MAX_STEPS):
        move = step(x) - x
        size = np.abs(move).max(axis=(1, 2))
        good |= going & (size <= TOLERANCE)
        if not (going := going & ~good & (size < 100)).any():
            break
        flat[going] = steps.trials(flat, move.reshape(b, -1), going)
    return np.where(good[:, None, None], x, start), good
