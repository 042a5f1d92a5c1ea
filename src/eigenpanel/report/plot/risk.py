"""Figures of a risk model, a portfolio and a backtest."""

from typing import Literal

from matplotlib.axes import Axes

from eigenpanel.errors import InputError
from eigenpanel.models.backtest import Backtest
from eigenpanel.models.options import choice
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.report.plot.marks import MOST_NAMES, draw_by_series, draw_largest, draw_line
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    axes,
    colour,
    expected,
    in_percent,
    legend_above,
)

_MOST_BARS = 15


def exposures(model: FactorRiskModel, ax: Axes | None = None, *, component: int = 1) -> Axes:
    """Each asset's exposure to one factor, or the largest of many. Factors count from 1."""
    table = expected(model, FactorRiskModel).exposures()
    if not 1 <= component <= table.shape[1]:
        raise InputError(f"There is no factor {component}: the model has {table.shape[1]}.")
    betas = table.iloc[:, component - 1]
    if len(betas) > MOST_NAMES:
        return draw_largest(ax, betas, _MOST_BARS, colour(component))
    return draw_by_series(ax, betas, colour(component))


def contributions(
    portfolio: PortfolioRisk, ax: Axes | None = None, *, by: Literal["factor", "asset"] = "factor"
) -> Axes:
    """The largest shares of a portfolio's risk, by factor or by asset."""
    expected(portfolio, PortfolioRisk)
    if choice("by", by, ("factor", "asset")) == "factor":
        shares = portfolio.by_factor()["share"]
    else:
        shares = portfolio.by_asset()["share"][portfolio.weights != 0].sort_values(ascending=False)
    shown = shares[shares.abs().rank(ascending=False, method="first") <= _MOST_BARS]
    ax = draw_by_series(ax, shown.rename("Share of risk"), COLOURS[0])
    if len(shown) < len(shares):
        ax.set_xlabel(f"The {len(shown)} largest of {len(shares):,}")
    in_percent(ax.yaxis)
    return ax


def backtest(result: Backtest, ax: Axes | None = None) -> Axes:
    """Each portfolio's realised volatility, beside that predicted and that expected."""
    table, ax = expected(result, Backtest).periods(), axes(ax)
    lines = ("realised", GREY, "-"), ("predicted", COLOURS[0], "-"), ("expected", COLOURS[1], "--")
    for name, tint, dashes in lines:
        if table[name].notna().any():
            draw_line(ax, table[name], color=tint, linestyle=dashes, label=name.capitalize())
    ax.set(ylabel="Volatility a year", ylim=0)
    legend_above(ax)
    return ax
