"""Follow components from window to window: their signs and turnover, and later rows' scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.threads import blocks, own_threads
from eigenpanel.core.window_fits import Batch
from eigenpanel.core.windows import Windows

_MARKET_LIKE = 0.5  # the cosine with equal weights
_UNRELATED = 1e-6  # below this cosine with the previous window, rounding would choose the sign
_LEAST_SEEN = 0.01  # of a direction's squared length; less would magnify noise over tenfold


@dataclass(frozen=True, eq=False)
class Track:
    variances: Array  # (windows, k)
    shares: Array
    close: Flags  # (windows, k) whether the next eigenvalue is within a standard error
    turnover: Array  # (windows, k)
    components: Array  # (windows, k, p), or (1, k, p) for the last window alone
    scores: Array  # (n, k)
    residuals: Array  # (n, p)
    constant: Flags  # (p,) in some window of which it is a member


def track(X: Array, windows: Windows, batches: Iterable[Batch], k: int, *, keep: bool) -> Track:
    """The batches may hold a spare term. What a window lacks the members or rows for is NaN."""
    (n, p), m = X.shape, len(windows)
    variances, shares, turnover = np.empty((3, m, k))
    scores, residuals = np.full((n, k), np.nan), np.full((n, p), np.nan)
    close, constant = np.zeros((m, k), bool), np.zeros(p, bool)
    components, previous = np.empty((m if keep else 1, k, p)), np.zeros((k, p))
    rows, weight, overlap = np.maximum(windows.totals, 1e-100)
    # An eigenvalue's relative standard error is sqrt(2 / n), for n independent Gaussian rows.
    errors, ends = np.sqrt(2 * overlap) / weight, np.append(windows.stops, n)
    for batch in batches:
        fits, members = batch.refits, batch.members
        own, sizes = slice(fits.fits.start, fits.fits.stop), members.sum(axis=1)
        squares, total = fits.squares, fits.total[:, None]
        exists = (np.arange(k) < np.minimum(sizes, rows[own].round())[:, None]) & (total > 0)
        blank = np.where(exists, 1, np.nan)
        variances[own] = blank * squares[:, :k] / np.where(exists, fits.divisor[:, None], 1)
        shares[own] = blank * squares[:, :k] / np.maximum(total, 1e-300)
        tied = squares[:, 1:] > (1 - errors[own, None]) * squares[:, :-1]
        close[own, : tied.shape[1]] = tied
        constant |= (members & (fits.sum_squares == 0)).any(axis=0)

        V = np.empty_like(fits.vectors, shape=(len(sizes) + 1, k, p))
        V[0], V[1:] = previous, fits.vectors[:, :k]
        V[1:] *= (_signs(V, sizes) * exists)[:, :, None]
        turnover[own], previous, V = _turnover(V), V[-1], V[1:]
        with own_threads():
            for part in blocks(range(ends[own.start], ends[own.stop]), k * p):
                i = ends.searchsorted(np.arange(part.start, part.stop), "right") - 1 - own.start
                own_scores, residuals[part] = _projected(X[part], batch, V, i)
                scores[part] = own_scores * blank[i]
        shown = components[own] if keep else components
        shown[:] = V[-len(shown) :]
        if not (members.all() and exists.all()):
            np.putmask(shown, ~(members[:, None] & exists[:, :, None])[-len(shown) :], np.nan)
    return Track(variances, shares, close, turnover, components, scores, residuals, constant)


def _signs(V: Array, sizes: Positions) -> Array:
    """For V[1:], where V[0] has its final signs. Chaining alone lets the market drift to short."""
    along = np.einsum("bkp,bkp->bk", V[1:], V[:-1])
    fixed = np.where(np.abs(along) > _UNRELATED, 0.0, 1.0)
    market = np.einsum("bp->b", V[1:, 0]) / np.sqrt(np.maximum(sizes, 1))
    fixed[:, 0] = np.where(np.abs(market) > _MARKET_LIKE, np.sign(market), fixed[:, 0])
    # Each sign is the last fixed one, times the turns since.
    turns = np.cumprod(np.where(along < 0, -1.0, 1.0), axis=0)
    last = np.maximum.accumulate((fixed != 0) * np.arange(1, len(V))[:, None], axis=0)
    return turns * np.take_along_axis(np.vstack([np.ones(V.shape[1]), fixed * turns]), last, axis=0)


def _turnover(V: Array) -> Array:
    """Half the absolute change in the weights, each set scaled to a gross exposure of one."""
    gross = np.einsum("bkp->bk", np.abs(V))
    weights = V * (1 / np.where(gross > 0, gross, np.nan))[:, :, None]
    change = weights[1:] - weights[:-1]
    return np.einsum("bkp->bk", np.abs(change, out=change)) / 2


def _projected(X: Array, batch: Batch, V: Array, i: Positions) -> tuple[Array, Array]:
    """Least-squares scores of the rows on the components of the windows i, and their residuals."""
    fits, each = batch.refits, slice(i[0], i[-1] + 1) if len(i) and np.ptp(i) + 1 == len(i) else i
    V, members, scale = V[each], batch.members[each], fits.scale[each]
    Z = ((X - fits.origin[each]) - fits.offset[each]) / scale
    gaps = np.isnan(Z) & members
    if (unseen := gaps | ~members).any():
        np.putmask(Z, unseen, 0)
    scores = np.einsum("ikp,ip->ik", V, Z)
    if gaps.any():
        holed = np.flatnonzero(gaps.any(axis=1))
        seen = V[holed] * ~gaps[holed, None]
        lengths, directions = np.linalg.eigh(seen @ seen.swapaxes(1, 2))
        along = np.einsum("ikj,ik->ij", directions, scores[holed])
        along *= (lengths > _LEAST_SEEN) / np.maximum(lengths, _LEAST_SEEN)
        along[lengths[:, -1] <= _LEAST_SEEN] = np.nan
        scores[holed] = np.einsum("ikj,ij->ik", directions, along)
    Z -= np.einsum("ik,ikp->ip", scores, V)
    np.putmask(Z, unseen, np.nan)
    return scores, Z * scale
