"""Direct forecasts from lags of the target and the first 0, 1, ..., k factors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenpanel.core.arrays import Array, Positions, side_by_side
from eigenpanel.core.history import History
from eigenpanel.core.refitted import Refits
from eigenpanel.core.scaling import is_varying
from eigenpanel.core.shared import shifted
from eigenpanel.core.window_fits import Batch
from eigenpanel.core.windows import Windows

_REDUNDANT = 1e-11  # a regressor with no more of its variance to itself is left out


def long_window(p: int, horizon: int) -> int:
    """From so many rows on, a window's regression comes faster from products than from scores."""
    return max(768, 2 * p) + horizon


@dataclass(frozen=True, eq=False)
class Question:
    """Row t holds what is known at t, and the outcome that follows. Unknown values are NaN."""

    lags: Array  # (lags, n)
    outcomes: Array  # (n,)
    horizon: int

    @staticmethod
    def of(y: Array, horizon: int, lags: int, *, summed: bool) -> "Question":
        """The outcome is y[t + horizon], or y[t + 1] + ... + y[t + horizon].

        >>> Question.of(np.array([1.0, 2.0, 4.0, 8.0]), 2, 0, summed=True).outcomes
        array([ 6., 12., nan, nan])
        """
        padded = np.pad(y, (lags, horizon), constant_values=np.nan)
        ahead = np.lib.stride_tricks.sliding_window_view(padded, len(y))  # row j: y[t + j - lags]
        outcomes = ahead[lags + 1 :].sum(axis=0) if summed else ahead[-1].copy()
        return Question(ahead[lags:0:-1].copy(), outcomes, horizon)


class _Moments(NamedTuple):
    """Of the lags, the factors and the outcome, in each of b regressions."""

    size: Array  # (b,) rows
    mean: Array  # (b, r)
    scatter: Array  # (b, r, r)
    now: Array  # (b, r) at the origin, less the mean
    rounding: Array | float = 0.0  # (b, r) a sum of squares below this is zero


@dataclass(frozen=True, eq=False)
class Forecaster:
    X: Array
    windows: Windows
    question: Question

    def paths(self, batch: Batch) -> Array:
        """From each window's last row, with each count of factors: (3, b, k + 1).

        The three are the forecast, the regression's residual sum of squares, and its number of
        rows. A forecast is NaN unless there are more rows than coefficients.
        """
        fits, lags = batch.refits.fits, len(self.question.lags)
        origins = self.windows.stops[fits.start : fits.stop] - 1
        moments = (
            self._from_products(batch.refits, origins)
            if batch.scores is None
            else self._from_scores(batch.scores, fits, origins)
        )
        paths = _nested_fits(moments)[:, :, lags:]
        blind = np.isnan(self.question.lags[:, origins]).any(axis=0) | ~self.windows.used[origins]
        few = moments.size[:, None] <= 1 + lags + np.arange(paths.shape[2])
        paths[0, blind[:, None] | few] = np.nan
        return paths

    @cached_property
    def _known(self) -> History:
        """The rows of each window whose outcome is known at its end, of [X lags outcome]."""
        windows, own = self.windows, np.vstack([self.question.lags, self.question.outcomes])
        used = windows.used & ~np.isnan(own).any(axis=0)
        known = Windows(windows.starts, windows.stops - self.question.horizon, used)
        return History(known, side_by_side(self.X, own.T))

    def _from_scores(self, factors: Array, fits: range, origins: Positions) -> _Moments:
        (b, k, m), span, lags = factors.shape, self.windows.span(fits), len(self.question.lags)
        known = self._known.windows.holds(fits, np.arange(span.start, span.stop))
        size = known.sum(axis=1)
        A, w = np.empty((b, lags + k + 1, m)), known[:, None].astype(np.float64)
        A[:, :lags], A[:, lags:-1] = np.nan_to_num(self.question.lags[:, span]), factors
        A[:, -1] = np.nan_to_num(self.question.outcomes[span])
        mean = np.vecdot(A, w) / np.maximum(size, 1)[:, None]
        A -= mean[:, :, None]
        now = A[np.arange(b), :, origins - span.start]
        A *= w
        return _Moments(size, mean, A @ A.swapaxes(1, 2), now)

    def _from_products(self, found: Refits, origins: Positions) -> _Moments:
        """Factors are combinations of the columns, so their moments need no pass over the rows."""
        (b, k, p), lags, table = found.vectors.shape, len(self.question.lags), self._known.table
        windows = self._known.windows_for(found.fits)
        rows = np.asarray(table[windows.span(found.fits)], np.float64)
        shared = windows.shared(rows, found.fits, np.zeros(len(rows), bool))[0]
        U = np.zeros((b, 2 + lags + k, 2 + p + lags))  # from [1 X lags y] to [1 lags factors y]
        U[:, 0, 0] = U[:, -1, -1] = 1
        U[:, 1 : 1 + lags, 1 + p : -1] = np.eye(lags)
        U[:, 1 + lags : -1, 1 : 1 + p] = found.vectors / found.scale[:, None]
        M, U = shared.moments_of(U), U[:, 1:]
        size, sums, S = M[:, 0, 0], M[:, 0, 1:], M[:, 1:, 1:]
        offset, rounding = sums / np.maximum(size, 1)[:, None], 1e-13 * np.einsum("bii->bi", S)
        S -= sums[:, :, None] * offset[:, None]
        now = np.vecdot(U, shifted(np.asarray(table[origins]), shared.origin)[:, None]) - offset
        mean = offset + U[:, :, 1 + p :] @ shared.origin[p:]
        return _Moments(size, mean, S, now, rounding)


