"""The page of a regression."""

from eigenpanel.models.pcr import PCR
from eigenpanel.report import plot
from eigenpanel.report.sections.pca import component_sections
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.regression import pcr_tables


def pcr_sections(pcr: PCR, data: object, target: object) -> list[Section]:
    sections = [Section(table.title, "", table=table) for table in pcr_tables(pcr)]
    sections.append(_fit_section(pcr, data, target))
    return sections + (component_sections(pcr.pca_, data) if pcr.n_components_ else [])


def _fit_section(pcr: PCR, data: object, target: object) -> Section:
    if data is None or target is None:
        return Section("Fit", "Left out, because the data and the target were not both given.")
    text = "The target against its fitted value. Points on the line are fitted exactly."
    return Section("Fit", text, svg(1, 3.2, lambda ax, _: plot.fit(pcr, data, target, ax)))
