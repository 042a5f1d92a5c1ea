"""Fits that share their rows, and differ in their weights, their columns and a few cells."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from eigenpanel.core.arrays import Array, Flags, Positions


@dataclass(frozen=True, eq=False)
class Patches:
    """Cells that are zero in the shared rows, with the value that each fit has there."""

    fit: Positions
    row: Positions
    column: Positions
    value: Array


@dataclass(frozen=True, eq=False)
class Past:
    """The weighted products of [1, rows - origin], for rows that are no longer at hand."""

    origin: Array  # (P,)
    products: Array  # (1 + P, 1 + P)

    def about(self, origin: Array) -> Array:
        """Moving the origin turns A into A + 1 d', and A'W A gains s d' + d s' + w d d'."""
        d, s = np.append(0, self.origin - origin), self.products[0]
        half = np.outer(s + s[0] / 2 * d, d)
        return self.products + half + half.T

    def of_columns(self, columns: Positions) -> "Past":
        kept = np.append(0, 1 + columns)
        return Past(self.origin[columns], self.products[np.ix_(kept, kept)])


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
    # These are of the rows, whatever the patches.
    _sums: dict[bool, Array] = field(default_factory=dict)
    _grams: dict[bytes, Array] = field(default_factory=dict)

    def sums(self, *, squared: bool = False) -> Array:
        """The weighted sums, or sums of squares, of each fit's columns: (b, 1 + P)."""
        if squared not in self._sums:
            self._sums[squared] = self.weights @ (self.rows**2 if squared else self.rows)
        sums = self._sums[squared].copy()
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
        return _times(U, self.rows.T, self.patches and self._sparse[0])

    def transposed_times(self, T: Array) -> Array:
        """A't for each fit's own k vectors: (b, k, m) to (b, k, 1 + P)."""
        return _times(T, self.rows, self.patches and self._sparse[1])

    def products_times(self, u: Array) -> Array:
        """A'W A u for one vector of each fit: (b, 1 + P)."""
        found = self.transposed_times(self.times(u[:, None]) * self.weights[:, None])[:, 0]
        if self.common is not None:
            found += (u * self.common[1][:, None]) @ self.common[0]
        return found

    def moments_of(self, U: Array) -> Array:
        """U A'W A U' for each fit's own k vectors: (b, k, 1 + P) to (b, k, k)."""
        T = self.times(U)
        found: Array = (T * self.weights[:, None]) @ T.swapaxes(1, 2)
        if self.common is not None:
            products, factor = self.common
            found += factor[:, None, None] * (_times(U, products, None) @ U.swapaxes(1, 2))
        return found

    def gram(self, columns: Positions) -> Array:
        """A A' over these columns, which have no patches."""
        if (key := columns.tobytes()) not in self._grams:
            A = self.rows.take(columns, axis=1)
            self._grams[key] = A @ A.T
        return self._grams[key]

    def of_columns(self, columns: Positions) -> "SharedRows":
        """Only these columns of A, in order, which hold all the patches."""
        cells = self.patches
        cells = cells and replace(cells, column=columns.searchsorted(cells.column))
        return replace(
            self, rows=self.rows.take(columns, axis=1), patches=cells, _sums={}, _grams={}
        )

    def of_fits(self, kept: Flags) -> "SharedRows":
        """Only these fits, with the values that their patches have now."""
        if (cells := self.patches) is not None:
            own, numbers = kept[cells.fit], kept.cumsum() - 1
            places = numbers[cells.fit[own]], cells.row[own], cells.column[own]
            cells = Patches(*places, cells.value[own])
        common = self.common and (self.common[0], self.common[1][kept])
        weights, divisor = self.weights[kept], self.divisor[kept]
        sums = {key: found[kept] for key, found in self._sums.items()}
        return replace(
            self, weights=weights, divisor=divisor, common=common, patches=cells, _sums=sums
        )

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


def _times(U: Array, shared: Array, own: coo_array | None) -> Array:
    (b, k, _), (length, width) = U.shape, shared.shape
    found = (U.reshape(b * k, length) @ shared).reshape(b, k, width)
    if own is not None:
        vectors = U.ravel() if k == 1 else U.swapaxes(1, 2).reshape(-1, k)
        found += (own @ vectors).reshape(b, width, k).swapaxes(1, 2)
    return found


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
