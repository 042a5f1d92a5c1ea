"""A result's tables as text, the same for the terminal and the page."""

from collections.abc import Callable
from typing import Any

from eigenpanel.models.count import Count
from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.tables.count import count_tables
from eigenpanel.report.tables.curve import curve_review_tables
from eigenpanel.report.tables.forecast import forecast_tables, forecasts_tables
from eigenpanel.report.tables.inspection import inspection_tables
from eigenpanel.report.tables.pca import pca_tables
from eigenpanel.report.tables.regression import regression_tables
from eigenpanel.report.tables.risk import risk_review_tables
from eigenpanel.report.tables.rolling import rolling_regression_tables, rolling_tables
from eigenpanel.report.tables.text import TextTable

_TABLES: dict[type, Callable[[Any], list[TextTable]]] = {
    PCA: pca_tables,
    PCR: regression_tables,
    Inference: regression_tables,
    RiskReview: risk_review_tables,
    CurveReview: curve_review_tables,
    Count: count_tables,
    Inspection: inspection_tables,
    RollingPCA: rolling_tables,
    RollingPCR: rolling_regression_tables,
    Forecast: forecast_tables,
    Forecasts: forecasts_tables,
}


def tables_of(result: object) -> list[TextTable]:
    """The tables that say most about a result."""
    return next(make(result) for kind, make in _TABLES.items() if isinstance(result, kind))
