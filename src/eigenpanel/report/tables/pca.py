"""The tables of a PCA."""

import numpy as np
import pandas as pd

from eigenpanel.errors import listing
from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.outliers import Outliers
from eigenpanel.models.pca import PCA
from eigenpanel.names import RULES
from eigenpanel.report.tables.text import (
    MOST_SERIES,
    Format,
    TextTable,
    aligned,
    as_text,
    figures,
    leading_components,
    percent,
    verdict,
)

_MOST_LOADING_COLUMNS = 6
_FEWEST_COLUMNS = 3


def pca_tables(pca: PCA) -> list[TextTable]:
    return [variance_table(pca), loadings_table(pca)] if pca.extended().n_components_ else []


def variance_table(pca: PCA) -> TextTable:
    """After a count by rule, the next few components follow, marked as noise."""
    table, k = pca.variance_table(), pca.n_components_
    formats: dict[str, Format] = {"Share": percent, "Cumulative": percent}
    if _judged(pca):
        table = pd.concat([table, pca.extended().variance_table()[k:]])
        table["real"], formats["Verdict"] = np.arange(len(table)) < k, verdict
    sizes = {"Variance": aligned(table["variance"]), "Std. dev.": aligned(table["std"])}
    return leading_components("Variance explained", table, sizes | formats)


def loadings_table(pca: PCA) -> TextTable:
    """If a rule kept fewer than three components, the next ones follow, marked as noise."""
    table = pca.loadings().iloc[:, :_MOST_LOADING_COLUMNS]
    if _judged(pca):
        noise = pca.extended().loadings().iloc[:, pca.n_components_ : _FEWEST_COLUMNS]
        table[[f"{name} (noise)" for name in noise]] = noise.to_numpy()
    formats: dict[str, Format] = dict.fromkeys(table.columns, lambda value: f"{value:z.4f}")
    left_out, shown = [], np.ones(len(table), bool)
    if table.shape[1] < pca.n_components_:
        left_out.append(f"The first {table.shape[1]} of {pca.n_components_:,} components.")
    if len(table) > MOST_SERIES:
        each = MOST_SERIES // table.shape[1]
        left_out.append(f"Of {len(table):,} series, each component's {each} largest loadings.")
        shown = (table.abs().rank(ascending=False, method="first") <= each).to_numpy().any(axis=1)
    if pca.n_components_ and fitted_state(pca).spectrum.remainder:
        table["share"], formats["Explained"] = pca.series_shares().fillna(0), lambda x: f"{x:z.0%}"
    return as_text("Loadings (unit vectors)", "Series", table[shown], formats, " ".join(left_out))


def _judged(pca: PCA) -> bool:
    """Whether a rule has told factors from noise."""
    choice = fitted_state(pca).choice
    return choice is not None and choice.rule in RULES.keys() - {"share"}


def interval_table(found: Bootstrap) -> TextTable:
    formats: dict[str, Format] = dict.fromkeys(("Variance", "From", "To"), figures)
    formats |= dict.fromkeys(("Share", "From ", "To "), percent)
    formats["Note"] = lambda tied: "near a tie" if tied else ""
    return leading_components("Variance explained", found.variance_table(), formats)


def outlier_table(outliers: Outliers) -> TextTable:
    table = outliers.worst()
    by_q = table["q"] / outliers.q_limit > table["t2"] / (outliers.t2_limit or 1)
    table = table[["t2", "q"]].assign(series=table["q_series"].where(by_q, table["t2_series"]))
    formats: dict[str, Format] = dict.fromkeys(
        ("T-squared", "Q"), lambda x: f"{x:,.0f}" if 1e3 <= x < 1e9 else f"{x:.4g}"
    )
    return as_text("The furthest beyond a limit", "Row", table, formats | {"Mostly from": listing})
