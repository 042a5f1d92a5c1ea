"""The pages of rolling fits."""

import numpy as np

from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report import plot
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.rolling import (
    last_loadings_table,
    rolling_regression_tables,
    share_table,
)

_MOST_MAPS = 3
_MOST_SLOPES = 8


def rolling_sections(roll: RollingPCA, data: object, target: object) -> list[Section]:
    shares = (
        "Each component's share of its window's variance, dated by the window's last row. Turnover "
        "is the mean share of a component's weights that changes from one window to the next. Near "
        "a tie, a component may swap places with the next."
    )
    absorbed = (
        "The share of the variance that the components explain together. It rises when the series "
        "move more as one."
    )
    if roll.components is None:
        text, figure = "The heat map is left out: only the last window's loadings were kept.", ""
    else:
        text = (
            "The weight of each series in each window; grey where it takes no part. A market-like "
            "first component is net long, and other signs follow the window before."
        )
        maps = min(_MOST_MAPS, int((~np.isnan(roll.explained_variance)).any(axis=0).sum()))
        height = float(np.clip(0.11 * len(roll.columns), 1.5, 3.3))
        figure = svg(maps, height, lambda ax, i: plot.loadings_map(roll, ax, component=i))
    return [
        Section(
            "Variance explained",
            shares,
            svg(1, 2.8, lambda ax, _: plot.rolling_shares(roll, ax)),
            share_table(roll),
        ),
        Section("Absorption ratio", absorbed, svg(1, 2.2, lambda ax, _: plot.absorption(roll, ax))),
        Section("Loadings", text, figure),
        Section((last := last_loadings_table(roll)).title, "", table=last),
    ]


def rolling_regression_sections(fit: RollingPCR, data: object, target: object) -> list[Section]:
    names, [table] = fit.columns[:_MOST_SLOPES], rolling_regression_tables(fit)
    text = "In the units of the input, dated by each window's last row."
    text += f" The figure shows the first {len(names)} series." * (len(names) < len(fit.columns))
    slopes = svg(len(names), 1.3, lambda ax, i: plot.coefficient(fit, names[i - 1], ax))
    return [
        Section("Slopes", text, slopes, table),
        Section("Fit", "Within each window.", svg(1, 2.2, lambda ax, _: plot.r_squared(fit, ax))),
    ]
