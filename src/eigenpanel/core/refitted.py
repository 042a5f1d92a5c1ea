"""Many fits of one table side by side, and the steps that every route to them shares."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.root import RESOLVED
from eigenpanel.core.shared import SharedRows
from eigenpanel.core.spectrum import sign_flips


@dataclass(frozen=True, eq=False)
class Refits:
    """b fits with k components each. The fields are those of `Decomposition`, stacked."""

    fits: range
    divisor: Array  # (b,)
    origin: Array  # (b, P); the mean is origin + offset
    offset: Array
    scale: Array  # (b, P), one for the targets
    sum_squares: Array  # (b, P), zero for a constant column
    squares: Array  # (b, k), zero beyond the rank
    vectors: Array  # (b, k, p)
    projections: Array  # (b, k, q)

    @staticmethod
    def blank(fits: range, k: int, p: int, q: int) -> "Refits":
        b = len(fits)
        (origin, offset, sum_squares), scale = np.zeros((3, b, p + q)), np.ones((b, p + q))
        terms = np.zeros((b, k)), np.zeros((b, k, p)), np.zeros((b, k, q))
        return Refits(fits, np.zeros(b), origin, offset, scale, sum_squares, *terms)

    def put(self, i: int, one: Decomposition, divisor: float) -> None:
        """Make `one` the i-th fit, cut or padded with zeros to k components."""
        scaling, k = one.scaling, min(self.squares.shape[1], len(one.projections))
        self.divisor[i], self.origin[i], self.offset[i] = divisor, scaling.origin, scaling.offset
        self.scale[i], self.sum_squares[i] = scaling.scale, scaling.sum_squares
        terms = one.spectrum.squares, one.spectrum.vectors, one.projections
        for ours, theirs in zip((self.squares, self.vectors, self.projections), terms, strict=True):
            ours[i, :k], ours[i, k:] = theirs[:k], 0

    def place(self, fits: slice, other: "Refits", columns: Positions) -> None:
        """Write `other`, which is of these columns of [X Y] alone, over some of the fits."""
        for name in "origin", "offset", "scale", "sum_squares":
            getattr(self, name)[fits, columns] = getattr(other, name)
        self.divisor[fits], self.squares[fits] = other.divisor, other.squares
        self.vectors[fits, :, columns[: other.vectors.shape[2]]] = other.vectors
        self.projections[fits] = other.projections

    def scores(self, shared: SharedRows, count: int) -> Array:
        """Of the shared rows on each fit's first components: (b, count, m)."""
        b, _, p = self.vectors.shape
        U = np.zeros((b, count, shared.rows.shape[1]))
        W = np.divide(self.vectors[:, :count], self.scale[:, None, :p], out=U[:, :, 1 : 1 + p])
        U[:, :, 0] = np.vecdot(W, ((shared.origin - self.origin) - self.offset)[:, None, :p])
        return shared.times(U)

    @property
    def total(self) -> Array:
        return self.sum_squares[:, : self.vectors.shape[2]].sum(axis=1)


@dataclass(frozen=True, eq=False)
class Columns:
    """How b fits standardize [X Y]. The first fields are those of `Refits`."""

    divisor: Array
    origin: Array
    offset: Array
    scale: Array
    sum_squares: Array
    gain: Array  # 1 / scale, or zero for a constant or masked column
    loss: Array  # (b,) the factor by which a sum of squares has shrunk through cancelling
    needed: Positions  # (b,) terms. Any further ones are known to be zero, and have no direction.

    def refits(
        self, fits: range, values: Array, vectors: Array, cross: Array
    ) -> tuple[Refits, Flags]:
        """The fits with these eigenpairs, and which of them cannot be trusted.

        `cross` (b, p, q) holds the products of the standardized columns with the targets.
        """
        p = vectors.shape[2]
        if not self.gain.all():
            possible = np.arange(values.shape[1]) < (self.gain[:, :p] > 0).sum(axis=1)[:, None]
            values *= possible
            vectors *= possible[:, :, None] & (self.gain[:, None, :p] > 0)
        order: Literal["C", "F"] = "F" if np.isfortran(vectors) else "C"  # which needs no copy
        flips = sign_flips(vectors.reshape(-1, p, order=order))
        vectors *= flips.reshape(len(fits), -1, 1, order=order)
        floor = RESOLVED * np.maximum(self.loss / 4, 1) * values[:, 0].clip(1e-280)
        trusted = values[np.arange(len(fits)), self.needed - 1] > floor
        sigma = np.sqrt(np.where(trusted[:, None] & (values > 0), values, 1))
        projections = np.einsum("bkp,bpq->bkq", vectors, cross) / sigma[:, :, None]
        means = self.divisor.copy(), self.origin.copy("K"), self.offset.copy("K")
        spreads = self.scale, self.sum_squares
        return Refits(fits, *means, *spreads, values, vectors, projections), ~trusted
