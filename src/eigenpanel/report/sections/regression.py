"""The page of a regression."""

from functools import partial

import numpy as np
import pandas as pd

from eigenpanel.models.inference import Inference
from eigenpanel.models.meaning import effects_of
from eigenpanel.models.pcr import PCR, pcr_of, regression_of
from eigenpanel.report import plot
from eigenpanel.report.sections.parts import Chart, Page, Section, all_extremes, extremes
from eigenpanel.report.sections.pca import loading_charts, scores_section
from eigenpanel.report.tables.pca import loadings_table
from eigenpanel.report.tables.regression import coefficient_table, component_table, held_out_table
from eigenpanel.report.tables.text import percent

_FIRST = " The charts are for the first target."


def regression_page(result: PCR | Inference, data: object, target: object) -> Page:
    pcr = pcr_of(result.model) if isinstance(result, Inference) else result
    state = regression_of(pcr)
    key_figures = {
        "Components kept": f"{state.count:,}",
        "R-squared in sample": ", ".join(map(percent, state.r2_path[-1][:3])),
    }
    if state.validation is not None and state.one_target:
        error = np.sqrt(state.validation.errors[state.count, 0])
        key_figures["Held-out root mean squared error"] = f"{error:,.4g}"
    key_figures[f"Series, over {pcr.n_samples_:,} rows"] = f"{pcr.n_features_in_:,}"
    sections = [_coefficients(result, pcr), _fit(pcr, data, target), *_choice(pcr)]
    if state.count:
        text = "The weight of each series in the first components."
        sections += [
            Section("Loadings", text, loading_charts(pcr.pca_, 2), [loadings_table(pcr.pca_)]),
            scores_section(None if data is None else pcr.pca_.scores(data)),
        ]
    return Page("Principal component regression", key_figures, sections)


def _coefficients(result: PCR | Inference, pcr: PCR) -> Section:
    tables = [coefficient_table(result)]
    if not pcr.n_components_:
        return Section("Coefficients", "With no component, every slope is zero.", tables=tables)
    lines = f", with {100 * result.level:g}% intervals" if isinstance(result, Inference) else ""
    text = (
        f"The bars show what one standard deviation of a series adds to the target{lines}. The "
        "paths show those slopes as components are added."
    )
    effects = effects_of(result)["effect"].rename("The slope per standard deviation")
    height = float(np.clip(0.19 * len(effects), 2.2, 3.0))
    path = f"Lines of the slopes from 0 to {pcr.extended().n_components_:,} components."
    charts = [
        Chart(extremes(effects), [partial(plot.slopes, result)], height),
        Chart(path, [partial(plot.coefficient_path, pcr)], height),
    ]
    return Section("Coefficients", text + _FIRST * (pcr.coef_.ndim > 1), charts, tables)


def _fit(pcr: PCR, data: object, target: object) -> Section:
    if data is None or target is None:
        return Section("Fit", "Left out, because the data and the target were not both given.")
    text = (
        "The target against its fitted value, and what the fit leaves in each row. Runs or bursts "
        "of residuals call for robust standard errors."
    )
    residuals = pd.DataFrame(pcr.residuals(data, target)).iloc[:, 0].rename("The residual")
    charts = [
        Chart(
            f"A dot for each of {len(residuals):,} rows.", [partial(plot.fit, pcr, data, target)]
        ),
        Chart(extremes(residuals), [partial(plot.residuals, pcr, data, target)]),
    ]
    return Section("Fit", text, charts)


def _choice(pcr: PCR) -> list[Section]:
    state, texts, charts = regression_of(pcr), [], []
    if state.validation is not None:
        texts.append(
            "The held-out error is on rows that each fit did not see. Its band is one standard "
            "error of the difference from the best count, and the fewest within that are kept."
        )
        charts.append(Chart(state.validation.sentence, [partial(plot.cv_error, pcr)]))
    if (longer := pcr.extended()).n_components_:
        texts.append(
            "Components are ordered by the series alone, so a large one need not explain much of "
            "the target."
        )
        shares = longer.component_table()[["x_share", "y_share"]][: longer.n_components_]
        alt = all_extremes(shares.set_axis(["The share of X", "The share of y"], axis=1), percent)
        charts.append(Chart(alt, [partial(plot.shares, pcr)]))
    text = " ".join(texts) + _FIRST * (not state.one_target)
    tables = list(filter(None, [component_table(pcr), held_out_table(pcr)]))
    return [Section("How many components", text, charts, tables)] if charts else []
