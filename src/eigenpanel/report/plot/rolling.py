"""Figures of rolling fits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from eigenpanel.errors import InputError
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.plot.marks import MOST_CELLS, MOST_NAMES, draw_line, row_axis
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    axes,
    colour,
    expected,
    in_percent,
    legend_above,
    plain,
    short_names,
    shortened,
    zero_line,
)

_SHADES = 21  # as many as the eye tells apart, and few enough to compress well


def rolling_shares(result: RollingPCA, ax: Axes | None = None) -> Axes:
    """The first components' shares of the variance in each window."""
    table, ax = expected(result, RollingPCA).variance_table(), axes(ax)
    for i, name in enumerate(result.component_labels[: len(COLOURS)], start=1):
        draw_line(ax, table[name], color=colour(i), label=name)
    in_percent(ax.yaxis)
    ax.set(ylabel="Share of variance", ylim=(0, None))
    legend_above(ax)
    return ax


def absorption(result: RollingPCA, ax: Axes | None = None) -> Axes:
    """The share of the variance that all the components kept explain, in each window."""
    table, ax = expected(result, RollingPCA).variance_table(), axes(ax)
    draw_line(ax, table["absorption_ratio"], color=COLOURS[0])
    in_percent(ax.yaxis)
    ax.set_ylabel("Absorption ratio")
    return ax


def loadings_map(result: RollingPCA, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """A heat map of one component's loadings, series by window. Grey marks an absent series."""
    table, ax = expected(result, RollingPCA).loading_history(component), axes(ax)
    table = table.iloc[:: -(-len(table) // MOST_CELLS)].dropna(axis=1, how="all")
    if not (named := table.shape[1] <= MOST_NAMES):
        table = table.iloc[:, np.argsort(-table.mean().to_numpy(), kind="stable")]
    cells = table.to_numpy().T[:: 1 + table.shape[1] // MOST_CELLS]
    x = row_axis(ax, table.index)
    reach = float(np.nanquantile(np.abs(cells), 1 if named else 0.99)) if cells.size else 1.0
    tints = colormaps["RdBu_r"].resampled(_SHADES).with_extremes(bad=GREY)
    style: dict[str, Any] = {"cmap": tints, "vmin": -reach, "vmax": reach, "rasterized": True}
    image = ax.pcolormesh(x, np.arange(len(cells)), cells, shading="nearest", **style)
    ax.set_ylim(len(cells) - 0.5, -0.5)
    if named:
        ax.set_yticks(range(table.shape[1]), short_names(table.columns), **plain())
    else:
        ax.set(yticks=[], ylabel=f"{table.shape[1]:,} series, by mean loading")
    ax.figure.colorbar(image, ax=ax, label=f"PC{component}", pad=0.01, fraction=0.04)
    return ax


def coefficient(result: RollingPCR, name: object, ax: Axes | None = None) -> Axes:
    """One series' slope in each window."""
    columns, ax = expected(result, RollingPCR).columns, axes(ax)
    if name not in columns:
        raise InputError(f"The regression has no series {name!r}.")
    draw_line(ax, pd.Series(result.coef[:, columns.get_loc(name)], result.index), color=COLOURS[0])
    zero_line(ax)
    # A long name would not fit along the side of a low panel.
    ax.set_title(shortened(name), loc="left", fontsize="medium", pad=3, **plain())
    return ax


def r_squared(result: RollingPCR, ax: Axes | None = None) -> Axes:
    """R-squared within each window."""
    ax = axes(ax)
    draw_line(ax, pd.Series(expected(result, RollingPCR).r2, result.index), color=COLOURS[0])
    in_percent(ax.yaxis)
    ax.set_ylabel("R-squared")
    return ax
