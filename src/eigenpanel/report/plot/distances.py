"""The figure of unusual rows."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eigenpanel.errors import label
from eigenpanel.models.options import choice
from eigenpanel.models.outliers import Outliers
from eigenpanel.report.plot.marks import draw_by_row, row_axis
from eigenpanel.report.plot.style import COLOURS, INK, axes, expected, plain, shortened

_NAMED = 3
_TOWERING = 60  # times the limit: a peak that would flatten all the others
_TALL = 0.3  # of the highest peak, for a row to be named
_LETTER = 0.026  # of the axis, on a phone


def outliers(
    result: Outliers, ax: Axes | None = None, *, distance: Literal["t2", "q"] = "t2"
) -> Axes:
    """Each row's T-squared or Q from `PCA.outliers`, its limit, and the names of a few peaks."""
    found, along = expected(result, Outliers), choice("distance", distance, ("t2", "q")) == "t2"
    values, limit = (found.t2, found.t2_limit) if along else (found.q, found.q_limit)
    ax = axes(ax)
    draw_by_row(ax, pd.Series(values, found.index), COLOURS[0])
    if np.isfinite(limit):
        ax.axhline(limit, color=COLOURS[1], linewidth=1, linestyle="--")
    x = row_axis(ax, found.index)
    place, left = (
        (x - x.min()) / (np.ptp(x) or 1),
        values * (values > max(limit, _TALL * values.max())),
    )
    for _ in range(_NAMED):
        if not left[i := left.argmax()]:
            break
        name = label(found.index[i]) if found.index.dtype.kind == "M" else shortened(found.index[i])
        side = "left" if place[i] < 0.1 else "right" if place[i] > 0.9 else "center"
        above: dict[str, Any] = {"xytext": (0, 3), "textcoords": "offset points", "ha": side}
        ax.annotate(name, (x[i], values[i]), color=INK, **above | plain())
        left[np.abs(place - place[i]) < _LETTER * max(len(name), 8)] = 0
    if logarithmic := 0 < _TOWERING * limit < values.max():
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(limit)))
    ax.margins(y=0.18)
    ax.set(ylabel=("T-squared" if along else "Q") + ", log scale" * int(logarithmic), ylim=0)
    return ax
