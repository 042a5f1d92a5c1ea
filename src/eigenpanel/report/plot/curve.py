"""Figures of a yield curve."""

from matplotlib.axes import Axes

from eigenpanel.models.curve import Curve
from eigenpanel.report.plot.pca import draw_by_series
from eigenpanel.report.plot.style import COLOURS, axes, colour, legend_above

_TICKS = {1 / 12: "1M", 0.5: "6M"} | {float(y): f"{y}Y" for y in (1, 2, 3, 5, 7, 10, 20, 30, 50)}


def curve_shapes(curve: Curve, ax: Axes | None = None) -> Axes:
    """How each yield moves when a component moves by one standard deviation."""
    ax, years = axes(ax), curve.tenors
    for i, name in enumerate(curve.names[: len(COLOURS)], start=1):
        ax.plot(years, curve.shock(name), "o-", markersize=3, color=colour(i), label=name)
    # A square-root axis keeps the bills apart without squeezing the bonds.
    ax.set_xscale("function", functions=(lambda x: abs(x) ** 0.5, lambda x: x**2))
    if (
        len(
            ticks := {
                x: text for x, text in _TICKS.items() if years[0] - 1e-3 <= x <= years[-1] + 1e-3
            }
        )
        > 1
    ):
        ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(0.8 * years[0], 1.03 * years[-1]), xlabel="Maturity", ylabel="Basis points")
    ax.axhline(0, color="black", linewidth=0.6)
    legend_above(ax)
    return ax


def rich_cheap(curve: Curve, ax: Axes | None = None) -> Axes:
    """The residual of each yield in the last row. Above zero is cheap."""
    return draw_by_series(curve.residuals().iloc[-1].fillna(0).rename("Residual, bp"), ax)
