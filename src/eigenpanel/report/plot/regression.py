"""Figures of a regression."""

from matplotlib.axes import Axes

from eigenpanel.models.pcr import PCR
from eigenpanel.report.plot.style import MOST_POINTS, axes


def fit(result: PCR, X: object, y: object, ax: Axes | None = None) -> Axes:
    """The target against its fitted value, for at most a few thousand evenly spaced rows."""
    actual, fitted = result.outcomes(X, y)
    ax, step = axes(ax), 1 + len(actual) // MOST_POINTS
    ax.plot(fitted[::step], actual[::step], ".", markersize=4, alpha=0.6)
    ax.axline((fitted.mean(), fitted.mean()), slope=1, color="black", linewidth=0.6)
    ax.set(xlabel="Fitted" if step == 1 else f"Fitted (one row in {step})", ylabel="Actual")
    return ax
