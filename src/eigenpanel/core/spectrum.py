"""The result of a decomposition, and the conventions that make it unique."""

from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, qr
from scipy.linalg.blas import dtrsm

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.products import add_product, product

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


def orthonormalize(V: Array) -> None:
    """In place, for rows far from dependent: with V V' = L L', the rows of L^-1 V."""
    L = cholesky(add_product(None, V.T), lower=True)
    V[:] = dtrsm(1.0, L, V.T, side=1, lower=1, trans_a=1, overwrite_b=1).T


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
        # With room to spare the vectors stay far from dependent, and one cheap pass will do.
        roomy = n_varying - rank >= max(2 * mixed + 10, n_varying / 4)
        for _ in range(1 if roomy else 2):  # twice is enough (Kahan and Parlett)
            fresh -= product(product(fresh, known.T), known) if rank else 0
            if roomy:
                orthonormalize(fresh)
            else:
                fresh[:, varies] = qr(fresh[:, varies].T, mode="economic")[0].T
        vectors[rank : rank + mixed] = fresh
    axes = vectors[n_varying:]
    axes[:] = 0
    axes[np.arange(len(axes)), np.flatnonzero(~varies)[: len(axes)]] = 1
