"""The tables of rolling fits."""

import pandas as pd

from eigenpanel.data.panel import row_name
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.tables.text import (
    MOST_SERIES,
    Format,
    TextTable,
    as_text,
    figures,
    leading_components,
    or_blank,
    percent,
)

_SPREAD = "Last", "Lowest", "Median", "Highest"
_MOST_COLUMNS = 6


def rolling_tables(roll: RollingPCA) -> list[TextTable]:
    return [share_table(roll), last_loadings_table(roll)]


def share_table(roll: RollingPCA) -> TextTable:
    formats = dict.fromkeys((*_SPREAD, "Turnover", "Near a tie"), or_blank(percent))
    return leading_components("Share of variance through time", roll.component_table(), formats)


def last_loadings_table(roll: RollingPCA) -> TextTable:
    table = roll.loadings().iloc[:, :_MOST_COLUMNS].dropna(how="all")
    formats: dict[str, Format] = dict.fromkeys(table.columns, or_blank("{:z.3f}".format))
    shown, footnote = _largest(table, table.abs().max(axis=1), "largest loadings")
    title = f"Loadings in the window that ends at {row_name(roll.index[-1])}"
    return as_text(title, "Series", shown, formats, footnote)


def rolling_regression_tables(fit: RollingPCR) -> list[TextTable]:
    table, formats = fit.coefficient_table(), dict.fromkeys(_SPREAD, or_blank(figures))
    shown = table[: 5 * MOST_SERIES]
    footnote = f"The first {len(shown)} of {len(table):,} terms." * (len(shown) < len(table))
    return [as_text("Coefficients through time", "Term", shown, formats, footnote)]


def _largest(table: pd.DataFrame, sizes: pd.Series, what: str) -> tuple[pd.DataFrame, str]:
    if len(table) <= MOST_SERIES:
        return table, ""
    shown = table[sizes.rank(method="first", ascending=False) <= MOST_SERIES // 2]
    return shown, f"The {len(shown)} of {len(table):,} series with the {what}."
