"""Direct forecasts from lags of the target and the first 0, 1, ..., k factors."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.scaling import is_varying
from eigenpanel.core.window_fits import Batch
from eigenpanel.core.windows import Windows

_REDUNDANT = 1e-11  # a regressor with no more of its variance to itself is left out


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


def forecast_paths(batch: Batch, windows: Windows, question: Question) -> Array:
    """From each window's last row, with each count of factors: (3, b, k + 1).

    The three are the forecast, the regression's residual sum of squares, and its number of rows.
    A forecast is NaN unless there are more rows than coefficients.
    """
    fits, factors, lags = batch.refits.fits, batch.scores, len(question.lags)
    assert factors is not None
    (b, k, m), span = factors.shape, windows.span(fits)
    rows, origins = np.arange(span.start, span.stop), windows.stops[fits.start : fits.stop] - 1
    own = np.vstack([question.lags[:, span], question.outcomes[span]])
    known = windows.holds(fits, rows) & (rows + question.horizon <= origins[:, None])
    known &= ~np.isnan(own).any(axis=0)
    size = known.sum(axis=1)

    A, w = np.empty((b, lags + k + 1, m)), known[:, None].astype(np.float64)
    A[:, :lags], A[:, lags:-1], A[:, -1] = np.nan_to_num(own[:-1]), factors, np.nan_to_num(own[-1])
    mean = np.vecdot(A, w) / np.maximum(size, 1)[:, None]
    A -= mean[:, :, None]
    now = A[np.arange(b), :, origins - span.start]
    A *= w
    S, now[:, -1] = A @ A.swapaxes(1, 2), 0
    squares = np.einsum("bii->bi", S).copy()
    varies = is_varying(squares, 64 * size[:, None], mean)

    # Eliminating the regressors in turn gives the nested fits: each step regresses all that is
    # left, the outcome and the origin's own row included, on one more of them.
    forecasts, errors = [mean[:, -1]], [squares[:, -1]]
    for j in range(lags + k):
        useful = varies[:, j] & (S[:, j, j] > _REDUNDANT * squares[:, j])
        slopes = S[:, j, j + 1 :] / np.where(useful, S[:, j, j], np.inf)[:, None]
        S[:, j + 1 :, j + 1 :] -= S[:, j + 1 :, j, None] * slopes[:, None]
        now[:, j + 1 :] -= now[:, j, None] * slopes
        forecasts.append(mean[:, -1] - now[:, -1])
        errors.append(np.maximum(S[:, -1, -1], _REDUNDANT * squares[:, -1]))
    paths = np.stack([np.transpose(x[lags:]) for x in (forecasts, errors, [size] * len(errors))])
    blind = np.isnan(question.lags[:, origins]).any(axis=0) | ~windows.used[origins]
    paths[0, blind[:, None] | (size[:, None] <= 1 + lags + np.arange(k + 1))] = np.nan
    return paths


def count_by_criterion(paths: Array, criterion: str) -> Array:
    """The count that minimises n log(residual squares) + count times 2 (AIC) or log n (BIC)."""
    forecasts, errors, size = paths
    penalty = 2 if criterion == "aic" else np.log(np.maximum(size, 1))
    loss = size * np.log(np.maximum(errors, 1e-300)) + penalty * np.arange(errors.shape[1])
    return np.where(np.isnan(forecasts), np.inf, loss).argmin(axis=1)
