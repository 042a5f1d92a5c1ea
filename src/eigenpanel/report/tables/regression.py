"""The tables of a regression."""

import numpy as np
import pandas as pd

from eigenpanel.errors import printable
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import PCR, pcr_of, regression_of
from eigenpanel.report.tables.text import (
    MOST_COMPONENTS,
    MOST_SERIES,
    Format,
    TextTable,
    as_text,
    figures,
    leading_components,
    percent,
)


def regression_tables(result: PCR | Inference) -> list[TextTable]:
    pcr = pcr_of(result.model) if isinstance(result, Inference) else result
    return list(
        filter(None, [coefficient_table(result), component_table(pcr), held_out_table(pcr)])
    )


def coefficient_table(result: PCR | Inference) -> TextTable:
    if isinstance(result, Inference):
        return _tests(result)
    table = pd.DataFrame(result.coefficients())
    return _coefficients(table, dict.fromkeys(map(printable, table.columns), figures))


def _tests(inference: Inference) -> TextTable:
    table = inference.table().drop(columns=["low", "high"])
    formats: dict[str, Format] = {"Coefficient": figures, "Std. error": "{:z.4g}".format}
    formats |= {"t": lambda t: f"{t:z.2f}" if abs(t) < 1e4 else f"{t:.0e}", "p": "{:.3f}".format}
    if inference.model.is_least_squares:
        table = table.drop(columns="least_squares")
    else:
        formats["Least squares"] = figures
    return _coefficients(table, formats)


def _coefficients(table: pd.DataFrame, formats: dict[str, Format]) -> TextTable:
    most = 5 * MOST_SERIES
    footnote = f"The first {most} of {len(table):,} coefficients." if len(table) > most else ""
    title = "Coefficients, in the units of the input"
    return as_text(title, "Term", table[:most], formats, footnote)


def component_table(pcr: PCR) -> TextTable | None:
    if not pcr.n_components_:
        return None
    table = pcr.component_table().drop(columns="projection")
    formats: dict[str, Format] = {"Singular value": figures, "Coefficient": figures}
    formats |= dict.fromkeys(("Share of X", "Share of y", "R-squared"), percent)
    return leading_components("Regression on the components", table, formats)


def held_out_table(pcr: PCR) -> TextTable | None:
    if (state := regression_of(pcr)).validation is None:
        return None
    errors = pd.DataFrame(np.sqrt(state.validation.errors), columns=state.target_labels)
    best = (errors / errors.iloc[0]).fillna(0).pow(2).mean(axis=1).argmin()
    marks = {best: "lowest", state.count: "chosen"}
    shown = sorted({*errors.index[: MOST_COMPONENTS - 1], *marks, errors.index[-1]})
    formats: dict[str, Format] = {f"{printable(name)} ": figures for name in errors}
    table = errors.loc[shown]
    table.insert(table.shape[1], "", [marks.get(k, "") for k in shown], allow_duplicates=True)
    return as_text("Held-out root mean squared error", "Components", table, formats | {"Note": str})
