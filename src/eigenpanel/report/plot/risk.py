"""Figures of a risk model, a portfolio and a backtest."""

from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from eigenpanel.errors import InputError
from eigenpanel.models.backtest import Backtest
from eigenpanel.models.options import choice
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.report.plot.pca import draw_by_series
from eigenpanel.report.plot.style import COLOURS, GREY, axes, draw_by_row, legend_above

_MOST_BARS = 20


def exposures(model: FactorRiskModel, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """Each asset's exposure to one factor. Factors count from 1."""
    table = model.exposures()
    if not 1 <= component <= table.shape[1]:
        raise InputError(f"There is no factor {component}: the model has {table.shape[1]}.")
    return draw_by_series(table.iloc[:, component - 1], ax, component)


def contributions(
    portfolio: PortfolioRisk, ax: Axes | None = None, *, by: Literal["factor", "asset"] = "factor"
) -> Axes:
    """The largest shares of a portfolio's risk, by factor or by asset."""
    if choice("by", by, ("factor", "asset")) == "factor":
        shares = portfolio.by_factor()["share"]
    else:
        shares = portfolio.by_asset()["share"][portfolio.weights != 0].sort_values(ascending=False)
    shares = shares[shares.abs().rank(ascending=False, method="first") <= _MOST_BARS]
    ax = draw_by_series(shares.rename("Share of risk"), ax) if len(shares) else axes(ax)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def backtest(result: Backtest, ax: Axes | None = None) -> Axes:
    """Each portfolio's realised volatility, beside that predicted and that expected."""
    ax, table = axes(ax), result.periods()
    for name, tint in ("realised", GREY), ("predicted", COLOURS[0]), ("expected", COLOURS[1]):
        if table[name].notna().any():
            draw_by_row(ax, table[name], color=tint, linewidth=1.2, label=name.capitalize())
    ax.set(ylabel="Volatility a year", ylim=0)
    legend_above(ax)
    return ax
