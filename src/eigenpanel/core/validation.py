"""Held-out errors of a regression with 0, 1, 2, ... components, and the count that they support."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Positions, take_rows
from eigenpanel.core.moments import Moments
from eigenpanel.core.plans import Recounted, Selection, padded
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.regression import component_coefficients
from eigenpanel.core.threads import blocks
from eigenpanel.core.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Fold:
    test: Positions
    rows: Positions  # to train on or, if `removed`, to leave out: whichever are fewer
    removed: bool

    @staticmethod
    def of(train: Positions, test: Positions, n: int) -> "Fold":
        repeats = np.bincount(train, minlength=n)
        removed = 2 * len(train) > n and repeats.max() == 1
        return Fold(test, np.flatnonzero(repeats == 0) if removed else train, bool(removed))

    def train(self, n: int) -> Positions:
        return np.delete(np.arange(n), self.rows) if self.removed else self.rows


def fold_errors(
    refitter: Refitter, weights: RowWeights, folds: list[Fold], whole: Moments | None
) -> Array:
    """Weighted sums of squared errors, (folds, k + 1, q), with one decomposition for each fold.

    `whole` holds the moments of tall [X Y].
    """
    X, Y = refitter.X, refitter.Y
    assert Y is not None
    n, w = len(Y), np.ones(len(Y)) if weights.values is None else weights.values

    def select(fits: range) -> Selection:
        chosen = folds[fits.start : fits.stop]
        removed = all(fold.removed for fold in chosen)
        return padded([fold.rows if removed else fold.train(n) for fold in chosen], removed=removed)

    def use(refits: Refits) -> Array:
        tests = padded([folds[i].test for i in refits.fits])
        width = len(tests.rows) * max(X.shape[1], (refitter.count + 1) * Y.shape[1])
        return sum(  # type: ignore[return-value]
            path_errors(refits, take_rows(X, rows), Y[rows], w[rows] * tests.repeats[:, part])
            for part in blocks(range(tests.rows.shape[1]), width, 64)
            for rows in [tests.rows[:, part]]
        )

    longest = max(len(fold.rows) for fold in folds) if all(f.removed for f in folds) else n
    return np.concatenate(
        refitter.run(Recounted(X, Y, weights, len(folds), select, longest, whole), use)
    )


def path_errors(refits: Refits, X: Array, Y: Array, w: Array) -> Array:
    """Of b fits, each on its own rows X (b, m, p) and Y (b, m, q): shape (b, k + 1, q)."""
    p = X.shape[2]
    origin, offset = refits.origin[:, None], refits.offset[:, None]
    Z = ((X - origin[..., :p]) - offset[..., :p]) / refits.scale[:, None, :p]
    gamma = component_coefficients(refits.projections, np.sqrt(refits.squares))
    steps = np.empty((*Y.shape[:2], gamma.shape[1] + 1, Y.shape[2]))
    steps[:, :, 0] = (Y - origin[..., p:]) - offset[..., p:]
    np.multiply(
        (Z @ refits.vectors.swapaxes(1, 2))[..., None], -gamma[:, None], out=steps[:, :, 1:]
    )
    errors = np.cumsum(steps, axis=2, out=steps)
    return np.einsum("bm,bmkq->bkq", w, np.square(errors, out=errors))


def one_error_rule(errors: Array, weights: Array) -> tuple[int, Array, Array]:
    """The fewest components within a standard error of the best, the pooled errors and those SEs.

    The standard error is that of each fold's difference from the best count: pairing takes out
    what all counts share, such as a volatile stretch. Several targets count alike, each relative
    to its error with no component. The standard errors are returned for each target.

    >>> errors = np.array([[9.0, 4.1, 4.0], [20.0, 9.9, 10.0], [15.0, 7.1, 7.0]])[:, :, None]
    >>> one_error_rule(errors, np.ones(3))[0]
    1
    """
    errors, weights = errors[weights > 0], weights[weights > 0]
    shares, means = weights / weights.sum(), errors / weights[:, None, None]
    pooled = np.einsum("f,fkq->kq", shares, means)
    relative = (means / np.where(pooled[0] > 0, pooled[0], np.inf)).mean(axis=2)
    best = int((shares @ relative).argmin())

    def excess(values: Array) -> tuple[Array, Array]:
        differences = values - values[:, best : best + 1]
        mean, folds = np.einsum("f,f...->...", shares, differences), len(shares)
        spread = np.einsum("f,f...->...", shares**2, (differences - mean) ** 2)
        return mean, np.sqrt(spread * folds / max(folds - 1, 1))

    mean, error = excess(relative)
    return int(np.argmax(mean <= error + 1e-20)), pooled, excess(means)[1]
