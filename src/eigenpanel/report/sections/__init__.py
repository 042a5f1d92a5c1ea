"""The title and the sections of each result's page."""

from collections.abc import Callable
from typing import Any

from eigenpanel.models.count import Count
from eigenpanel.models.inference import Inference
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.report.sections.pca import count_sections, pca_sections
from eigenpanel.report.sections.regression import inference_sections, pcr_sections
from eigenpanel.report.sections.section import Section

# Each function takes the result, its data and its target. The last two may be None.
PAGES: dict[type, tuple[str, Callable[[Any, Any, Any], list[Section]]]] = {
    PCA: ("Principal component analysis", pca_sections),
    PCR: ("Principal component regression", pcr_sections),
    Inference: ("Principal component regression", inference_sections),
    Count: ("How many factors are real", count_sections),
}
