"""Figures of rolling fits."""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from eigenpanel.data.order import dates_of, is_dated
from eigenpanel.errors import InputError
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    PLAIN,
    axes,
    colour,
    draw_by_row,
    legend_above,
    shortened,
    thinned,
)

T = TypeVar("T")

_MOST_NAMES = 30
_MOST_CELLS = 500  # along each side of a heat map


def expected(result: object, kind: type[T]) -> T:
    if not isinstance(result, kind):
        raise InputError(f"Expected a {kind.__name__}, not {type(result).__name__}.")
    return result


def draw_line(ax: Axes, series: pd.Series, **style: Any) -> None:
    """A line through time. Undated rows go by their labels if those are numbers."""
    index, style = series.index, {"linewidth": 1.1, **style}
    if is_dated(index):
        draw_by_row(ax, series.set_axis(dates_of(index)), **style)
    else:
        x = index.to_numpy() if index.inferred_type == "integer" else np.arange(len(index))
        ax.plot(*thinned(x, series.to_numpy()), **style)
        ax.margins(x=0.01)


def rolling_shares(result: RollingPCA, ax: Axes | None = None) -> Axes:
    """The first components' shares of the variance in each window."""
    table, ax = expected(result, RollingPCA).variance_table(), axes(ax)
    for i, name in enumerate(result.component_labels[: len(COLOURS)], start=1):
        draw_line(ax, table[name], color=colour(i), label=name)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(ylabel="Share of variance", ylim=(0, None))
    legend_above(ax)
    return ax


def absorption(result: RollingPCA, ax: Axes | None = None) -> Axes:
    """The share of the variance that all the components kept explain, in each window."""
    table, ax = expected(result, RollingPCA).variance_table(), axes(ax)
    draw_line(ax, table["absorption_ratio"], color=COLOURS[0])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel("Absorption ratio")
    return ax


def loadings_map(result: RollingPCA, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """A heat map of one component's loadings, series by window. Grey marks an absent series."""
    table, ax = expected(result, RollingPCA).loading_history(component), axes(ax)
    table = table.iloc[:: -(-len(table) // _MOST_CELLS)].dropna(axis=1, how="all")
    if not (named := table.shape[1] <= _MOST_NAMES):
        table = table.iloc[:, np.argsort(-table.mean().to_numpy(), kind="stable")]
    cells = table.to_numpy().T[:: 1 + table.shape[1] // (2 * _MOST_CELLS)]
    draw_line(ax, pd.Series(0.0, table.index), visible=False)  # which sets up the time axis
    x = ax.lines[-1].get_xdata(orig=False)
    reach = float(np.nanquantile(np.abs(cells), 1 if named else 0.99)) if cells.size else 1.0
    tints = colormaps["RdBu_r"].with_extremes(bad=GREY)
    style: dict[str, Any] = {"cmap": tints, "vmin": -reach, "vmax": reach, "rasterized": True}
    image = ax.pcolormesh(x, np.arange(len(cells)), cells, shading="nearest", **style)
    ax.set_ylim(len(cells) - 0.5, -0.5)
    if named:
        names = [shortened(label) for label in table.columns]
        ax.set_yticks(range(len(names)), names, fontsize=7, **PLAIN)
    else:
        ax.set(yticks=[], ylabel=f"{table.shape[1]:,} series, by mean loading")
    ax.figure.colorbar(image, ax=ax, label=f"PC{component}", pad=0.01)
    return ax


def coefficient(result: RollingPCR, name: object, ax: Axes | None = None) -> Axes:
    """One series' slope in each window."""
    columns, ax = expected(result, RollingPCR).columns, axes(ax)
    if name not in columns:
        raise InputError(f"The regression has no series {name!r}.")
    draw_line(ax, pd.Series(result.coef[:, columns.get_loc(name)], result.index), color=COLOURS[0])
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylabel(shortened(name), **PLAIN)
    return ax


def r_squared(result: RollingPCR, ax: Axes | None = None) -> Axes:
    """R-squared within each window."""
    ax = axes(ax)
    draw_line(ax, pd.Series(expected(result, RollingPCR).r2, result.index), color=COLOURS[0])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel("R-squared")
    return ax
