"""Count the factors of a table with gaps or trends."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import svdvals

from eigenpanel.core.arrays import Array, Matrix, Positions
from eigenpanel.core.auto import count_automatically
from eigenpanel.core.conditional import FLOOR
from eigenpanel.core.counting import Eigenvalues
from eigenpanel.core.eigenvalues import correlation_eigenvalues
from eigenpanel.core.gaps import Observed
from eigenpanel.core.lowrank import fill_low_rank
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.threads import own_threads
from eigenpanel.core.trends import are_random_walks
from eigenpanel.core.weights import RowWeights

_ROUGH = 3e-3  # a fill this close to its fixed point has the same count
_TREND_ROWS, _TREND_COLUMNS = 1000, 64


def rank_by(count: Callable[[Array], int], data: Observed, *, scale: bool) -> tuple[int, Array]:
    """The first rank whose fill has no more factors than that by `count`, and that rough fill.

    The rank climbs from zero. Mean-filled gaps look like factors of their own, and a fill at too
    high a rank would carry its spare factors into the gaps, where they confirm themselves.
    """
    low, guess, stride = 0, data.mean_filled, True
    if not (found := count(guess)):
        return 0, guess
    while True:
        rank = min(found, low + 1 + stride * (low // 4))
        filled = fill_low_rank(data, rank, scale=scale, start=guess, rough=_ROUGH).values
        if (again := count(filled)) > rank:
            low, guess, found = rank, filled, again
        elif rank > low + 1:  # the stride may have passed the first, so go back for single steps
            stride = False
        else:
            return rank, filled


def sure_rows(data: Observed) -> float:
    """The complete rows that would be as sure as EM's covariances with the sparsest column."""
    seen, size = 1.0 - data.cells[1], data.weights.degrees(data.center, len(data.counts))
    with own_threads():
        shared = (seen.T * data.w) @ seen * (size / data.weights.total)
    return min(size, 1 / np.mean(1 / np.maximum(shared, 4 * len(shared)), axis=0).max())


def count_of_gaussian(data: Observed, root: Array) -> int:
    """From the root of the scatter that EM expects."""
    root = root[:, data.units.varies]
    values = svdvals(root / np.linalg.norm(root, axis=0)) ** 2
    values[values < 20 * FLOOR] = 0  # what EM adds to a singular covariance
    return count_automatically(Eigenvalues(values, max(sure_rows(data), len(root)), len(root)))


def automatic_rank(data: Observed) -> tuple[int, Array]:
    def count(filled: Array) -> int:
        return count_automatically(
            correlation_eigenvalues(filled, data.weights, center=data.center)
        )

    return rank_by(count, data, scale=True)


def count_of_changes(X: Matrix, weights: RowWeights, order: Positions | None) -> int | None:
    """If X holds random walks, the automatic count of their changes. `order` sorts rows in time.

    Independent random walks seem to share a few large factors (Onatski and Wang, 2021), so their
    levels cannot be counted. Their changes have the same factors and none of the spurious ones.
    """
    n, p = X.shape
    columns = slice(None, None, -(-p // _TREND_COLUMNS))
    if isinstance(X, Sparse):  # levels are seldom zero
        return None
    recent = X[max(0, n - _TREND_ROWS) :] if order is None else X[order[-_TREND_ROWS:]]
    if not are_random_walks(np.asarray(recent[:, columns], np.float64)):
        return None
    order = np.arange(n) if order is None else order
    order = order if weights.values is None else order[weights.values[order] > 0]
    with np.errstate(invalid="ignore"):
        changes = np.diff(np.asarray(X[:], np.float64)[order], axis=0)
    later = weights.of_rows(order[1:])
    if later.counts is not None:  # a repeated row repeats no change
        later = replace(later, effective_size=min(later.effective_size, len(changes)))
    if np.isnan(changes).any():
        return automatic_rank(Observed(changes, later, center=True))[0]
    return count_automatically(correlation_eigenvalues(changes, later, center=True))
