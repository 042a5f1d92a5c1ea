"""Sums of B'B over blocks B: the scatter matrix of tall data, the Gram matrix of wide data.

Symmetric matrices in `core` are column-major, and only their lower triangle is to be read.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.linalg.blas import dgemm, dgemv, dsyrk

from eigenpanel.core.arrays import Array, column_major
from eigenpanel.core.memory import require_memory
from eigenpanel.core.threads import blocks, in_parts, on_own_threads

T = TypeVar("T")

_FLOPS_PER_READ = 20  # fetching a cell from memory takes about as long as this many flops


def pass_cost(length: int, width: int, flops_per_cell: float) -> float:
    """The cost in flops of one pass over a matrix."""
    return length * width * (flops_per_cell + _FLOPS_PER_READ)


def require_product_memory(order: int, shape: tuple[int, int], copies: float) -> None:
    require_memory(
        copies * order**2,
        f"Decomposing {shape[0]:,} rows of {shape[1]:,} columns",
        "Use fewer columns, or ask for a small number of components of a sparse or Dask array.",
    )


def product_parts(task: Callable[[range], T], length: int, order: int) -> list[T]:
    """Share out a task that sums `add_product` over `length` rows of `order` columns."""
    if not on_own_threads():
        return [task(range(length))]
    return in_parts(task, length, pass_cost(length, order, order))


def product_blocks(part: range, order: int, *, copied: bool) -> list[slice]:
    """Blocks for `add_product`. Each call has a fixed cost, so only copies are kept short."""
    if copied:  # up to 4 MB, while that is a small share of the data
        return blocks(part, order, max(512, min(len(part) // 32, (1 << 19) // order)))
    return blocks(part, order, 2048 if on_own_threads() else len(part))


def add_product(total: Array | None, B: Array) -> Array:
    """total + B'B, in place. Start with None."""
    if not on_own_threads():
        A, flipped = column_major(B)
        beta = float(total is not None)
        return dsyrk(1.0, A, beta, total, trans=not flipped, lower=1, overwrite_c=1)
    # NumPy releases the GIL, which SciPy's BLAS wrappers do not. `@` reads a strided block in
    # place but keeps the GIL for results under 500 cells; `dot` always lets go of it.
    if B.shape[1] <= 6 and B.strides[0] == B.itemsize:  # a few long columns, pair by pair
        term: Array = np.vecdot(B.T[:, None], B.T).T
    else:
        term = (B.T @ B if B.shape[1] > 22 else np.dot(B.T, B)).T
    if total is None:
        return term
    total += term
    return total


def column_sums(B: Array, weights: Array) -> Array:
    """weights'B, on the same threads as `add_product`."""
    if not on_own_threads() and B.flags.forc:
        return times(B.T, weights)
    return np.dot(weights, B) if B.flags.forc else weights @ B


def product(A: Array, B: Array) -> Array:
    """A B, on the same threads as `add_product`."""
    if on_own_threads():
        return A @ B
    (left, flip_left), (right, flip_right) = column_major(A), column_major(B)
    return dgemm(1.0, left, right, trans_a=flip_left, trans_b=flip_right)


def split_product(A: Array, B: Array) -> Array:
    """A B for a thin B, with the rows of A shared out among our own threads."""
    cost = pass_cost(len(A), A.shape[1], 2 * B.shape[1])
    return np.concatenate(in_parts(lambda part: A[part.start : part.stop] @ B, len(A), cost))


def times(A: Array, v: Array) -> Array:
    """A v for a contiguous A, on SciPy's threads."""
    stored, flipped = column_major(A)
    return dgemv(1.0, stored, v, trans=flipped)
