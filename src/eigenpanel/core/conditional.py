"""Fill gaps with their Gaussian conditional means, and estimate that Gaussian by EM.

EM adds the conditional covariance of the gaps to the scatter, since filled cells have no noise
(Little and Rubin, Statistical Analysis with Missing Data, chapter 11).
"""

from dataclasses import dataclass, replace

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags
from eigenpanel.core.fixed_point import fixed_point
from eigenpanel.core.gaps import Fill, Observed, Units
from eigenpanel.core.patterns import Alike, batches_of_gaps, compressed, expect
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.threads import own_threads
from eigenpanel.core.weights import RowWeights

FLOOR = 1e-9  # added to unit variances, so that collinear columns have a precision
TOLERANCE = 1e-11  # of a step, in standard deviations
_MAX_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Conditional:
    units: Units
    mean: Array  # in those units, of the varying columns
    covariance: Array

    def filled(self, X: Array) -> Array:
        Z, gaps = self.units.standardized(X)
        Z -= self.mean * ~gaps
        with own_threads():
            _expect(Z, batches_of_gaps(gaps), np.zeros(len(Z)), self.covariance)
        return self.units.restored(X, Z + self.mean)


def fill_gaussian(data: Observed, rough: float = 0) -> Fill:
    """The maximum-likelihood Gaussian, with the expected mean and scatter of the whole table."""
    units, total = data.units, data.weights.total
    with own_threads():
        Z, ones, gaps, w = compressed(*data.cells, data.w)
        p, batches, seen = Z.shape[1], batches_of_gaps(gaps), ~gaps
        prior = float(prior_shares(gaps, w, total, data.weights.effective_size))

        def moments(x: Array) -> tuple[Array, Array]:
            """The expected mean and covariance at the parameters x."""
            root = x[p:].reshape(p, p)
            D = Z - ones[:, None] * x[:p] * seen
            unseen = _expect(D, batches, w, root @ root.T)
            shift = data.center * (ones @ D) / total
            return x[:p] + shift, (D.T @ D + unseen) / total - np.outer(shift, shift)

        def step(x: Array) -> Array:
            # Extrapolating a root cannot leave the positive definite matrices.
            mean, C = moments(x)
            root, smallest = _root((C + prior * np.eye(p)) / (1 + prior), FLOOR)
            result = np.append(mean, root)
            # A move within the rounding of the precision matrix is no move.
            return x if np.abs(result - x).max() < EPS / smallest else result

        x = np.append(np.zeros(p), np.eye(p))
        x, steps, converged = fixed_point(step, x, max(rough, TOLERANCE), _MAX_STEPS)
        mean, C = moments(x)
        R, means = np.zeros((p, len(units.mean))), units.mean.copy()
        R[:, units.varies] = _root(C)[0] * np.sqrt(total) * units.deviation[units.varies]
        means[units.varies] += mean * units.deviation[units.varies]
        root = x[p:].reshape(p, p)
        model = Conditional(units, x[:p], root @ root.T)
    return Fill(model.filled(data.X), model, steps, converged, expected=(means, R))


def conditional_of(scaling: Scaling, scatter: Array, total: float) -> Conditional:
    """The model of a complete table, from the lower triangle of its standardized scatter."""
    live = scaling.varies
    norms = np.sqrt(scaling.sum_squares[live])
    below = np.tril(scatter[np.ix_(live, live)], -1) / norms / norms[:, None]
    return Conditional(Units.of(scaling, total), 0 * norms, below + below.T + np.eye(len(norms)))


def stand_in(mean: Array, root: Array, weights: RowWeights) -> tuple[Array, RowWeights]:
    """A short weighted table with this mean, the scatter root'root, and the totals of `weights`."""
    size = 2 * len(root)
    steps = root * np.sqrt(len(root) / weights.total)
    each = np.full(size, weights.total / size)
    short = replace(weights.totals(), values=each, distinct_rows=size + 1)
    return mean + np.vstack([steps, -steps]), short


def prior_shares(gaps: Flags, w: Array, total: Array | float, size: Array | float) -> Array:
    """The weight of made-up rows of independent columns, as a share of the real rows' weight.

    It is zero unless some column has too few values for a regression on the others. The
    likelihood then has no maximum, and EM would fit that column exactly and fill it wildly.
    `w` weighs the rows of `gaps` in one fit or in several. The rest of `total` is complete rows.
    """
    others_seen = 1 - gaps.mean(axis=1)
    usable = ((w * others_seen**2) @ ~gaps).min(axis=-1) + total - w.sum(axis=-1)
    return np.maximum(0, gaps.shape[1] - usable * size / total / 4) / 2 / size


def _root(C: Array, floor: float = 0) -> tuple[Array, float]:
    """The symmetric root, and the smallest eigenvalue."""
    values, vectors = np.linalg.eigh(C)
    values = np.maximum(values, floor)
    return (vectors * np.sqrt(values)) @ vectors.T, float(values[0])


def _expect(D: Array, batches: list[Alike], w: Array, covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    K = (vectors / np.maximum(values, FLOOR)) @ vectors.T
    return expect(D[None], batches, w[None], K[None])[0]
