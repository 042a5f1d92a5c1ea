"""Fill gaps from a few factors: the fixed point of Stock and Watson's (2002) iteration.

They standardise the filled table, fit it at rank k, put the fit into the gaps, and repeat. At the
fixed point, each row's factors and each column's mean and loadings are least-squares fits to the
observed cells. Alternating those two regressions gets there in far fewer and cheaper steps.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.decompose import decompose
from eigenpanel.core.fixed_point import fixed_point
from eigenpanel.core.gaps import Fill, Observed, Units
from eigenpanel.core.masked import Holes, Regressions, masked_least_squares
from eigenpanel.core.products import split_product
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.threads import own_threads

_MAX_STEPS = 500
_TOLERANCE = 1e-10  # of a step, in standard deviations
_SHRUNK_TOLERANCE = 1e-6
_TINY = 1e-14
_EXACT = 1e-13  # less noise than this is rounding, which must not show as movement


@dataclass(frozen=True, eq=False)
class LowRank:
    """z = intercept + loadings f + noise, for factors f with identity covariance."""

    units: Units
    intercept: Array  # (p,), like the rest over the varying columns only
    loadings: Array  # (p, k)
    metric: Array  # (p,), how much each column's squared error counts
    noise: float  # the mean of metric times squared error
    shrunk: bool = False

    @property
    def is_exact(self) -> bool:
        return self.noise < 1e-8 * float(self.metric.mean())

    def factors(self, Z: Array, holes: Holes) -> Regressions:
        L, weighted = self.loadings, self.loadings * self.metric[:, None]
        # Z is zero in its gaps, so the intercept comes off the observed cells alone.
        shift = weighted * self.intercept[:, None]
        products = split_product(Z, weighted) - shift.sum(axis=0)
        products[holes.rows] += split_product(holes.mask, shift[holes.columns])
        noise, prior = self.noise * self.metric, self.noise * np.eye(L.shape[1])
        return masked_least_squares(
            L, self.metric, products, holes, noise, prior, shrink_all=self.shrunk
        )

    def fitted(self, Z: Array, holes: Holes) -> Array:
        with own_threads():
            fit: Array = self.factors(Z, holes).coefficients @ self.loadings.T
        fit += self.intercept
        return fit

    def filled(self, X: Array) -> Array:
        Z, gaps = self.units.standardized(X)
        return self.units.restored(X, self.fitted(Z, Holes.of(gaps)))


class _RunawayError(ArithmeticError):
    """The plain iteration keeps filling some row or column worse than its mean would."""


def fill_low_rank(
    data: Observed,
    rank: int,
    *,
    scale: bool,
    start: Array | None = None,
    rough: float = 0,  # a larger tolerance
) -> Fill:
    """Fit `rank` factors to the observed cells. `start` is X with a first guess in its gaps.

    Least squares can have no minimum: a factor may grow without end inside the gaps of one series.
    If the iteration shows signs of that, it starts again with every regression shrunk.
    """
    p = len(data.counts)
    if (first := _first_point(data, rank, scale, start)) is None:
        means = LowRank(data.units, np.zeros(p), np.empty((p, 0)), np.ones(p), 1.0)
        return Fill(data.mean_filled, means, 0, True, 0)
    for shrunk, enough in (False, max(rough, _TOLERANCE)), (True, max(rough, _SHRUNK_TOLERANCE)):
        iteration = _Iteration(data, scale, shrunk)
        with own_threads(), suppress(_RunawayError):
            x, steps, converged = fixed_point(iteration.step, first, enough, _MAX_STEPS)
            if not iteration.doubts:
                break
    model = iteration.model(x)
    k = model.loadings.shape[1]
    if k > 1 and model.is_exact and steps > 40:  # a spare factor may put anything in the gaps
        fewer = fill_low_rank(data, k - 1, scale=scale, rough=rough)
        if isinstance(fewer.filler, LowRank) and fewer.filler.is_exact:
            return fewer
    values = data.units.restored(data.X, model.fitted(data.cells[0], data.holes))
    return Fill(values, model, steps, converged, k)


@dataclass(eq=False)
class _Iteration:
    """A point holds the intercepts, the filled columns' deviations, the loadings and two noises."""

    data: Observed
    scale: bool
    shrunk: bool
    doubts: int = 0  # how many steps in a row have met a doubtful row or column

    def model(self, x: Array) -> LowRank:
        units, p = self.data.units, len(self.data.counts)
        metric = (
            1 / np.maximum(x[p : 2 * p] ** 2, _TINY) if self.scale else units.relative_variances
        )
        return LowRank(units, x[:p], x[2 * p : -2].reshape(p, -1), metric, x[-2] ** 2, self.shrunk)

    def step(self, x: Array) -> Array:
        data, model, noise = self.data, self.model(x), x[-1] ** 2
        Z, w, center, old = data.cells[0], data.w, int(data.center), model.loadings
        (n, p), k = Z.shape, old.shape[1]
        rows = model.factors(Z, data.holes)
        F = np.column_stack([np.ones((n, center)), _whitened(rows.coefficients, data)])
        # A column's loadings are expected to be like the others'. The 1 / k keeps a weak factor
        # from shrinking itself away.
        prior = np.zeros((center + k, center + k))
        prior[center:, center:] = noise * np.linalg.inv(old.T @ old / p + np.eye(k) / k)
        products, holes = split_product(Z.T, F * w[:, None]), data.holes.transposed
        columns = masked_least_squares(
            F, w, products, holes, noise * w, prior, shrink_all=self.shrunk
        )
        self.doubts = self.doubts + 1 if rows.doubtful or columns.doubtful else 0
        if self.doubts == 3:
            raise _RunawayError

        intercept, L = center * columns.coefficients[:, 0], columns.coefficients[:, center:]
        left, _, right = np.linalg.svd(L.T @ old)
        L = L @ (left @ right)  # any rotation fits as well: take the one nearest the last
        errors = np.maximum(data.counts - columns.explained, 0)
        deviation = np.sqrt((L**2).sum(axis=1) + errors / data.weights.total)
        loss, cells = float(model.metric @ errors), data.counts.sum()
        freedom = max(1 - k * (n + p - k) * data.weights.total / n / cells, 0.1)
        noises = np.maximum(np.array([loss, errors.sum()]) / cells / freedom, _EXACT)
        return np.concatenate([intercept, deviation, L.ravel(), np.sqrt(noises)])


