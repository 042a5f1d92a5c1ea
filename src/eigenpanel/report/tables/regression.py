"""The tables of a regression."""

import pandas as pd

from eigenpanel.errors import printable
from eigenpanel.models.pcr import PCR
from eigenpanel.report.tables.text import (
    MOST_SERIES,
    TextTable,
    as_text,
    figures,
    leading_components,
    percent,
)


def pcr_tables(pcr: PCR) -> list[TextTable]:
    return [coefficient_table(pcr), *([component_table(pcr)] if pcr.n_components_ else [])]


def coefficient_table(pcr: PCR) -> TextTable:
    table = pd.DataFrame(pcr.coefficients())
    footnote = ""
    if len(table) > 5 * MOST_SERIES:
        footnote = f"The first {5 * MOST_SERIES} of {len(table):,} coefficients."
    formats = dict.fromkeys(map(printable, table.columns), figures)
    title = "Coefficients, in the units of the input"
    return as_text(title, "Term", table[: 5 * MOST_SERIES], formats, footnote)


def component_table(pcr: PCR) -> TextTable:
    table = pcr.component_table().drop(columns="projection")
    formats = {"Singular value": figures, "Coefficient": figures}
    formats |= dict.fromkeys(("Share of X", "Share of y", "R-squared"), percent)
    return leading_components("Regression on the components", table, formats)
