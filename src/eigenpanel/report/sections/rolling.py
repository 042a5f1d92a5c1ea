"""The pages of rolling fits."""

from functools import partial

import numpy as np
import pandas as pd

from eigenpanel.errors import label
from eigenpanel.models.diagnosis import LEADING
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report import plot
from eigenpanel.report.plot.marks import MOST_NAMES
from eigenpanel.report.sections.parts import Chart, Page, Section, all_extremes, extremes
from eigenpanel.report.tables.rolling import (
    last_loadings_table,
    rolling_regression_tables,
    share_table,
)
from eigenpanel.report.tables.text import percent

_MOST_MAPS = 3
_MOST_SLOPES = 8
_SHARES = (
    "Each component's share of its window's variance, dated by the window's last row. The "
    "absorption ratio is their sum, which rises when the series move more as one. Turnover is the "
    "mean share of a component's weights that changes from one window to the next. Near a tie, a "
    "component may swap places with the next."
)
_MAPS = (
    "The weight of each series in each window; grey where it takes no part. A market-like first "
    "component is net long, and other signs follow the window before."
)


def rolling_page(roll: RollingPCA, data: object, target: object) -> Page:
    table = roll.variance_table()
    ratio = table["absorption_ratio"].rename("The absorption ratio")
    alt = all_extremes(table[roll.component_labels[:LEADING]].join(ratio), percent)
    shares = Chart(alt, [partial(plot.rolling_shares, roll), partial(plot.absorption, roll)], 1.9)
    sections = [
        Section("Variance explained", _SHARES, [shares], [share_table(roll)]),
        _loadings(roll),
    ]
    return Page("Principal components through time", _history(ratio, "Absorption ratio"), sections)


def _loadings(roll: RollingPCA) -> Section:
    tables = [last_loadings_table(roll)]
    if roll.components is None:
        text = "The heat map is left out: only the last window's loadings were kept."
        return Section("Loadings", text, tables=tables)
    maps = min(_MOST_MAPS, int((~np.isnan(roll.explained_variance)).any(axis=0).sum()))
    p, last = len(roll.columns), roll.loadings()
    charts = [
        Chart(
            f"A heat map. In the last window, {extremes(last.iloc[:, i])}",
            [partial(plot.loadings_map, roll, component=i + 1)],
            max(1.4, 0.14 * p) if p <= MOST_NAMES else 2.4,
            wide=True,
        )
        for i in range(maps)
    ]
    return Section("Loadings", _MAPS, charts, tables)


def rolling_regression_page(fit: RollingPCR, data: object, target: object) -> Page:
    names, r2 = fit.columns[:_MOST_SLOPES], pd.Series(fit.r2, fit.index, name="R-squared")
    text = "In the units of the input, dated by each window's last row."
    text += f" The chart shows the first {len(names)} series." * (len(names) < len(fit.columns))
    alt = all_extremes(fit.coefficients().iloc[:, 1 : 1 + len(names)])
    slopes = Chart(alt, [partial(plot.coefficient, fit, name) for name in names], 1.4)
    within = Chart(extremes(r2, percent), [partial(plot.r_squared, fit)], 2.0)
    sections = [
        Section("Slopes", text, [slopes], rolling_regression_tables(fit)),
        Section("Fit", "R-squared within each window.", [within]),
    ]
    return Page("Regression through time", _history(r2, "R-squared"), sections)


def _history(shares: pd.Series, name: str) -> dict[str, str]:
    known, windows = shares.dropna(), {"Windows": f"{len(shares):,}"}
    if known.empty:
        return windows
    ends = {"Lowest": known.argmin(), "Highest": known.argmax()}
    dated = {f"{end}, {label(known.index[i])}": percent(known.iloc[i]) for end, i in ends.items()}
    return {f"{name}, latest": percent(known.iloc[-1])} | dated | windows
