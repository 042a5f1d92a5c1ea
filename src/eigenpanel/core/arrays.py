"""The array types that the mathematics reads."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eigenpanel.core.sparse import Sparse

Array: TypeAlias = NDArray[np.float64]
Floats: TypeAlias = NDArray[np.floating[Any]]  # float32 or float64, as the user gave it
Flags: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.intp]

EPS = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Groups of columns that read as one matrix, joined a few rows at a time.

    A long frame's columns, or predictors and their targets, are never copied whole.

    >>> SideBySide((np.eye(3)[:, :2], np.full((3, 1), 7.0)), np.dtype("float64"))[1:]
    array([[0., 1., 7.],
           [0., 0., 7.]])
    """

    groups: tuple[NDArray[Any], ...]  # each (n_rows, any width)
    dtype: np.dtype[Any]

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.groups[0]), sum(group.shape[1] for group in self.groups)

    def __getitem__(self, rows: slice | Positions) -> Floats:
        parts = [group[rows] for group in self.groups]
        # Single columns are copied fastest into columns, a wide group in the order that it has.
        by_rows = parts[0].shape[1] > 1 and parts[0].flags.c_contiguous
        out = np.empty((len(parts[0]), self.shape[1]), self.dtype, "C" if by_rows else "F")
        return np.concatenate(parts, axis=1, out=out)


Matrix: TypeAlias = Floats | SideBySide | Sparse


def side_by_side(X: Matrix, Y: Array) -> SideBySide | Sparse:
    """The matrix [X Y], in float64."""
    if isinstance(X, Sparse):
        return Sparse(sparse.hstack([X.rows, sparse.csr_array(Y)], "csr", np.float64))
    groups = X.groups if isinstance(X, SideBySide) else (X,)
    return SideBySide((*groups, Y), np.dtype(np.float64))


def take_rows(X: Matrix, rows: Positions) -> Array:
    """X[rows] in float64, for positions of any shape."""
    return np.asarray(X[rows.ravel()], np.float64).reshape(*rows.shape, X.shape[1])


def is_blas_ready(X: Matrix) -> bool:
    """Whether BLAS can read X in float64 as it lies in memory."""
    return isinstance(X, np.ndarray) and X.dtype == np.float64 and bool(X.flags.forc)


def reusable(B: Array, source: Floats) -> Array | None:
    """B as an `out` argument, or None if writing to it would change `source`."""
    return None if np.may_share_memory(B, source) else B


def column_major(A: Floats) -> tuple[Floats, bool]:
    """A or its transpose, whichever BLAS reads without a copy, and whether it was transposed."""
    return (A, False) if A.strides[0] < A.strides[1] else (A.T, True)


@lru_cache(maxsize=8)
def triangle(order: int) -> tuple[Positions, Positions, Positions]:
    """The rows and columns of a symmetric matrix's distinct entries, and where each entry is."""
    left, right = np.triu_indices(order)
    places = np.empty((order, order), np.intp)
    places[left, right] = places[right, left] = np.arange(len(left))
    return left, right, places
