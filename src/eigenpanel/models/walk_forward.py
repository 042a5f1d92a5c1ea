"""Diffusion-index forecasts (Stock and Watson, 2002), made afresh at each origin."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.accuracy import clark_west, diebold_mariano
from eigenpanel.core.arrays import Array, Positions
from eigenpanel.core.forecasting import Forecaster, Question, chosen_forecasts, long_window
from eigenpanel.core.window_fits import Batch, WindowFitter
from eigenpanel.core.windows import Windows
from eigenpanel.data.panel import Panel, row_name
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.fitting import fit_sample
from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.models.options import choice, whole_number
from eigenpanel.models.sample import Sample, cleaned
from eigenpanel.models.timeline import Timeline, batches_of, position_of
from eigenpanel.names import FORECAST_COUNTS, RULES, TARGETS

_FIRST_ROWS = 60  # in the first regression, or three for each coefficient if that is more


def walk_forward(
    X: object,
    y: object,
    *,
    horizon: int | Sequence[int] = 1,
    target: str | Mapping[Any, str] = "point",
    n_components: int | str = "average",
    window: int | None = None,
    start: Any = None,
    lags: int = 0,
    scale: bool = True,
    max_components: int = 8,
    coverage: float = 0.9,
    missing: str = "auto",
    screen: float | None = None,
    progress: bool = True,
) -> Forecast | Forecasts:
    """Forecast y from the components of X, at every origin t from `start` to the last row.

    Pass y unshifted: y[t] is known at t. The outcome is y[t + horizon], or with `target="sum"`
    y[t + 1] + ... + y[t + horizon]. Scaling, screening, filling and components use the last
    `window` rows up to t, or all of them. The regression uses those whose outcome is known by t.
    `lags=4` adds y[t] to y[t - 3]. The benchmark is the same regression without factors.

    `n_components` is a count; "average", the mean of the forecasts with 1 to `max_components`
    factors; or "bic", "aic" or a rule of `select_components`, to choose at each origin.
    A table of targets or a list of horizons gives `Forecasts`, which share the decompositions.

    >>> normal = np.random.default_rng(0).standard_normal
    >>> factor = normal(301)
    >>> X, y = factor[1:, None] + normal((300, 20)), factor[:-1] + normal(300)
    >>> result = walk_forward(X, y, n_components=1, start=100)
    >>> result.n_outcomes, result.r2_oos > 0.3, result.clark_west.p_value < 0.01
    (199, True, True)
    """
    data = Timeline.of(X, y, scale, missing, screen, coverage)
    Y, lags = data.Y, whole_number("lags", lags, 0)
    assert data.targets is not None
    names = (
        ["y"] if data.one_target and data.targets.columns is None else data.targets.column_labels
    )
    if unknown := [name for name in names if isinstance(target, Mapping) and name not in target]:
        raise InputError(f"target does not say 'point' or 'sum' for {listing(unknown)}.")
    several = isinstance(horizon, Iterable) and not isinstance(horizon, str)
    horizons = [whole_number("horizon", h, 1) for h in np.array(horizon, object, ndmin=1)]
    if not horizons:
        raise InputError("horizon is empty. Give a number of rows, or a list of them.")

    if isinstance(n_components, str):
        rule = choice("n_components", n_components, FORECAST_COUNTS)
        k = min(whole_number("max_components", max_components, 1), len(data.columns))
    else:
        rule, k = None, whole_number("n_components", n_components, 1)
    windows = _origins(data, window, start, 1 + lags + k, max(horizons), lags)
    fitter = data.fitter(windows, data.count(k, windows, 1))
    fitter = replace(fitter, scored_below=long_window(len(data.columns), max(horizons)))
    cases = [
        (name, kind, Question.of(series, h, lags, summed=kind == "sum"))
        for name, series in zip(names, Y.T, strict=True)
        for kind in [
            choice("target", target[name] if isinstance(target, Mapping) else target, TARGETS)
        ]
        for h in dict.fromkeys(horizons)
    ]
    counts, forecasters = [], [Forecaster(data.X, windows, case[2]) for case in cases]

    def use(batch: Batch) -> tuple[range, Positions, list[Array]]:
        ranks = np.count_nonzero(batch.refits.squares, axis=1)
        return batch.refits.fits, ranks, [each.paths(batch) for each in forecasters]

    parts = []
    for fits, ranks, paths in batches_of(fitter, use, progress):
        parts.append(paths)
        ruled = [_count_by_rule(data, fitter, fit, rule) for fit in fits if rule in RULES]
        # An origin has only the factors of the series that it knows.
        counts.append(np.minimum(ranks, ruled or k))
    index, notes, most = data.index[windows.stops - 1], data.notes(fitter), np.concatenate(counts)
    method, found = _method(data, windows, rule, k, lags), []
    for (name, kind, question), path in zip(cases, np.concatenate(parts, axis=2), strict=True):
        forecast, used = chosen_forecasts(path, most, rule)
        series = forecast, path[0, :, 0].copy(), question.outcomes[windows.stops - 1], used
        found.append(_judged(name, question.horizon, kind, index, *series, method, notes))
    return found[0] if data.one_target and not several else Forecasts(tuple(found))


def _origins(
    data: Timeline, window: object, start: object, coefficients: int, horizon: int, lags: int
) -> Windows:
    """By default they start at a fixed row, so that appending rows leaves the first one alone."""
    n, lost = len(data.X), horizon + max(lags - 1, 0)
    least = coefficients + 1 + lost
    length = None if window is None else whole_number("window", window, 2)
    if start is not None:
        first = position_of(data.index, start, "start") + 1
    else:
        first = length or max(_FIRST_ROWS, 3 * coefficients) + lost
    needs = (
        f"A regression with {counted(coefficients, 'coefficient')} at horizon {horizon:,} needs "
        f"{least:,} rows"
    )
    if n < least:
        raise InputError(f"{needs}, and there are {n:,}. Use fewer components or lags.")
    if length is not None and length < least:
        raise InputError(f"{needs}, and window is {length:,}. Lengthen it.")
    earliest = f"from {row_name(data.index[least - 1])} to {row_name(data.index[-1])}"
    if first < least:
        raise InputError(f"{needs}, and start leaves {max(first, 0):,}. Choose one {earliest}.")
    if first > n:
        raise InputError(f"The first origin lies after the last row. Set start, {earliest}.")
    return Windows.ending(np.arange(first, n + 1), length, data.observed_rows)


def _count_by_rule(data: Timeline, fitter: WindowFitter, fit: int, rule: str) -> int:
    if not fitter.universe.members[fit].any():
        return 0
    rows, weights = fitter.windows.rows_of(fit)
    panel = Panel(data.X[np.ix_(rows, fitter.universe.members[fit])])
    sample = cleaned(Sample(panel, weights, data.settings), strict=False)
    return sample.automatic.count if rule == "auto" else len(fit_sample(sample, rule)[0].variances)


def _method(data: Timeline, windows: Windows, rule: str | None, k: int, lags: int) -> str:
    if rule is None:
        factors = counted(k, "factor")
    elif rule == "average":
        factors = f"1 to {k} factors (averaged)"
    else:
        factors = f"up to {k} factors (chosen at each origin by {rule!r})"
    own = f" and {counted(lags, 'lag')}" * (lags > 0)
    benchmark = f"a regression on the {'lags' if lags > 1 else 'lag'}" if lags else "the past mean"
    return (
        f"from {factors} of {len(data.columns):,} series{own}, refitted in "
        f"{data.description(windows)}. The benchmark is {benchmark} alone."
    )


def _judged(
    name: Hashable,
    horizon: int,
    target: str,
    index: pd.Index,
    forecast: Array,
    benchmark: Array,
    actual: Array,
    counts: Array,
    method: str,
    notes: tuple[str, ...],
) -> Forecast:
    if np.isnan(forecast).all():
        raise InputError(
            f"{listing([name])} has too few values for a forecast at any origin. "
            "Use fewer components or lags, or a longer window."
        )
    known = ~np.isnan(actual - forecast)
    rmse, benchmark_rmse = (
        float(np.sqrt(np.mean((actual - values)[known] ** 2))) if known.any() else np.nan
        for values in (forecast, benchmark)
    )
    return Forecast(
        name=name,
        horizon=horizon,
        target=target,
        index=index,
        forecast=forecast,
        benchmark=benchmark,
        actual=actual,
        n_components=counts,
        live_forecast=float(forecast[-1]),
        n_outcomes=int(known.sum()),
        rmse=rmse,
        benchmark_rmse=benchmark_rmse,
        r2_oos=1 - (rmse / benchmark_rmse) ** 2 if benchmark_rmse > 0 else np.nan,
        diebold_mariano=diebold_mariano(actual, forecast, benchmark, horizon),
        clark_west=clark_west(actual, forecast, benchmark, horizon),
        _method=method,
        _notes=notes,
    )
