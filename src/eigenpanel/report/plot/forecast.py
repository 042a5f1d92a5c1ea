"""Figures of forecasts."""

from matplotlib.axes import Axes

from eigenpanel.models.forecast import Forecast
from eigenpanel.report.plot.marks import draw_line
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    axes,
    expected,
    legend_above,
    plain,
    shortened,
    zero_line,
)


def forecasts(result: Forecast, ax: Axes | None = None) -> Axes:
    """The forecasts, the benchmark's and the outcomes, each at its origin."""
    table, ax = expected(result, Forecast).table(), axes(ax)
    draw_line(ax, table["actual"], color=GREY, label="Outcome")
    draw_line(
        ax, table["benchmark"], color=COLOURS[1], label="Benchmark", linestyle="--", linewidth=0.8
    )
    draw_line(ax, table["forecast"], color=COLOURS[0], label="Forecast")
    ax.set_xlabel("Origin")
    ax.set_ylabel(shortened(result.name), **plain())
    legend_above(ax)
    return ax


def gain(result: Forecast, ax: Axes | None = None) -> Axes:
    """The benchmark's squared errors less the forecasts', summed. It rises while factors help."""
    table, ax = expected(result, Forecast).table(), axes(ax)
    draw_line(ax, table["gain"], color=COLOURS[0])
    zero_line(ax)
    ax.set(xlabel="Origin", ylabel="Cumulative gain")
    return ax
