"""The result of a decomposition, and the conventions that make it unique."""

from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

from eigenpanel.core.arrays import Array, Flags

_SIGN_TIE = 1e-8


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading terms of the SVD Z = U D V' of centred, scaled and weighted data."""

    squares: Array  # (k,) squared singular values, descending; exactly zero beyond the rank
    vectors: Array  # (k, p) orthonormal rows v_i'
    remainder: float  # the sum of the squared singular values left out
    remainder_norm: float  # their Euclidean norm, which shows how uneven they are

    @property
    def total(self) -> float:
        return float(self.squares.sum()) + self.remainder

    @property
    def rank(self) -> int:
        """How many of these terms are not zero."""
        return int(np.count_nonzero(self.squares))

    def leading(self, count: int) -> "Spectrum":
        remainder = self.remainder + float(self.squares[count:].sum())
        norm = hypot(self.remainder_norm, *self.squares[count:])
        return Spectrum(self.squares[:count], self.vectors[:count].copy(), remainder, norm)


class Leading(NamedTuple):
    """The largest eigenpairs of a product that was not formed in float64."""

    values: Array
    vectors: Array  # as columns
    norm_beyond: float  # of the other eigenvalues


def sign_flips(vectors: Array) -> Array:
    """The sign that makes each row's largest entry positive. Of near ties, the first wins.

    >>> sign_flips(np.array([[0.6, -0.8], [-0.7, 0.7 + 1e-12]]))
    array([-1., -1.])
    """
    size = np.abs(vectors)
    first = (size >= size.max(axis=1, keepdims=True) - _SIGN_TIE).argmax(axis=1)
    return np.sign(vectors[np.arange(len(vectors)), first])


def complete_basis(vectors: Array, rank: int, varies: Flags) -> None:
    """Fill the rows from `rank` on, in place, so that all rows are orthonormal.

    The data do not determine these directions. Projecting fixed vectors off the first rows makes
    them depend on that span alone, so every route gives the same ones. Constant columns' own axes
    come last.
    """
    known, n_varying = vectors[:rank], int(varies.sum())
    if (mixed := min(len(vectors), n_varying) - rank) > 0:
        fresh = np.zeros((mixed, len(varies)))
        fresh[:, varies] = np.random.default_rng(0).standard_normal((mixed, n_varying))
        for _ in range(2):  # twice is enough (Parlett, The Symmetric Eigenvalue Problem)
            fresh -= (fresh @ known.T) @ known
            fresh[:, varies] = np.linalg.qr(fresh[:, varies].T)[0].T
        vectors[rank : rank + mixed] = fresh
    axes = vectors[n_varying:]
    axes[:] = 0
    axes[np.arange(len(axes)), np.flatnonzero(~varies)[: len(axes)]] = 1
