"""Rows grouped by their pattern of gaps, and the Gaussian expectation of those gaps.

With precision K, the gaps M of a centred row d have mean -K_MM^-1 K_MO d_O and covariance K_MM^-1.
"""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.threads import blocks, in_parts


@dataclass(frozen=True, eq=False)
class Alike:
    """Rows with the same number m of gaps. Rows with the same pattern share one inverse."""

    rows: Positions
    pattern: Positions  # of each row
    columns: Positions  # (patterns, m)


def _patterns(gaps: Flags) -> tuple[Positions, Positions]:
    """The first row with each pattern of gaps, and the pattern of each row."""
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def compressed(Z: Array, gaps: Flags, w: Array) -> tuple[Array, Array, Flags, Array]:
    """Weighted rows, their column of ones, gaps and weights, with the same sums for each pattern.

    The triangular root of a common pattern's rows stands in for them, so that a step takes no
    longer for a long history.
    """
    p, pattern = Z.shape[1], _patterns(gaps)[1]
    A = np.column_stack([np.ones(len(Z)), Z]) * np.sqrt(w)[:, None]
    kept, w, sizes = np.ones(len(Z), bool), w.copy(), np.bincount(pattern)
    order, ends = np.argsort(pattern, kind="stable"), sizes.cumsum()
    for common in np.flatnonzero(sizes > 2 * (p + 1)):
        rows = order[ends[common] - sizes[common] : ends[common]]
        A[rows[: p + 1]] = np.linalg.qr(A[rows], mode="r")
        w[rows[0]] += w[rows[p + 1 :]].sum()
        kept[rows[p + 1 :]] = False
    return A[kept, 1:], A[kept, 0], gaps[kept], w[kept]


def batches_of_gaps(gaps: Flags) -> list[Alike]:
    sizes, found = gaps.sum(axis=1), []
    for m in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == m)
        for block in blocks(range(len(alike)), m * m, 1):
            first, pattern = _patterns(gaps[rows := alike[block]])
            found.append(Alike(rows, pattern, gaps[rows[first]].nonzero()[1].reshape(-1, m)))
    return found


def expect(D: Array, batches: list[Alike], w: Array, K: Array) -> Array:
    """Fill the zeroed gaps of b tables D in place, each with its own weights and precision.

    Returns the weighted sums of the gaps' covariances: (b, p, p).
    """
    (b, p, _), pulls = K.shape, D @ K

    def of_part(part: range) -> Array:
        unseen = np.zeros((b, p * p))
        for batch in dealt[part.start : part.stop]:
            places = batch.columns[:, :, None] * p + batch.columns[:, None, :]
            inverse = K.reshape(b, -1).take(places, axis=1)
            inverse = 1 / inverse if places.shape[1] == 1 else np.linalg.inv(inverse)
            cells = slice(None), batch.rows[:, None], batch.columns[batch.pattern]
            D[cells] = -np.einsum("bijk,bik->bij", inverse[:, batch.pattern], pulls[cells])
            inverse *= _sums(batch.pattern, w[:, batch.rows], len(places))[:, :, None, None]
            unseen += _sums(places.ravel(), inverse, p * p)
        return unseen

    dealt = batches[::2] + batches[1::2]  # their sizes grow
    flops = 300 * sum(batch.columns.size * batch.columns.shape[1] for batch in batches)
    return np.sum(in_parts(of_part, len(batches), flops), axis=0).reshape(b, p, p)


def _sums(bins: Positions, values: Array, count: int) -> Array:
    """`bincount` for each of the b tables."""
    bins = bins + count * np.arange(len(values))[:, None]
    sums = np.bincount(bins.ravel(), values.ravel(), count * len(values))
    return np.asarray(sums, np.float64).reshape(-1, count)
