"""Figures of a yield curve."""

from matplotlib.axes import Axes

from eigenpanel.models.curve import Curve
from eigenpanel.report.plot.marks import draw_by_series
from eigenpanel.report.plot.style import COLOURS, axes, colour, expected, legend_above, zero_line

_TICKS = {1 / 12: "1M", 0.5: "6M"} | {float(y): f"{y}Y" for y in (2, 5, 10, 20, 30, 50)}
_MARKERS = "os^D"  # which tell the lines apart in black and white


def curve_shapes(curve: Curve, ax: Axes | None = None) -> Axes:
    """How each yield moves when a component moves by one standard deviation."""
    years, ax = expected(curve, Curve).tenors, axes(ax)
    for i, (name, marker) in enumerate(zip(curve.names, _MARKERS, strict=False), start=1):
        ax.plot(years, curve.shock(name), marker=marker, markersize=4, color=colour(i), label=name)
    # A square-root axis keeps the bills apart without squeezing the bonds.
    ax.set_xscale("function", functions=(lambda x: abs(x) ** 0.5, lambda x: x**2))
    ticks = {x: text for x, text in _TICKS.items() if years[0] - 1e-3 <= x <= years[-1] + 1e-3}
    if len(ticks) > 1:
        ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(0.5 * years[0], 1.04 * years[-1]), xlabel="Maturity", ylabel="Basis points")
    zero_line(ax)
    legend_above(ax)
    return ax


def rich_cheap(curve: Curve, ax: Axes | None = None) -> Axes:
    """The residual of each yield in the last row. Above zero is cheap."""
    latest = expected(curve, Curve).residuals().iloc[-1].fillna(0)
    return draw_by_series(ax, latest.rename("Residual, bp"), COLOURS[0])
