"""The largest eigenpairs of a stored symmetric matrix, by the cheapest exact solver."""

import numpy as np
from scipy.linalg.blas import dnrm2, dsymv
from scipy.linalg.lapack import dsyevd, dtrttp

from eigenpanel.core.arrays import Array
from eigenpanel.core.lanczos import expected_steps, lanczos
from eigenpanel.core.partial import partial_eigenpairs
from eigenpanel.core.reduction import is_reducible, reduced_eigenpairs
from eigenpanel.core.threads import LARGE


def is_few(count: int | float, order: int) -> bool:
    """Whether finding `count` eigenpairs is cheaper than finding all. A share needs them all."""
    return isinstance(count, int) and order >= 24 and count <= order // 4


def top_eigenpairs(S: Array, count: int) -> tuple[Array, Array]:
    """The `count` >= 1 largest eigenvalues of S, descending, and their eigenvectors as columns."""
    S = np.asfortranarray(S)  # or BLAS would copy a submatrix at every step
    if is_few(count, len(S)) and (pairs := _by_lanczos(S, count) or partial_eigenpairs(S, count)):
        return pairs
    values, vectors, info = dsyevd(S, lower=1)
    if info:
        raise np.linalg.LinAlgError(f"LAPACK's dsyevd did not converge (info {info}).")
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def top_eigenpairs_of_stack(S: Array, count: int) -> tuple[Array, Array]:
    """The same for each of b whole symmetric matrices: shapes (b, count) and (b, count, order).

    S may be consumed. A matrix that cannot be solved gives zeros.
    """
    b, order, _ = S.shape
    # Array operations across fewer matrices are so short that threads only queue to run them.
    if (b >= 192 or (b >= 32 and b * count >= 1500)) and is_reducible(count, order):
        return reduced_eigenpairs(S, count)
    if not is_few(count, order):
        values, vectors = np.linalg.eigh(S)
        return values[:, ::-1][:, :count].copy(), vectors.swapaxes(1, 2)[:, ::-1][:, :count].copy()
    values, vectors = np.empty((len(S), count)), np.empty((len(S), count, S.shape[1]))
    for i, matrix in enumerate(S):
        # Lanczos holds the GIL, which costs more than it saves until the matrices are large.
        pairs = partial_eigenpairs(matrix.T, count) if S.shape[1] < 400 else None
        values[i], vectors[i].T[:] = pairs or top_eigenpairs(matrix.T, count)
    return values, vectors


def norm_beyond(S: Array, values: Array) -> float:
    """The norm of the eigenvalues of S other than `values`. Zero where rounding hides it."""
    large = len(S) >= LARGE  # then column by column, which copies nothing
    parts = [dnrm2(S[j:, j]) for j in range(len(S))] if large else dtrttp(S, uplo="L")[0]
    lower, diagonal = dnrm2(parts), dnrm2(S.diagonal())
    rest = 2 - (diagonal / lower) ** 2 - ((values / lower) ** 2).sum() if lower else 0
    return float(lower * rest**0.5) if rest > 1e-13 else 0.0


def _by_lanczos(S: Array, count: int) -> tuple[Array, Array] | None:
    order = len(S)
    if order < 12 * count + 100:  # the measured break-even when the last ones sit in noise
        return None
    trace = float(S.trace()) or 1.0
    pairs = lanczos(
        lambda v: dsymv(1 / trace, S, v, 0.0, None, 0, 1, 0, 1, 1),  # the last 1 is `lower`
        order,
        count,
        min(2 * order // 3, 4 * expected_steps(count)),
    )
    return pairs and (pairs[0] * trace, pairs[1])
