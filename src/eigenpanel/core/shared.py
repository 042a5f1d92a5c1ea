"""Fits that share their rows, and differ in their weights, their columns and a few cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from eigenpanel.core.arrays import Array, Positions


@dataclass(frozen=True, eq=False)
class Patches:
    """Cells that are zero in the shared rows, with the value that each fit has there."""

    fit: Positions
    row: Positions
    column: Positions
    value: Array


@dataclass(frozen=True, eq=False)
class SharedRows:
    """The table of each of b fits is A = [1, [X Y] - origin], with 1 + P columns."""

    rows: Array  # (m, 1 + P)
    weights: Array  # (b, m)
    origin: Array  # (P,)
    divisor: Array  # (b,) of a variance
    # The products of further rows that all the fits hold, and each fit's weight on those.
    common: tuple[Array, Array] | None = None
    patches: Patches | None = None

    def sums(self, *, squared: bool = False) -> Array:
        """The weighted sums, or sums of squares, of each fit's columns: (b, 1 + P)."""
        sums = self.weights @ (self.rows**2 if squared else self.rows)
        if self.common is not None:
            products, factor = self.common
            sums += np.outer(factor, products.diagonal() if squared else products[0])
        if self.patches is not None:
            sums += self.patch_sums(self.patches.value ** (1 + squared))
        return sums

    def patch_sums(self, values: Array) -> Array:
        """The weighted sums of one value for each patch, by fit and column."""
        cells, b, width = self.patches, len(self.weights), self.rows.shape[1]
        assert cells is not None
        weighted = values * self.weights[cells.fit, cells.row]
        sums = np.bincount(cells.fit * width + cells.column, weighted, b * width)
        return np.asarray(sums, np.float64).reshape(b, width)

    def times(self, U: Array) -> Array:
        """A u for each fit's own k vectors: (b, k, 1 + P) to (b, k, m)."""
        b, k, width = U.shape
        found = (U.reshape(-1, width) @ self.rows.T).reshape(b, k, -1)
        if self.patches is not None:
            own = self._sparse[0] @ U.swapaxes(1, 2).reshape(-1, k)
            found += own.reshape(b, -1, k).swapaxes(1, 2)
        return found

    def products_times(self, u: Array) -> Array:
        """A'W A u for one vector of each fit: (b, 1 + P)."""
        fitted = self.times(u[:, None])[:, 0]
        fitted *= self.weights
        found = fitted @ self.rows
        if self.common is not None:
            found += (u * self.common[1][:, None]) @ self.common[0]
        if self.patches is not None:
            found += (self._sparse[1] @ fitted.ravel()).reshape(u.shape)
        return found

    def products(self, out: Array) -> None:
        """Write each fit's A'W A, leaving out any patches."""
        np.matmul(self.rows.T * self.weights[:, None], self.rows, out=out)
        if self.common is not None:
            products, factor = self.common
            out += products if (factor == 1).all() else factor[:, None, None] * products

    @cached_property
    def _sparse(self) -> tuple[coo_array, coo_array]:
        """All the fits' patches as one block-diagonal matrix, and its transpose."""
        cells, (b, m), width = self.patches, self.weights.shape, self.rows.shape[1]
        assert cells is not None
        places = cells.fit * m + cells.row, cells.fit * width + cells.column
        matrix = coo_array((cells.value, places), shape=(b * m, b * width))
        return matrix, matrix.T


def typical_row(rows: Array) -> Array:
    """Medians of a few rows, which one bad tick cannot drag away. Zero where they have no value."""
    ordered = np.sort(rows[:: max(1, len(rows) // 7)], axis=0)  # NaN sorts last
    if not np.isnan(ordered[-1]).any():
        return ordered[len(ordered) // 2]
    middle = (~np.isnan(ordered)).sum(axis=0) // 2
    return np.nan_to_num(ordered[middle, np.arange(rows.shape[1])])


def shifted(rows: Array, origin: Array) -> Array:
    """[1, rows - origin], with zero in any gap."""
    A = np.empty((len(rows), 1 + len(origin)))
    A[:, 0] = 1
    np.subtract(rows, origin, out=A[:, 1:])
    np.putmask(A, np.isnan(A), 0)
    return A
