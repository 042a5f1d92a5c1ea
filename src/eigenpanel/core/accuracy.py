"""Whether forecasts beat a benchmark, by tests that allow for overlapping outcomes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr

from eigenpanel.core.arrays import Array
from eigenpanel.core.sandwich import long_run_scatter, newey_west_lags


@dataclass(frozen=True)
class Comparison:
    """A positive statistic favours the forecast. It is NaN with too few outcomes to tell."""

    statistic: float
    p_value: float
    lags: int  # of the Newey-West standard error


def diebold_mariano(actual: Array, forecast: Array, benchmark: Array, horizon: int) -> Comparison:
    """Two-sided, of equal squared errors, with Harvey, Leybourne and Newbold's correction."""
    t, n, lags = _t_ratio((actual - benchmark) ** 2 - (actual - forecast) ** 2, horizon)
    if not np.isnan(t):
        t *= float(np.sqrt((n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / n))
    return Comparison(t, float(2 * stdtr(n - 1, -abs(t))), lags)


def clark_west(actual: Array, forecast: Array, benchmark: Array, horizon: int) -> Comparison:
    """One-sided, for a nested benchmark. It gives back the noise of estimating idle slopes.

    (y - b)^2 - (y - f)^2 + (f - b)^2 = 2 (y - b) (f - b)
    """
    t, _, lags = _t_ratio(2 * (actual - benchmark) * (forecast - benchmark), horizon)
    return Comparison(t, float(ndtr(-t)), lags)


def _t_ratio(gains: Array, horizon: int) -> tuple[float, int, int]:
    """Of the mean gain, with the number of gains and the lags. Missing gains keep their places."""
    n = int(np.count_nonzero(~np.isnan(gains)))
    # Outcomes overlap up to horizon - 1 rows apart. Bartlett's weights fall, so they reach further.
    lags = max(newey_west_lags(n), 2 * (horizon - 1))
    if n <= 2 * (lags + 1) or not (size := np.nanmax(np.abs(gains))):
        return np.nan, n, lags
    mean = float(np.nanmean(gains := gains / size))
    scatter = float(long_run_scatter(np.nan_to_num(gains - mean)[:, None], lags)[0, 0])
    return (n * mean / scatter**0.5 if scatter > 0 else np.nan), n, lags
