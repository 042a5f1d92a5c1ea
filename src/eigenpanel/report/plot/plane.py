"""The rows and the series in the plane of two components."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.report.plot.marks import column_of, draw_cloud
from eigenpanel.report.plot.pca import components_of
from eigenpanel.report.plot.style import COLOURS, GREY, INK, axes, plain, short_names

_RADIUS = 3.0  # standard deviations, for a correlation of one
_REACH = 4.0
_MOST_ARROWS = 14
_SECTOR = 15  # degrees
_LINE = 0.5  # the height of a label


def biplot(
    result: PCA | PCR,
    X: object = None,
    ax: Axes | None = None,
    *,
    components: tuple[int, int] = (1, 2),
) -> Axes:
    """The rows of X as dots, in standard deviations, and the series as arrows.

    An arrow is a series' correlation with each component, and the circle a correlation of one.
    Of many series, the longest arrows in each direction are drawn.
    """
    pca = components_of(result)
    return draw_biplot(pca, None if X is None else pca.scores(X), ax, components)


def draw_biplot(
    pca: PCA, scores: pd.DataFrame | None, ax: Axes | None, components: tuple[int, int] = (1, 2)
) -> Axes:
    correlations, which = pca.loadings("correlation"), ""
    tips = pd.concat([column_of(correlations, i) for i in components], axis=1)
    ax, both = axes(ax), np.array(components) - 1
    if scores is not None:
        deviations = np.sqrt(pca.explained_variance_[both])
        points = scores.to_numpy()[:, both] / np.where(
            pca.whiten | (deviations == 0), 1, deviations
        )
        which = draw_cloud(ax, points[:, 0], points[:, 1], GREY)
    ax.add_patch(Circle((0, 0), _RADIUS, fill=False, color=INK, linewidth=0.6, linestyle=":"))
    _draw_arrows(ax, _RADIUS * _fanned(tips))
    across, up = (
        f"{name}, {share:.1%}"
        for name, share in zip(tips, pca.explained_variance_ratio_[both], strict=True)
    )
    ax.set(xlabel=across + which, ylabel=up, ylim=(-_REACH, _REACH), xlim=(-_REACH, _REACH))
    ax.set_aspect("equal")
    return ax


def _fanned(tips: pd.DataFrame) -> pd.DataFrame:
    """The longest arrow in each sector, then the second, and so on. Short ones come last."""
    x, y = tips.to_numpy().T
    lengths = pd.Series(np.hypot(x, y))
    ranks = lengths.groupby(np.degrees(np.arctan2(y, x)) // _SECTOR).rank("first", ascending=False)
    return tips.iloc[np.lexsort([-lengths, ranks, lengths < lengths.max() / 2])[:_MOST_ARROWS]]


def _draw_arrows(ax: Axes, tips: pd.DataFrame) -> None:
    """Arrows often bunch, so the names stand in a column on the right, each with a leader line."""
    tips = tips.iloc[np.argsort(tips.iloc[:, 1].to_numpy(), kind="stable")]
    x, y = tips.to_numpy().T
    arrow: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.005}
    tints = [COLOURS[int(leftward)] for leftward in x < 0]
    ax.quiver(0 * x, 0 * y, x, y, color=tints, zorder=3, **arrow)
    for i, (name, height) in enumerate(zip(short_names(tips.index), _apart(y), strict=True)):
        ax.plot([x[i], _REACH], [y[i], height], color=tints[i], linewidth=0.3, alpha=0.7)
        ax.text(_REACH + 0.1, height, name, color=tints[i], va="center", **plain())


def _apart(heights: np.ndarray) -> np.ndarray:
    """Rising heights, moved a line apart: the mean of pushing them up and pushing them down."""
    steps = _LINE * np.arange(len(heights))
    slack = heights - steps
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(level, _LINE - _REACH, _REACH - _LINE - steps[-1]) + steps
