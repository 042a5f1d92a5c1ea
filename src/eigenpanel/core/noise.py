"""What sorted eigenvalues look like when the columns have nothing in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Floats, Positions
from eigenpanel.core.lapack import bound
from eigenpanel.core.threads import in_parts, own_threads
from eigenpanel.core.weights import RowWeights

Draw = Callable[[np.random.Generator], Floats]  # a table whose singular values are wanted

_MOST_DRAWS, _FEWEST_DRAWS = 200, 4
_FLOPS = 2e10  # large matrices vary little from draw to draw, so they get fewer draws


@dataclass(frozen=True, eq=False)
class GapPattern:
    """Which cells were missing in a sample of the rows. It holds no values."""

    bits: np.ndarray
    pairwise: bool  # whether the fit undoes the way gaps weaken covariances, as EM does

    @staticmethod
    def of(gaps: Flags, weights: RowWeights, *, pairwise: bool) -> "GapPattern":
        return GapPattern(np.packbits(gaps[typical_rows(weights, *gaps.shape)], axis=1), pairwise)


def typical_rows(weights: RowWeights, n: int, p: int) -> Positions:
    """An unweighted sample that stands for the weighted rows, or for enough of them."""
    size = min(round(weights.degrees(True, p)) + 1, max(2000, 10 * p))
    reached = np.arange(1.0, n + 1) if weights.values is None else weights.values.cumsum()
    return np.searchsorted(reached, (np.arange(size) + 0.5) * reached[-1] / size)


@dataclass(frozen=True, eq=False)
class Noise:
    """Independent columns, shaped like the data."""

    variances: Array  # in any units; zero for a constant column
    degrees: int  # the number of rows, less one if they are centred
    scaled: bool  # whether each draw is rescaled to exactly those variances
    pattern: GapPattern | None = None

    @cached_property
    def deviations(self) -> Floats:
        live = self.variances[self.variances > 0]
        return np.sqrt(live / live.max()).astype(np.float32)

    @property
    def order(self) -> int:
        return min(self.degrees, len(self.deviations))

    @cached_property
    def _seen(self) -> Floats:
        assert self.pattern is not None
        gaps = np.unpackbits(self.pattern.bits, axis=1, count=len(self.variances))
        return (1 - gaps[:, self.variances > 0]).astype(np.float32)

    def shares(self, draws: int | None = None, seed: int = 0, cells: Array | None = None) -> Array:
        """Each simulated sample's variance shares, largest first: shape (draws, order).

        The samples are Gaussian or, given the standardized `cells`, shuffles of their columns.
        """
        p, order = len(self.deviations), self.order
        if cells is not None:
            draw, rows = self._shuffled(cells), len(cells)
        elif self.pattern is not None:
            draw, rows = self._with_gaps, len(self._seen)
        else:
            draw, rows = self._root, order
        cost = rows * p * (order + 400) + 4 * order**3
        draws = draws or int(np.clip(_FLOPS / cost, _FEWEST_DRAWS, _MOST_DRAWS))
        # Single precision is far finer than the draws' spread, unless some columns are tiny.
        found, alike = np.zeros((draws, order)), self.deviations.min() > 0.1

        def of_part(part: range) -> None:
            size = min(rows, p)
            kind, name = (np.float32, "ssyev") if alike else (np.float64, "dsyev")
            S, values = np.empty((size, size), kind, "F"), np.empty(size, kind)
            work = np.empty(11 * size, kind)
            solve = bound(name, b"N", b"L", size, S, size, values, work, len(work))
            for number in part:  # each has its own seed, so the number of threads does not matter
                S.T[:] = self._product(draw(np.random.default_rng([seed, number])))
                solve()
                found[number, :size] = values[::-1][:order]

        with own_threads():
            in_parts(of_part, draws, draws * cost)
        return np.maximum(found, 0) / found.sum(axis=1, keepdims=True)

    def _root(self, generator: np.random.Generator) -> Floats:
        """Bartlett's decomposition: the triangular root of a Gaussian table has chi variables on
        its diagonal and normal ones above it, so the cost does not grow with the rows."""
        order, p = self.order, len(self.deviations)
        R = np.zeros(order * p, np.float32)
        R[self._above] = generator.standard_normal(len(self._above), np.float32)
        squares = generator.chisquare(min(float(self.degrees), 1e30) - np.arange(order))
        R[:: p + 1][:order] = np.sqrt(squares)
        return R.reshape(order, p)

    @cached_property
    def _above(self) -> Positions:
        return np.flatnonzero(~np.tri(self.order, len(self.deviations), dtype=bool))

    def _with_gaps(self, generator: np.random.Generator) -> Floats:
        seen = self._seen
        counts = np.maximum(seen.sum(axis=0), 1)
        B = generator.standard_normal(seen.shape, np.float32) * seen
        if len(seen) == self.degrees + 1:
            B -= seen * (B.sum(axis=0) / counts)
        return B / np.sqrt(counts)

    def _shuffled(self, cells: Array) -> Draw:
        """Each column's observed cells change places. The gaps stay."""
        seen = ~np.isnan(cells.T)
        columns = np.nan_to_num(cells.T).astype(np.float32, order="C")
        columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-20)
        holed = np.flatnonzero(~seen.all(axis=1))

        def draw(generator: np.random.Generator) -> Floats:
            B = generator.permuted(columns, axis=1)
            B[holed] = 0
            for j in holed:
                B[j, seen[j]] = generator.permutation(columns[j, seen[j]])
            return B.T

        return draw

    def _product(self, B: Floats) -> Floats:
        """The smaller product of B, whose columns are equally long, in the data's units."""
        norms = np.sqrt(np.einsum("ij,ij->j", B, B)) if self.scaled else np.float32(1)
        B *= self.deviations / np.maximum(norms, 1e-20)
        if len(B) < B.shape[1]:
            return B @ B.T
        S = B.T @ B
        if self.pattern is not None or len(B) > len(S):
            # A sample of the rows has larger chance covariances than all of them.
            S *= np.where(np.eye(len(S)), 1, self._gain * min(1, len(B) / self.degrees) ** 0.5)
        return S

    @cached_property
    def _gain(self) -> Floats | float:
        """EM's covariance of two independent columns is about that of the rows that they share."""
        if self.pattern is None or not self.pattern.pairwise:
            return 1.0
        shared = np.maximum(self._seen.T @ self._seen, len(self.deviations))
        return np.sqrt(np.outer(shared.diagonal(), shared.diagonal())) / shared


def noise_band(shares: Array) -> Array:
    """The 5th and 95th percentiles of each simulated share: shape (order, 2)."""
    return np.percentile(shares, [5, 95], axis=0).T


def count_above_band(shares: Array, band: Array) -> int:
    """Parallel analysis (Horn, 1965): the shares before the first that noise can reach."""
    size = min(len(shares), len(band))
    return int(np.argmin(np.append(shares[:size] > band[:size, 1] * (1 + 1e-6), False)))
