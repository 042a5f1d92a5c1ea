"""The title and the sections of each result's page."""

from collections.abc import Callable
from typing import Any

from eigenpanel.models.backtest import Backtest
from eigenpanel.models.count import Count
from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.models.inference import Inference
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.sections.curve import book_sections, curve_review_sections, curve_sections
from eigenpanel.report.sections.forecast import forecast_sections, forecasts_sections
from eigenpanel.report.sections.pca import count_sections, pca_sections
from eigenpanel.report.sections.regression import inference_sections, pcr_sections
from eigenpanel.report.sections.risk import (
    backtest_sections,
    model_sections,
    portfolio_sections,
    risk_review_sections,
)
from eigenpanel.report.sections.rolling import rolling_regression_sections, rolling_sections
from eigenpanel.report.sections.section import Section

# Each function takes the result, its data and its target. The last two may be None.
PAGES: dict[type, tuple[str, Callable[[Any, Any, Any], list[Section]]]] = {
    PCA: ("Principal component analysis", pca_sections),
    PCR: ("Principal component regression", pcr_sections),
    Inference: ("Principal component regression", inference_sections),
    FactorRiskModel: ("Factor risk model", model_sections),
    PortfolioRisk: ("Portfolio risk", portfolio_sections),
    Backtest: ("Backtest of a risk model", backtest_sections),
    RiskReview: ("Factor risk model", risk_review_sections),
    Curve: ("Yield curve components", curve_sections),
    CurveRisk: ("Curve risk", book_sections),
    CurveReview: ("Yield curve components", curve_review_sections),
    Count: ("How many factors are real", count_sections),
    RollingPCA: ("Principal components through time", rolling_sections),
    RollingPCR: ("Regression through time", rolling_regression_sections),
    Forecast: ("Walk-forward forecasts", forecast_sections),
    Forecasts: ("Walk-forward forecasts", forecasts_sections),
}
