"""The figure of a table as it was read."""

import numpy as np
from matplotlib.axes import Axes

from eigenpanel.data.convert import as_panel
from eigenpanel.report.plot.marks import MOST_CELLS, MOST_NAMES, row_axis
from eigenpanel.report.plot.style import axes, plain, short_names


def coverage(X: object, ax: Axes | None = None) -> Axes:
    """Which cells of a table hold a value. Where rows or series share a pixel, it is shaded."""
    frame, ax = as_panel(X).to_frame(), axes(ax)
    x = row_axis(ax, frame.index)
    seen, x = frame.notna().to_numpy()[order := np.argsort(x, kind="stable")], x[order]
    rows, columns = (np.arange(0, n, -(-n // MOST_CELLS)) for n in seen.shape)
    counts = np.add.reduceat(np.add.reduceat(seen, rows, dtype=np.int64), columns, axis=1)
    heights = np.append(columns, seen.shape[1])
    shares = counts / np.outer(np.diff(rows, append=len(x)), np.diff(heights))
    edges = np.append(x[rows], x[-1] + (np.ptp(x) or 1) / len(x))
    ax.pcolormesh(edges, heights - 0.5, shares.T, cmap="Blues", vmin=0, vmax=1.3, rasterized=True)
    if frame.shape[1] <= MOST_NAMES:
        ax.set_yticks(columns, short_names(frame.columns), **plain())
    else:
        ax.set(yticks=[], ylabel=f"{frame.shape[1]:,} series, in the order given")
    ax.invert_yaxis()
    return ax
