"""Figures of a regression."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eigenpanel.errors import InputError
from eigenpanel.models.pcr import PCR, regression_of
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    MOST_POINTS,
    PLAIN,
    axes,
    colour,
    draw_by_row,
    legend_above,
    shortened,
)

_MOST_LINES = 200


def fit(result: PCR, X: object, y: object, ax: Axes | None = None) -> Axes:
    """The target against its fitted value, for at most a few thousand evenly spaced rows."""
    actual, fitted = result.outcomes(X, y)
    ax, step = axes(ax), 1 + len(actual) // MOST_POINTS
    ax.plot(fitted[::step], actual[::step], ".", markersize=4, alpha=0.6)
    ax.axline((fitted.mean(), fitted.mean()), slope=1, color="black", linewidth=0.6)
    ax.set(xlabel="Fitted" if step == 1 else f"Fitted (one row in {step})", ylabel="Actual")
    return ax


def residuals(result: PCR, X: object, y: object, ax: Axes | None = None) -> Axes:
    """The residual of each row: through time if the rows have dates."""
    ax = axes(ax)
    for i, (_, series) in enumerate(pd.DataFrame(result.residuals(X, y)).items(), start=1):
        draw_by_row(ax, series, color=colour(i))
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylabel("Residual")
    return ax


def cv_error(result: PCR, ax: Axes | None = None, *, target: int = 0) -> Axes:
    """The held-out error against the count, with one standard error of its excess over the best."""
    if (validation := regression_of(result).validation) is None:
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
    state, longer = regression_of(result), result.extended()
    scaling, names = state.fitted.scaling, state.fitted.column_labels
    deviations = np.sqrt(scaling.sum_squares / state.fitted.weights.divisor) * scaling.scale
    path = (
        longer.coef_path_.reshape(longer.n_components_ + 1, -1, len(names))[:, target] * deviations
    )
    ax, largest = axes(ax), np.argsort(-np.abs(path[state.count or -1]), kind="stable")
    ax.plot(path[:, largest[:_MOST_LINES]], color=GREY, linewidth=0.6)
    for j, tint in zip(largest, COLOURS, strict=False):
        ax.plot(path[:, j], color=tint, label=f" {shortened(names[j])}")
    ax.set_ylabel("Slope per standard deviation")
    _by_count(ax, state.count)
    for text in ax.get_legend().get_texts():  # type: ignore[union-attr]
        text.set(fontsize=8, **PLAIN)
    return ax


def shares(result: PCR, ax: Axes | None = None, *, target: int = 0, count: int = 15) -> Axes:
    """Each component's share of the variance of X, beside its share of y's."""
    longer = result.extended()
    of_x = longer.pca_.explained_variance_ratio_[:count]
    of_y = np.diff(regression_of(longer).r2_path[:, target])[:count]
    ax, x = axes(ax), np.arange(1, len(of_x) + 1)
    ax.bar(x - 0.2, of_x, 0.4, color=GREY, label="Of X")
    ax.bar(x + 0.2, of_y, 0.4, color=COLOURS[0], label="Of y")
    if result.n_components_ < len(x):
        ax.axvline(result.n_components_ + 0.5, color="black", ls=":", label="End of those kept")
    ax.set_xticks(x)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Component", ylabel="Share of variance")
    legend_above(ax)
    return ax


def _by_count(ax: Axes, chosen: int) -> Axes:
    ax.axvline(chosen, color="black", linestyle=":", label=f"Kept: {chosen}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Components")
    legend_above(ax)
    return ax
