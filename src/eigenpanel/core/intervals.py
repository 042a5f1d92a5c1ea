"""Bootstrap intervals for components, with each draw matched to them in order and sign."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit, ndtri

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.plans import Recounted
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.resampling import basic_interval
from eigenpanel.core.rotation import rotate
from eigenpanel.core.spectrum import Spectrum

# The draws of a component turn towards a neighbour by about se / gap, where se is the standard
# error of their covariance. A true tie shows a gap of more than 6 se once in a hundred samples.
_MIXING = 1 / 6


def component_intervals(
    refitter: Refitter,
    plan: Recounted,
    kept: Spectrum,
    whole: Decomposition,
    rotation: str | None,
    level: float,
) -> tuple[Array, Array, Array, Array, Array, Array, Flags]:
    """The variances, shares and vectors of `kept`, each followed by intervals; then the near ties.

    `whole` is the same fit with a few more components.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    k = len(kept.squares)

    def turned(squares: Array, vectors: Array) -> tuple[Array, Array, Array, Array]:
        """Score variances, explained variances, vectors, and the weights that give the scores."""
        if rotation is None or not k:
            return squares[:k], squares[:k], vectors, vectors
        found = rotate(Spectrum(squares[:k], vectors[:k], 0, 0), rotation.lower())
        rows = (np.vstack([first, vectors[k:]]) for first in (found.vectors, found.weights))
        return found.squares, found.explained, next(rows), next(rows)

    with_next = np.vstack([kept.vectors, whole.spectrum.vectors[k:]])
    squares, explained, vectors, weights = turned(kept.squares, with_next)

    def use(refits: Refits) -> tuple[Array, Array, Array, Array]:
        sizes, moves = np.empty((len(refits.fits), 2, k)), np.zeros((k, vectors.shape[1]))
        mixing = np.zeros((k, len(vectors)))
        for i, out in enumerate(sizes):
            own, shared, drawn, _ = turned(refits.squares[i], refits.vectors[i])
            overlap = drawn @ weights.T  # the identity, if the draw equals the fit
            match = linear_sum_assignment(
                np.abs(overlap.T[:k, : k if rotation else None]), maximize=True
            )[1]
            move = (
                drawn[match] * np.where(overlap[match, range(k)] < 0, -1, 1)[:, None] - vectors[:k]
            )
            moves += move**2
            mixing += overlap[match] ** 2
            order = (
                match if rotation else slice(None)
            )  # the i-th largest estimates the i-th largest
            out[:] = own[order] / refits.divisor[i], shared[order] / refits.total[i]
        return sizes[:, 0], sizes[:, 1], moves, mixing

    drawn_variances, drawn_shares, moves, mixings = zip(*refitter.run(plan, use), strict=True)
    variances, shares = squares / plan.base.divisor, explained / kept.total
    variance_interval = _through(np.log, np.exp, variances, drawn_variances, level, 1e300)
    share_interval = _through(logit, expit, shares, drawn_shares, level, 1 - 1e-15)

    # Draws of a unit vector can only fall short of it, so they are not mirrored. Their root mean
    # square distance from it covers both their spread and that shortfall.
    reach = ndtri((1 + level) / 2) * np.sqrt(np.sum(moves, axis=0) / len(plan))
    loading_interval = np.stack([vectors[:k] - reach, vectors[:k] + reach], axis=-1).clip(-1, 1)

    mixing = np.sqrt(np.sum(mixings, axis=0) / len(plan))
    itself = mixing[range(k), range(k)].copy()
    mixing[range(k), range(k)] = 0
    near_tie = (mixing.max(axis=1, initial=0) > _MIXING) | (itself < 0.7) | (squares == 0)
    return (
        variances,
        variance_interval,
        shares,
        share_interval,
        vectors[:k],
        loading_interval,
        near_tie,
    )


def _through(
    link: np.ufunc,
    inverse: np.ufunc,
    estimate: Array,
    draws: Sequence[Array],
    level: float,
    most: float,
) -> Array:
    """A basic interval on the scale of `link`, where errors are more nearly symmetric."""
    centre, drawn = (link(x.clip(1e-300, most)) for x in (estimate, np.concatenate(draws)))
    ends = inverse(np.minimum(basic_interval(centre, drawn, level), link(most)))
    return ends * (estimate > 0)[:, None]
