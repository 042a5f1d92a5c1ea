"""A table with gaps, seen through its observed cells, and what a way of filling them provides."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.masked import Holes
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.products import pass_cost
from eigenpanel.core.scaling import Scaling, Standardized, is_varying
from eigenpanel.core.threads import blocks, in_parts
from eigenpanel.core.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Units:
    """z = (x - mean) / deviation, for the columns that vary. The others are their mean."""

    mean: Array
    deviation: Array  # zero for a constant column

    @staticmethod
    def of(scaling: Scaling, total: float) -> "Units":
        """Those of a complete table with this total weight."""
        return Units(scaling.mean, np.sqrt(scaling.sum_squares / total) * scaling.scale)

    @property
    def varies(self) -> Flags:
        return self.deviation > 0

    @property
    def relative_variances(self) -> Array:
        """Of the varying columns, as shares of the largest."""
        return (self.deviation[self.varies] / self.deviation.max()) ** 2

    def standardized(self, X: Array) -> tuple[Array, Flags]:
        """The varying columns, with zero in their gaps, and where those gaps are."""
        live = slice(None) if self.varies.all() else self.varies
        Z = np.subtract(X[:, live], self.mean[live], order="C")
        Z /= self.deviation[live]
        gaps = np.isnan(Z)
        np.putmask(Z, gaps, 0)
        return Z, gaps

    def restored(self, X: Array, Z: Array) -> Array:
        """X with its gaps taken from Z, which is consumed. Observed cells keep every bit."""
        if not self.varies.all():
            Z, known = np.zeros(X.shape), Z
            Z[:, self.varies] = known
        Z *= self.deviation
        Z += self.mean
        return _filled_from(X, Z)


def _filled_from(X: Array, values: Array) -> Array:
    """Going by positions is faster than a mask, whose scattered gaps defeat branch prediction."""
    filled = X.copy()
    rows, columns = np.divmod(places := np.flatnonzero(np.isnan(filled)), X.shape[1])
    filled.ravel()[places] = values[columns] if values.ndim == 1 else values[rows, columns]
    return filled


class Filler(Protocol):
    def filled(self, X: Array) -> Array:
        """X with each gap predicted from the observed cells of its row."""


@dataclass(frozen=True, eq=False)
class Fill:
    values: Array
    filler: Filler
    steps: int
    converged: bool
    rank: int | None = None  # of a low-rank fill
    expected: tuple[Array, Array] | None = None  # mean and root of the scatter, if not of `values`


@dataclass(frozen=True, eq=False)
class Observed:
    """X has NaN in its gaps. Means and deviations are those of the observed cells."""

    X: Array
    weights: RowWeights
    center: bool

    @cached_property
    def w(self) -> Array:
        return np.ones(len(self.X)) if self.weights.values is None else self.weights.values

    @cached_property
    def units(self) -> Units:
        """A column with no observed cell counts as a constant zero."""
        seen = ~np.isnan(self.X)
        seen[self.w == 0] = False
        weight = np.maximum(np.einsum("i,ij->j", self.w, seen), 1e-300)
        # Taken about one of its own cells, a constant column's mean is exact.
        anchor = np.nan_to_num(self.X[seen.argmax(axis=0), np.arange(seen.shape[1])])
        mean = anchor * self.center
        with np.errstate(over="ignore", invalid="ignore"):
            np.putmask(D := self.X - mean, ~seen, 0)
            if self.center:
                offset = np.einsum("i,ij->j", self.w, D) / weight
                mean += offset
                D -= offset
                D *= seen
            squares = np.einsum("i,ij->j", self.w, np.square(D, out=D))
        if not np.isfinite(squares.sum()):
            raise NotFiniteError
        return Units(mean, np.sqrt(squares / weight) * is_varying(squares, weight, mean))

    @cached_property
    def cells(self) -> tuple[Array, Flags]:
        return self.units.standardized(self.X)

    @property
    def mean_filled(self) -> Array:
        return _filled_from(self.X, self.units.mean)

    @cached_property
    def gap_shares(self) -> Array:
        """Of each column's weight."""
        shares = np.zeros(self.X.shape[1])
        shares[self.units.varies] = np.maximum(1 - self.counts / self.weights.total, 0)
        return shares

    def lost_squares(self, residuals: Array, k: int) -> float:
        """What the gaps would add to these residual sums of squares, after k components.

        The components use up k cells of a row however few it has, so its others count for more.
        """
        seen, p = np.maximum(1 - self.gap_shares, 1e-12), len(residuals)
        more = np.clip(seen.mean() * (p - k) / max(seen.sum() - k, 1), 1, 2)
        return float((residuals * (more / seen - 1)).sum())

    @cached_property
    def holes(self) -> Holes:
        return Holes.of(self.cells[1])

    @cached_property
    def counts(self) -> Array:
        """The weight of the observed cells of each varying column."""
        return np.einsum("i,ij->j", self.w, ~self.cells[1])


def screen_limits(X: Array, ranges: float) -> Array:
    """Each column's median, less and plus so many interquartile ranges: shape (2, p).

    A column that mostly holds one value, such as a dummy, has no range and so no limits.

    >>> screen_limits(np.c_[[1, 2, 3, np.nan, 4, 5], [0, 0, 0, 0, 0, 1]], 10).tolist()
    [[-17.0, -inf], [23.0, inf]]
    """
    ordered, columns = np.sort(X, axis=0), np.arange(X.shape[1])  # NaN sorts last
    places = np.outer([0.25, 0.5, 0.75], np.maximum((~np.isnan(X)).sum(axis=0) - 1, 0))
    below, above = (ordered[f(places).astype(int), columns] for f in (np.floor, np.ceil))
    low, median, high = below + (above - below) * (places % 1)
    reach = np.where(high > low, ranges * (high - low), np.inf)
    return np.array([median - reach, median + reach])


def screened(X: NDArray[Any], limits: Array) -> NDArray[Any]:
    return np.where((limits[0] > X) | (limits[1] < X), np.nan, X)


def observed_squares(
    data: Observed, filled: Array, scaling: Scaling, vectors: Array
) -> tuple[Array, Array]:
    """The sums of squares of each standardized column and its residual, over observed cells."""
    (n, p), Z = filled.shape, Standardized(filled, scaling, data.weights.roots, wide=False)

    def of_part(part: range) -> Array:
        sums = np.zeros((2, p))
        for rows in blocks(part, p, 16):
            B, seen = Z.strip(rows), ~np.isnan(data.X[rows])
            for total, cells in zip(sums, (B, B - (B @ vectors.T) @ vectors), strict=True):
                cells *= seen
                total += np.einsum("ij,ij->j", cells, cells)
        return sums

    squares, residuals = np.sum(in_parts(of_part, n, pass_cost(n, p, 4 * len(vectors))), axis=0)
    return squares, residuals
