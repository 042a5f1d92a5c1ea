"""What the figures share: colours, axes, labels that stay text, and long series made light."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from eigenpanel.errors import printable

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7"  # Okabe and Ito's, for colour-blind readers
GREY = "#B4B9BF"
PALE = "#BBD7EA"
MOST_POINTS = 3000
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for the user's own text


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # a report needs no window, and so no pyplot

        ax = pyplot.subplots(figsize=(8, 3.5), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour(component: int) -> str:
    return COLOURS[(component - 1) % len(COLOURS)]


def legend_above(ax: Axes) -> None:
    ax.legend(frameon=False, ncols=5, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)


def shortened(label: object) -> str:
    text = printable(label)
    return text if len(text) <= 18 else f"{text[:8]}…{text[-9:]}"


def draw_by_row(ax: Axes, series: pd.Series, **style: Any) -> None:
    """A line through time if the rows have dates, and otherwise a point for each row."""
    if isinstance(series.index, pd.PeriodIndex):
        series = series.to_timestamp()
    if isinstance(series.index, pd.DatetimeIndex):
        series = series.sort_index()
        x, y = thinned(series.index.tz_localize(None).to_numpy(), series.to_numpy())
        ax.plot(x, y, **{"linewidth": 0.6, **style})
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        x, y = thinned(np.arange(1, len(series) + 1), series.to_numpy())
        ax.plot(x, y, ".", markersize=4 if len(x) < 500 else 2, **style)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_xlabel("Row")
    ax.margins(x=0.01)


def thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a long series, each stretch's lowest and highest point: all that a figure can show."""
    if len(y) <= MOST_POINTS:
        return x, y
    stretches = np.array_split(np.arange(len(y)), MOST_POINTS // 2)
    kept = np.unique([(rows[y[rows].argmin()], rows[y[rows].argmax()]) for rows in stretches])
    return x[kept], y[kept]
