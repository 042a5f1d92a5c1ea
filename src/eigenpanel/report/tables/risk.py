"""The tables of a risk model, a portfolio and a backtest."""

from collections.abc import Sequence
from math import floor, log10
from typing import TYPE_CHECKING

import pandas as pd

from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import RiskReview
from eigenpanel.report.tables.text import Format, TextTable, as_text, leading_components, percent

if TYPE_CHECKING:  # they load much of scikit-learn, which every command would wait for
    from eigenpanel.models.backtest import Backtest
    from eigenpanel.models.risk import FactorRiskModel

MOST_ASSETS = 20
_MOST_EXPOSURES = 3


def or_blank(spec: str) -> Format:
    return lambda value: "" if pd.isna(value) else format(value, spec)


_WEIGHT = or_blank("z,.4f")


def _sized(column: pd.Series) -> Format:
    """The same decimals all the way down, enough for four digits of the largest entry."""
    largest = max(column.abs(), default=0) or 1
    return or_blank(f"z,.{max(0, 3 - floor(log10(largest)))}f")


def _parts(table: pd.DataFrame) -> dict[str, Format]:
    """Of a table that ends in a figure per period, that per year, and a share."""
    period, year = (_sized(table.iloc[:, j]) for j in (-3, -2))
    return {"Per period": period, "Per year": year, "Share": percent}


def risk_review_tables(review: RiskReview) -> list[TextTable]:
    tables = [factor_table(review._model), *portfolio_tables(review.portfolio)]
    if review.hedge is not None:
        tables.append(hedge_table(review.hedge))
    if review.backtests:
        tables.append(backtest_table(review.backtests))
    return [table for table in tables if table.rows]


def factor_table(model: "FactorRiskModel") -> TextTable:
    table = model.factor_table()
    return leading_components("Factor volatility", table, _parts(table))


def asset_table(model: "FactorRiskModel") -> TextTable:
    exposures = model.exposures().iloc[:, :_MOST_EXPOSURES]
    table = pd.concat([model.asset_table().drop(columns="volatility"), exposures], axis=1)
    formats: dict[str, Format] = dict.fromkeys(("Per year", "Specific"), _sized(table["annual"]))
    formats["Rows"] = "{:,}".format
    formats |= dict.fromkeys(exposures, or_blank("z.2f"))
    return _largest("Volatility and exposures", table, "annual", formats, "most volatile")


def portfolio_tables(portfolio: PortfolioRisk) -> list[TextTable]:
    what = "Tracking error" if portfolio.has_benchmark else "Portfolio risk"
    factors, held = portfolio.by_factor(), portfolio.by_asset()[portfolio.weights != 0]
    weight = "Active weight" if portfolio.has_benchmark else "Weight"
    return [
        as_text(f"{what} by factor", "Factor", factors, {"Exposure": _WEIGHT, **_parts(factors)}),
        _largest(
            f"{what} by asset", held, "share", {weight: _WEIGHT, **_parts(held)}, "largest parts"
        ),
    ]


def hedge_table(trades: pd.Series) -> TextTable:
    return as_text("Hedge", "Asset", trades.to_frame(), {"Weight to add": _WEIGHT})


def backtest_table(tests: Sequence["Backtest"]) -> TextTable:
    table = pd.concat([test.table() for test in tests])
    formats = {"Volatility": _sized(table["realised_volatility"]), "Turnover": or_blank(".0%")}
    formats |= dict.fromkeys(("Over predicted", "Over expected"), or_blank(".2f"))
    return as_text("Backtest", "Model", table, formats)


def _largest(
    title: str, table: pd.DataFrame, by: str, formats: dict[str, Format], which: str
) -> TextTable:
    shown = table.sort_values(by, key=abs, ascending=False, kind="stable")[:MOST_ASSETS]
    footnote = f"Of {len(table):,} assets, the {MOST_ASSETS} {which}." * (len(shown) < len(table))
    return as_text(title, "Asset", shown, formats, footnote)
