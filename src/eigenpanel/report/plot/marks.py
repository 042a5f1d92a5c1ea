"""The marks that figures are made of: bars by series and lines by row, light at any size."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from eigenpanel.data.order import is_dated, usable_dates
from eigenpanel.errors import InputError
from eigenpanel.report.plot.style import INK, axes, plain, short_names, zero_line

MOST_NAMES = 30
MOST_POINTS = 3000
MOST_CELLS = 300  # along each side of a heat map
_ROUND = 1, 2, 5, 10  # steps between ticks
_MOST_DOTS = 500  # as vector marks, each of which takes some 100 bytes


def column_of(table: pd.DataFrame, component: int) -> pd.Series:
    if not 1 <= component <= table.shape[1]:
        raise InputError(f"component must be from 1 to {table.shape[1]}, not {component}.")
    return table.iloc[:, component - 1]


def draw_by_series(
    ax: Axes | None, values: pd.Series, tint: str, ends: np.ndarray | None = None
) -> Axes:
    """A bar for each series, in the order given. `ends` has each one's low and high."""
    ax, x = axes(ax), np.arange(len(values))
    if len(values) <= MOST_NAMES:
        ax.bar(x, values, 0.7, color=tint, alpha=_fill(ends))
        if ends is not None:
            ax.vlines(x, *ends.T, color="black", linewidth=1)
        names = short_names(values.index)
        ax.set_xticks(x, names, **plain())
        if len(names) * (max(map(len, names), default=0) + 1) > 50:
            angle = 45 if len(names) <= 20 else 70
            for name in ax.get_xticklabels():
                name.set(rotation=angle, ha="right", va="center", rotation_mode="anchor")
        ax.margins(x=0.02)
    else:
        x = thinned(values.to_numpy())
        ax.fill_between(x + 1, values.iloc[x], step="mid", color=tint, linewidth=0.3)
        ax.set_xlabel(f"All {len(values):,} series, in the order given")
        ax.margins(x=0.01)
    zero_line(ax)
    ax.set_ylabel(str(values.name), **plain())
    return ax


def draw_largest(
    ax: Axes | None, values: pd.Series, count: int, tint: str, ends: np.ndarray | None = None
) -> Axes:
    """Level bars of the `count` values that are furthest from zero, the highest on top."""
    ax, numbers = axes(ax), values.to_numpy()
    rows = np.argsort(-np.abs(numbers), kind="stable")[:count]
    rows, y = rows[np.argsort(-numbers[rows], kind="stable")], np.arange(len(rows))
    ax.barh(y, numbers[rows], 0.7, color=tint, alpha=_fill(ends))
    if ends is not None:
        ax.hlines(y, *ends[rows].T, color="black", linewidth=1)
    ax.set_yticks(y, short_names(values.index[rows]), **plain())
    ax.tick_params(axis="y", length=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=_ROUND))
    which = f": the {len(rows)} largest of {len(values):,}" * (len(rows) < len(values))
    ax.set_xlabel(f"{values.name}{which}", **plain())
    ax.set_ylim(len(rows) - 0.4, -0.6)
    return ax


def _fill(ends: np.ndarray | None) -> float:
    """Bars are lighter behind an interval."""
    return 1 if ends is None else 0.6


def row_axis(ax: Axes, index: pd.Index) -> np.ndarray:
    """Set up the x axis for these rows, and give each row's place on it."""
    ax.margins(x=0.01)
    if (dates := usable_dates(index)) is not None:
        locator = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        ax.xaxis.axis_date()
        times = dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates
        return date2num(times.tz_localize(None).to_numpy())  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_ROUND))
    ax.set_xlabel("Row")
    if len(index) > 9999:  # shorter ones may be labelled by year
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    numbered = index.inferred_type == "integer" and index.is_monotonic_increasing
    return index.to_numpy() if numbered else np.arange(1, len(index) + 1)


def draw_line(ax: Axes, series: pd.Series, **style: Any) -> None:
    """A line through the rows, oldest first if they have dates."""
    x = row_axis(ax, series.index)
    order = np.argsort(x, kind="stable")
    rows = order[thinned(series.to_numpy()[order])]
    thin: dict[str, Any] = {"linewidth": 1.1, "marker": "." if len(x) == 1 else ""}
    ax.plot(x[rows], series.to_numpy()[rows], **thin | style)


def draw_by_row(ax: Axes, series: pd.Series, tint: str) -> None:
    """A fine line through time. A few undated rows have no order, so they are dots."""
    if len(series) > _MOST_DOTS:
        draw_line(ax, series, color=tint, linewidth=0.5)
    elif is_dated(series.index):
        draw_line(ax, series, color=tint, linewidth=0.8)
    else:
        draw_line(ax, series, color=tint, linestyle="", marker=".", markersize=4)


def draw_cloud(ax: Axes, x: np.ndarray, y: np.ndarray, tint: str) -> str:
    """A dot for each row, or for evenly spaced ones. It gives the words that say which."""
    step = -(-len(x) // MOST_POINTS) or 1
    many = len(x) > _MOST_DOTS
    style: dict[str, Any] = {"markersize": 3.5 if many else 6, "markeredgewidth": 0, "alpha": 0.6}
    ax.plot(x[::step], y[::step], ".", color=tint, rasterized=many, **style)
    return f" (one row in {step:,})" * (step > 1)


def thinned(y: np.ndarray) -> np.ndarray:
    """Where each stretch of a long series is lowest and highest: all that a figure can show.

    >>> y = np.zeros(10**6)
    >>> y[[7, 8]] = np.nan, 5
    >>> len(thinned(y)) <= MOST_POINTS, float(y[thinned(y)].max())
    (True, 5.0)
    """
    if len(y) <= MOST_POINTS:
        return np.arange(len(y))
    length = -(-len(y) // (MOST_POINTS // 2))
    stretches = np.append(y, np.full(-len(y) % length, np.nan)).reshape(-1, length)
    gaps, starts = np.isnan(stretches), np.arange(0, len(y), length)
    lowest = np.where(gaps, np.inf, stretches).argmin(axis=1)
    highest = np.where(gaps, -np.inf, stretches).argmax(axis=1)
    return np.union1d(starts + lowest, starts + highest)
