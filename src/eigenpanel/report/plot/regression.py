"""Figures of a regression."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from eigenpanel.errors import InputError
from eigenpanel.models.inference import Inference
from eigenpanel.models.meaning import effects_of
from eigenpanel.models.options import whole_number
from eigenpanel.models.pcr import PCR, regression_of
from eigenpanel.report.plot.marks import draw_by_row, draw_cloud, draw_largest
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    INK,
    axes,
    colour,
    expected,
    in_percent,
    legend_above,
    short_names,
    zero_line,
)

_MOST_LINES = 200
_MOST_STEPS = 200  # along each of those


def slopes(
    result: PCR | Inference, ax: Axes | None = None, *, target: int = 0, count: int = 16
) -> Axes:
    """The `count` largest slopes per standard deviation, with the intervals of an inference."""
    table = effects_of(result if isinstance(result, Inference) else expected(result, PCR), target)
    ends = table[["low", "high"]].to_numpy() if "low" in table else None
    effects = table["effect"].rename("Slope per standard deviation")
    return draw_largest(ax, effects, whole_number("count", count, 1), COLOURS[0], ends)


def fit(result: PCR, X: object, y: object, ax: Axes | None = None) -> Axes:
    """The target against its fitted value, for at most a few thousand evenly spaced rows."""
    actual, fitted = (v.reshape(len(v), -1) for v in expected(result, PCR).outcomes(X, y))
    ax, middle, which = axes(ax), fitted.mean(), ""
    for j in range(actual.shape[1]):
        which = draw_cloud(ax, fitted[:, j], actual[:, j], colour(j + 1))
    ax.axline((middle, middle), slope=1, color=INK, linewidth=0.6)
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.set(xlabel=f"Fitted{which}", ylabel="Actual")
    return ax


def residuals(result: PCR, X: object, y: object, ax: Axes | None = None) -> Axes:
    """The residual of each row: through time if the rows have dates."""
    table, ax = pd.DataFrame(expected(result, PCR).residuals(X, y)), axes(ax)
    for i, (_, series) in enumerate(table.items(), start=1):
        draw_by_row(ax, series, colour(i))
    zero_line(ax)
    ax.set_ylabel("Residual")
    return ax


def cv_error(result: PCR, ax: Axes | None = None, *, target: int = 0) -> Axes:
    """The held-out error against the count, with one standard error of its excess over the best."""
    if (validation := regression_of(expected(result, PCR)).validation) is None:
        raise InputError("This model was not cross-validated. Fit it with n_components='cv'.")
    errors, spread = validation.errors[:, target], validation.standard_errors[:, target]
    ax, counts = axes(ax), np.arange(len(errors))
    ax.fill_between(counts, errors - spread, errors + spread, color=GREY, alpha=0.5, linewidth=0)
    ax.plot(counts, errors, ".-" if len(errors) < 60 else "-", color=COLOURS[0])
    # Too many components can be wildly wrong, which must not flatten the rest.
    top = 2 * max(errors[0], errors[validation.count])
    if (errors + spread).max() > top > 0:
        ax.set_ylim(0.8 * errors.min(), top)
    ax.set_ylabel("Held-out mean squared error")
    return _by_count(ax, validation.count)


def coefficient_path(result: PCR, ax: Axes | None = None, *, target: int = 0) -> Axes:
    """Each slope, per standard deviation of its series, as components are added."""
    state, longer = regression_of(expected(result, PCR)), result.extended()
    names, counts = state.fitted.column_labels, np.arange(longer.n_components_ + 1)
    path = longer.coef_path_.reshape(len(counts), -1, len(names))[:, target] * state.deviations
    ax, largest = axes(ax), np.argsort(-np.abs(path[state.count or -1]), kind="stable")
    steps = counts[:: 1 + len(counts) // _MOST_STEPS]
    ax.plot(steps, path[steps][:, largest[:_MOST_LINES]], color=GREY, linewidth=0.6)
    named = largest[: len(COLOURS)]
    for j, tint, name in zip(named, COLOURS, short_names(names[named]), strict=False):
        ax.plot(path[:, j], color=tint, label=f" {name}")  # a legend skips names that start with _
    ax.set_ylabel("Slope per standard deviation")
    return _by_count(
        ax, state.count, columns=2 if max(map(len, short_names(names[named]))) > 9 else 3
    )


def shares(result: PCR, ax: Axes | None = None, *, target: int = 0, count: int = 15) -> Axes:
    """Each component's share of the variance of X, beside its share of y's."""
    longer = expected(result, PCR).extended()
    of_x = longer.pca_.explained_variance_ratio_[:count]
    of_y = np.diff(regression_of(longer).r2_path[:, target])[:count]
    ax, x = axes(ax), np.arange(1, len(of_x) + 1)
    ax.bar(x - 0.2, of_x, 0.4, color=GREY, label="Of the series")
    ax.bar(x + 0.2, of_y, 0.4, color=COLOURS[0], label="Of the target")
    if result.n_components_ < len(x):
        ax.axvline(result.n_components_ + 0.5, color=INK, ls=":", label="Last kept")
    ax.set_xticks(x)
    in_percent(ax.yaxis)
    ax.set(xlabel="Component", ylabel="Share of variance")
    legend_above(ax)
    return ax


def _by_count(ax: Axes, chosen: int, columns: int = 1) -> Axes:
    ax.axvline(chosen, color=INK, linestyle=":", label=f"Kept: {chosen}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Components")
    legend_above(ax, columns)
    return ax
