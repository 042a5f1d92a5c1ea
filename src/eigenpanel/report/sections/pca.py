"""The pages of a PCA, its bootstrap and its unusual rows."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.diagnosis import LEADING, Diagnosis
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.outliers import Outliers
from eigenpanel.models.pca import PCA
from eigenpanel.report import plot
from eigenpanel.report.plot.marks import MOST_NAMES
from eigenpanel.report.plot.pca import draw_scores
from eigenpanel.report.plot.plane import draw_biplot
from eigenpanel.report.plot.style import short_names
from eigenpanel.report.sections.count import BAND, RULES, rules_chart, scree_chart
from eigenpanel.report.sections.parts import NO_ROWS, Chart, Page, Section, all_extremes, extremes
from eigenpanel.report.tables.pca import (
    interval_table,
    loadings_table,
    outlier_table,
    variance_table,
)
from eigenpanel.report.tables.text import percent

_LOADINGS = (
    "The weight of each series in each component. A component's sign is arbitrary; here its "
    "largest weight is positive."
)
_BIPLOT = (
    "In the biplot, each dot is a row, out to four standard deviations, and each arrow a series. "
    "Series that point the same way move together, and one that reaches the circle is wholly "
    "explained by these two components."
)
_DISTANCES = (
    "T-squared measures how far a row lies along the components: a large move of a usual kind. "
    "Q measures how far it lies off them: a move of an unusual kind. The dashed lines are limits."
)


def pca_page(found: Diagnosis, data: object, target: object) -> Page:
    pca, shares = found.pca, found.pca.explained_variance_ratio_
    key_figures = {
        "Components kept": f"{pca.n_components_:,}",
        "Variance that they explain": percent(shares.sum()),
        **({"Share of the first": percent(shares[0])} if len(shares) > 1 else {}),
        f"Series, over {pca.n_samples_:,} rows": f"{pca.n_features_in_:,}",
    }
    sections = _pca_sections(found) if pca.extended().n_components_ else []
    return Page("Principal component analysis", key_figures, sections)


def _pca_sections(found: Diagnosis) -> list[Section]:
    pca, count = found.pca, found.count
    text, charts = BAND, [scree_chart(pca)]
    if count is not None:
        text, charts = f"{BAND} {RULES}", [*charts, rules_chart(count)]
    sections = [Section("Variance explained", text, charts, [variance_table(pca)])]
    if pca.n_components_:
        text = f"{_LOADINGS} {found.interval_sentence}"
        charts = loading_charts(found.intervals or pca)
        sections += [
            Section("Loadings", text, charts, [loadings_table(pca)]),
            scores_section(found.scores),
            *_series_sections(found),
        ]
    else:
        sections.append(Section("Loadings", "These are of noise.", tables=[loadings_table(pca)]))
    unusual = found.outliers
    return [*sections, Section("Unusual rows", NO_ROWS) if unusual is None else _unusual(unusual)]


def loading_charts(result: PCA | Bootstrap, most: int = LEADING) -> list[Chart]:
    """Too many series to name get two charts: the largest loadings, and the profile of all."""
    vectors = result.vectors() if isinstance(result, Bootstrap) else result.loadings()
    draws = [plot.loadings] if len(vectors) <= MOST_NAMES else [plot.drivers, plot.loadings]
    slanted = len(draws) == 1 and max(map(len, short_names(vectors.index))) > 8
    return [
        Chart(extremes(vector), [partial(draw, result, component=i)], 2.6 if slanted else 2.0)
        for i, (_, vector) in enumerate(vectors.iloc[:, :most].items(), start=1)
        for draw in draws
    ]


def scores_section(scores: pd.DataFrame | None) -> Section:
    if scores is None:
        return Section("Scores", NO_ROWS)
    return Section("Scores", "Each component's value in each row.", [scores_chart(scores)])


def scores_chart(scores: pd.DataFrame) -> Chart:
    shown = scores.iloc[:, :LEADING]
    panels = [partial(draw_scores, shown, component=i + 1) for i in range(shown.shape[1])]
    return Chart(all_extremes(shown), panels, 1.2 if len(panels) > 1 else 1.8, wide=True)


def _series_sections(found: Diagnosis) -> Sequence[Section]:
    pca, texts, charts = found.pca, [], []
    if (plane := found.plane) is not None:
        alt = all_extremes(plane[0].loadings("correlation").iloc[:, :2], "{:z.2f}".format)
        alt = f"A biplot. The series' correlation with {alt}"
        charts.append(Chart(alt, [partial(draw_biplot, *plane)], 3.4, wide=False))
        texts.append(_BIPLOT if found.data is not None else f"{_BIPLOT} No rows were given.")
    if fitted_state(pca).spectrum.remainder:
        alt = extremes(pca.series_shares().rename("The share explained"), percent)
        charts.append(Chart(alt, [partial(plot.explained, pca)], 3.4 if charts else 2.2))
        texts.append("The bars show how much of each series' variance the components kept explain.")
    return [Section("The series", " ".join(texts), charts)] if charts else []


def _unusual(found: Outliers, *, counted: bool = True) -> Section:
    distances = pd.DataFrame({"T-squared": found.t2, "Q": found.q}, found.index)
    limits = {"t2": found.t2_limit, "q": found.q_limit}
    panels = [
        partial(plot.outliers, found, distance=name)  # type: ignore[arg-type]
        for name, limit in limits.items()
        if 0 < limit < float("inf")
    ]
    charts = [Chart(all_extremes(distances), panels, 1.5, wide=True)] if panels else []
    text = " ".join([_DISTANCES, *found.findings() * counted])
    return Section("Unusual rows", text, charts, [outlier_table(found)])


def outliers_page(found: Outliers, data: object, target: object) -> Page:
    key_figures = {
        "Rows": f"{len(found.index):,}",
        "Beyond a limit": f"{found.flagged.sum():,}",
        "Level of the limits": f"{100 * found.level:g}%",
    }
    return Page("Unusual rows", key_figures, [_unusual(found, counted=False)])


def bootstrap_page(found: Bootstrap, data: object, target: object) -> Page:
    key_figures = {
        "Draws": f"{found.draws:,}",
        "Rows in a block": f"{found.block:,}",
        "Components near a tie": f"{found.near_tie.sum()} of {len(found.near_tie)}",
    }
    sections = [
        Section("Variance explained", "", tables=[interval_table(found)]),
        Section("Loadings", f"{_LOADINGS} The lines are the intervals.", loading_charts(found)),
    ]
    return Page("Intervals for the components", key_figures, sections)
