"""Figures of the components."""

from os.path import commonprefix

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eigenpanel.errors import InputError
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.report.plot.style import PLAIN, axes, colour, draw_by_row, shortened, thinned

_MOST_NAMES = 30


def components_of(result: PCA | PCR) -> PCA:
    if not isinstance(result, PCA | PCR):
        raise InputError(f"Expected a fitted PCA or PCR, not {type(result).__name__}.")
    fitted_state(result)
    return result.pca_ if isinstance(result, PCR) else result


def loadings(result: PCA | PCR, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """Bars of one component's unit vector, by series. Components count from 1."""
    return draw_by_series(_column(components_of(result).loadings(), component), ax, component)


def draw_by_series(vector: pd.Series, ax: Axes | None, component: int = 1) -> Axes:
    ax, x, tint = axes(ax), np.arange(len(vector)), colour(component)
    if len(vector) <= _MOST_NAMES:
        ax.bar(x, vector, 0.7, color=tint)
        names = [shortened(label) for label in vector.index]
        if len(set(names)) < len(names):  # long names often share their start
            start = commonprefix([str(label) for label in vector.index])  # noqa: RUF071
            names = [shortened(f"…{str(label).removeprefix(start)}") for label in vector.index]
        upright = len(names) * (max(map(len, names)) + 1) <= 70
        ax.set_xticks(x, names, **PLAIN)
        if not upright:
            for label in ax.get_xticklabels():
                label.set(rotation=45, ha="right", rotation_mode="anchor")
    else:
        x, heights = thinned(x, vector.to_numpy())
        ax.fill_between(x, heights, step="mid", color=tint, linewidth=0.3)
        ax.set_xlabel(f"{len(vector):,} series, in the order given")
        top = int(vector.abs().argmax())
        place, side = (top, vector.iloc[top]), "left" if 2 * top < len(vector) else "right"
        ax.annotate(shortened(vector.index[top]), place, ha=side, va="bottom", fontsize=8, **PLAIN)
        ax.margins(y=0.2)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylabel(str(vector.name), **PLAIN)
    return ax


def scores(result: PCA | PCR, X: object, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """One component's scores on the rows of X: through time if they have dates."""
    return draw_scores(components_of(result).scores(X), ax, component)


def draw_scores(table: pd.DataFrame, ax: Axes | None, component: int) -> Axes:
    series, ax = _column(table, component), axes(ax)
    draw_by_row(ax, series, color=colour(component))
    ax.set_ylabel(series.name)
    return ax


def _column(table: pd.DataFrame, component: int) -> pd.Series:
    if not 1 <= component <= table.shape[1]:
        raise InputError(f"component must be from 1 to {table.shape[1]}, not {component}.")
    return table.iloc[:, component - 1]