def low_rank_of(scaling: Scaling, spectrum: Spectrum, total: float, *, scale: bool) -> LowRank:
    """The model that a decomposition of a complete table of this total weight amounts to."""
    live, k = scaling.varies, spectrum.rank
    norms, units = np.sqrt(scaling.sum_squares), Units.of(scaling, total)
    L = spectrum.vectors[:k, live].T * np.sqrt(spectrum.squares[:k]) / norms[live, None]
    metric = np.ones(len(L)) if scale else units.relative_variances
    noise = float(metric @ (1 - (L**2).sum(axis=1))) / max(len(L) - k, 1)
    return LowRank(units, np.zeros(len(L)), L, metric, max(noise, _EXACT))


def _first_point(data: Observed, rank: int, scale: bool, start: Array | None) -> Array | None:
    """From the components of a roughly filled table. None if no factor can be fitted."""
    units, live = data.units, data.units.varies
    if not (rank and live.any()):
        return None
    table = data.mean_filled if start is None else np.where(live, start, units.mean)
    found = decompose(table, data.weights, rank, center=data.center, scale=scale)
    model = low_rank_of(found.scaling, found.spectrum, data.weights.total, scale=scale)
    deviation = model.units.deviation[live] / units.deviation[live]
    L = np.zeros((len(deviation), model.loadings.shape[1]))
    L[deviation > 0] = model.loadings
    noises = np.sqrt([model.noise, max(1 - (L**2).sum(axis=1).mean(), _EXACT)])
    return np.concatenate([0 * deviation, deviation, (L * deviation[:, None]).ravel(), noises])


def _whitened(F: Array, data: Observed) -> Array:
    """F with identity covariance. The symmetric root turns it least."""
    shares = data.w / data.weights.total
    if data.center:
        F = F - shares @ F
    values, vectors = np.linalg.eigh((F.T * shares) @ F)
    return F @ ((vectors / np.sqrt(np.maximum(values, _TINY))) @ vectors.T)
