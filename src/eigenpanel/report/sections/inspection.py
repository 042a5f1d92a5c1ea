"""The page of a table as it was read."""

from functools import partial

from eigenpanel.models.inspection import Inspection
from eigenpanel.report import plot
from eigenpanel.report.plot.marks import MOST_NAMES
from eigenpanel.report.sections.parts import NO_ROWS, Chart, Page, Section, extremes
from eigenpanel.report.tables.inspection import inspection_tables


def inspection_page(found: Inspection, data: object, target: object) -> Page:
    key_figures = {
        "Rows": f"{found.rows:,}",
        "Series": f"{found.columns:,}",
        "Missing cells": f"{found.missing.sum():,}",
    }
    coverage = Section("Coverage", NO_ROWS)
    if data is not None:
        missing = found.series_table()["missing"].rename("The number of missing values")
        height = max(1.0, 0.16 * found.columns) if found.columns <= MOST_NAMES else 3.2
        chart = Chart(extremes(missing, "{:,}".format), [partial(plot.coverage, data)], height)
        coverage = Section("Coverage", "Blue where a series has a value.", [chart])
    series = Section("Series", "", tables=inspection_tables(found))
    return Page("What was read", key_figures, [coverage, series])
