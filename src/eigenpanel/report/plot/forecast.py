"""Figures of forecasts."""

from matplotlib.axes import Axes

from eigenpanel.models.forecast import Forecast
from eigenpanel.report.plot.rolling import draw_line, expected
from eigenpanel.report.plot.style import COLOURS, GREY, PLAIN, axes, legend_above, shortened


def forecasts(result: Forecast, ax: Axes | None = None) -> Axes:
    """The forecasts, the benchmark's and the outcomes, each at its origin."""
    table, ax = expected(result, Forecast).table(), axes(ax)
    draw_line(ax, table["actual"], color=GREY, label="Outcome")
    draw_line(ax, table["benchmark"], color=COLOURS[1], label="Benchmark", linewidth=0.7)
    draw_line(ax, table["forecast"], color=COLOURS[0], label="Forecast")
    ax.set_xlabel("Origin")
    ax.set_ylabel(shortened(result.name), **PLAIN)
    legend_above(ax)
    return ax


def gain(result: Forecast, ax: Axes | None = None) -> Axes:
    """The benchmark's squared errors less the forecasts', summed. It rises while factors help."""
    table, ax = expected(result, Forecast).table(), axes(ax)
    draw_line(ax, table["gain"], color=COLOURS[0])
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set(xlabel="Origin", ylabel="Cumulative gain")
    return ax
