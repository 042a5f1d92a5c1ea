"""The page of a regression."""

from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import PCR, pcr_of, regression_of
from eigenpanel.report import plot
from eigenpanel.report.sections.pca import component_sections
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.regression import inference_tables, pcr_tables
from eigenpanel.report.tables.text import TextTable


def pcr_sections(pcr: PCR, data: object, target: object) -> list[Section]:
    return _sections(pcr, pcr_tables(pcr), data, target)


def inference_sections(inference: Inference, data: object, target: object) -> list[Section]:
    return _sections(pcr_of(inference.model), inference_tables(inference), data, target)


def _sections(pcr: PCR, tables: list[TextTable], data: object, target: object) -> list[Section]:
    state, (coefficients, *others) = regression_of(pcr), tables
    first = "" if state.one_target else " The figure is for the first target."
    sections = [Section(coefficients.title, "", table=coefficients)]
    if state.validation is not None:
        text = (
            "The error on rows that each fit did not see. The band is one standard error of the "
            "difference from the best count, and the fewest components within it are kept."
        )
        figure = svg(1, 2.8, lambda ax, _: plot.cv_error(pcr, ax))
        sections.append(Section("How many components", text + first, figure, others.pop()))
    if pcr.extended().n_components_:
        text = "Components are ordered by X alone, so a large one need not explain much of y."
        figure = svg(1, 2.8, lambda ax, _: plot.shares(pcr, ax))
        sections.append(Section("The components", text + first, figure, next(iter(others), None)))
        text = "Each slope as components are added. With all of them it is that of least squares."
        figure = svg(1, 2.8, lambda ax, _: plot.coefficient_path(pcr, ax))
        sections.append(Section("Coefficient path", text + first, figure))
    sections += _fit_sections(pcr, data, target)
    return sections + (component_sections(pcr.pca_, data) if pcr.n_components_ else [])


def _fit_sections(pcr: PCR, data: object, target: object) -> list[Section]:
    if data is None or target is None:
        return [Section("Fit", "Left out, because the data and the target were not both given.")]
    text = "The target against its fitted value. Points on the line are fitted exactly."
    residuals = "What the fit leaves in each row. Runs or bursts call for robust standard errors."
    return [
        Section("Fit", text, svg(1, 3.2, lambda ax, _: plot.fit(pcr, data, target, ax))),
        Section(
            "Residuals", residuals, svg(1, 2, lambda ax, _: plot.residuals(pcr, data, target, ax))
        ),
    ]