def _nested_fits(moments: _Moments) -> Array:
    """The forecast, residual sum of squares and rows with 0, 1, ... regressors: (3, b, r).

    Eliminating the regressors in turn gives them: each step regresses all that is left, the outcome
    and the origin's own row included, on one more.
    """
    size, mean, S, now, rounding = moments
    squares, now[:, -1] = np.maximum(np.einsum("bii->bi", S), 0), 0
    varies = is_varying(squares, 64 * size[:, None], mean) & (squares > rounding)
    forecasts, errors = [mean[:, -1]], [squares[:, -1]]
    for j in range(S.shape[1] - 1):
        useful = varies[:, j] & (S[:, j, j] > _REDUNDANT * squares[:, j])
        slopes = S[:, j, j + 1 :] / np.where(useful, S[:, j, j], np.inf)[:, None]
        S[:, j + 1 :, j + 1 :] -= S[:, j + 1 :, j, None] * slopes[:, None]
        now[:, j + 1 :] -= now[:, j, None] * slopes
        forecasts.append(mean[:, -1] - now[:, -1])
        errors.append(np.maximum(S[:, -1, -1], _REDUNDANT * squares[:, -1]))
    return np.stack([np.transpose(x) for x in (forecasts, errors, [size] * len(errors))])


def chosen_forecasts(paths: Array, most: Positions, rule: str | None) -> tuple[Array, Array]:
    """Each origin's forecast and count: `most` factors, their "average", or by "aic" or "bic".

    Those minimise n log(residual squares) + count times 2 or log n.
    """
    (forecasts, errors, size), counts = paths, np.arange(paths.shape[2])
    allowed, used = counts <= most[:, None], most
    if rule == "average":
        allowed[:, 0] = most == 0
        return forecasts.mean(axis=1, where=allowed), (most + (most > 0)) / 2
    if rule in ("aic", "bic"):
        penalty = 2 if rule == "aic" else np.log(np.maximum(size, 1))
        loss = size * np.log(np.maximum(errors, 1e-300)) + penalty * counts
        used = np.where(np.isnan(forecasts) | ~allowed, np.inf, loss).argmin(axis=1)
    return forecasts[np.arange(len(used)), used], np.asarray(used)
