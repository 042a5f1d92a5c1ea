"""Fill gaps with their Gaussian conditional means, and estimate that Gaussian by EM.

With precision K, the gaps M of a centred row d have mean -K_MM^-1 K_MO d_O and covariance
K_MM^-1. EM adds that covariance to the filled rows' scatter, since filled cells have no noise
(Little and Rubin, Statistical Analysis with Missing Data, chapter 11).
"""

from dataclasses import dataclass, replace

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags, Positions
from eigenpanel.core.fixed_point import fixed_point
from eigenpanel.core.gaps import Fill, Observed, Units
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.threads import blocks, in_parts, own_threads
from eigenpanel.core.weights import RowWeights

FLOOR = 1e-9  # added to unit variances, so that collinear columns have a precision
_MAX_STEPS = 2000


@dataclass(frozen=True, eq=False)
class _Batch:
    """Rows with the same number m of gaps. Rows with the same pattern share one inverse."""

    rows: Positions
    pattern: Positions  # of each row
    columns: Positions  # (patterns, m)


@dataclass(frozen=True, eq=False)
class Conditional:
    units: Units
    mean: Array  # in those units, of the varying columns
    covariance: Array

    def filled(self, X: Array) -> Array:
        Z, gaps = self.units.standardized(X)
        Z -= self.mean * ~gaps
        with own_threads():
            _expect(Z, _batches(gaps), np.zeros(len(Z)), self.covariance)
        return self.units.restored(X, Z + self.mean)


def fill_gaussian(data: Observed, tolerance: float = 1e-9) -> Fill:
    """The maximum-likelihood Gaussian, with the expected mean and scatter of the whole table."""
    units, total = data.units, data.weights.total
    with own_threads():
        Z, ones, gaps, w = _compressed(*data.cells, data.w)
        p, batches, seen = Z.shape[1], _batches(gaps), ~gaps
        prior = _prior_share(data)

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
        x, steps, converged = fixed_point(step, x, tolerance, _MAX_STEPS)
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


def _prior_share(data: Observed) -> float:
    """The weight of made-up rows of independent columns, as a share of the real rows' weight.

    It is zero unless some column has too few values for a regression on the others. The
    likelihood then has no maximum, and EM would fit that column exactly and fill it wildly.
    """
    gaps, total = data.cells[1], data.weights.total
    p, size = gaps.shape[1], data.weights.effective_size
    others_seen = 1 - gaps.mean(axis=1)
    usable = np.einsum("i,ij->j", data.w * others_seen**2, ~gaps).min() * size / total
    return max(0.0, p - float(usable) / 4) / 2 / size


def _root(C: Array, floor: float = 0) -> tuple[Array, float]:
    """The symmetric root, and the smallest eigenvalue."""
    values, vectors = np.linalg.eigh(C)
    values = np.maximum(values, floor)
    return (vectors * np.sqrt(values)) @ vectors.T, float(values[0])


def _patterns(gaps: Flags) -> tuple[Positions, Positions]:
    """The first row with each pattern of gaps, and the pattern of each row."""
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _compressed(Z: Array, gaps: Flags, w: Array) -> tuple[Array, Array, Flags, Array]:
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


def _batches(gaps: Flags) -> list[_Batch]:
    sizes, found = gaps.sum(axis=1), []
    for m in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == m)
        for block in blocks(range(len(alike)), m * m, 1):
            first, pattern = _patterns(gaps[rows := alike[block]])
            found.append(_Batch(rows, pattern, gaps[rows[first]].nonzero()[1].reshape(-1, m)))
    return found


def _expect(D: Array, batches: list[_Batch], w: Array, covariance: Array) -> Array:
    """Fill the zeroed gaps of D in place. Returns the weighted sum of their covariances."""
    values, vectors = np.linalg.eigh(covariance)
    K = (vectors / np.maximum(values, FLOOR)) @ vectors.T
    p, pulls = len(K), D @ K

    def of_part(part: range) -> Array:
        unseen = np.zeros(p * p)
        for batch in dealt[part.start : part.stop]:
            places = batch.columns[:, :, None] * p + batch.columns[:, None, :]
            inverse = np.linalg.inv(K.take(places))
            cells = batch.rows[:, None], batch.columns[batch.pattern]
            D[cells] = -np.einsum("ijk,ik->ij", inverse[batch.pattern], pulls[cells])
            inverse *= np.bincount(batch.pattern, w[batch.rows])[:, None, None]
            unseen += np.bincount(places.ravel(), inverse.ravel(), p * p)
        return unseen

    dealt = batches[::2] + batches[1::2]  # their sizes grow
    flops = 300 * sum(batch.columns.size * batch.columns.shape[1] for batch in batches)
    return np.sum(in_parts(of_part, len(batches), flops), axis=0).reshape(p, p)
