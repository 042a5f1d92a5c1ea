"""Figures of the components."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eigenpanel.errors import InputError
from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.options import whole_number
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.report.plot.marks import (
    MOST_NAMES,
    column_of,
    draw_by_row,
    draw_by_series,
    draw_largest,
)
from eigenpanel.report.plot.style import COLOURS, INK, axes, colour, in_percent, legend_above


def components_of(result: object) -> PCA:
    if not isinstance(result, PCA | PCR):
        raise InputError(f"Expected a fitted PCA or PCR, not {type(result).__name__}.")
    fitted_state(result)
    return result.pca_ if isinstance(result, PCR) else result


def loadings(result: PCA | PCR | Bootstrap, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """Bars of one component's unit vector, by series. Components count from 1.

    The result of `PCA.bootstrap` adds intervals, if the series are few enough to be named.
    """
    vector, ends = _vector(result, component)
    return draw_by_series(ax, vector, colour(component), ends)


def drivers(
    result: PCA | PCR | Bootstrap, ax: Axes | None = None, *, component: int = 1, count: int = 12
) -> Axes:
    """One component's `count` largest loadings, with the intervals of a bootstrap."""
    vector, ends = _vector(result, component)
    return draw_largest(ax, vector, whole_number("count", count, 1), colour(component), ends)


def _vector(result: object, component: int) -> tuple[pd.Series, np.ndarray | None]:
    if isinstance(result, Bootstrap):
        vector = column_of(result.vectors(), component)
        return vector, result.components_interval[component - 1]
    return column_of(components_of(result).loadings(), component), None


def explained(result: PCA | PCR, ax: Axes | None = None) -> Axes:
    """The share of each series' variance that the components explain. Many make a histogram."""
    shares = components_of(result).series_shares().dropna().clip(lower=0)
    if len(shares) <= MOST_NAMES:
        ax = draw_by_series(ax, shares.rename("Share explained"), COLOURS[0])
        ax.set_ylim(0, 1)
        in_percent(ax.yaxis)
        return ax
    ax, median = axes(ax), shares.median()
    ax.hist(shares, 20, range=(0, 1), color=COLOURS[0], rwidth=0.9)
    ax.axvline(median, color=INK, linestyle=":", label=f"Median, {median:.0%}")
    ax.set(xlabel="Share of a series' variance explained", ylabel="Number of series", xlim=(0, 1))
    in_percent(ax.xaxis)
    legend_above(ax)
    return ax


def scores(result: PCA | PCR, X: object, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """One component's scores on the rows of X: through time if they have dates."""
    return draw_scores(components_of(result).scores(X), ax, component)


def draw_scores(table: pd.DataFrame, ax: Axes | None, component: int) -> Axes:
    series, ax = column_of(table, component), axes(ax)
    draw_by_row(ax, series, colour(component))
    ax.set_ylabel(series.name)
    return ax
