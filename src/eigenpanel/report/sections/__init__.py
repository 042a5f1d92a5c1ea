"""The page of each result."""

from collections.abc import Callable
from typing import Any

from eigenpanel.models.backtest import Backtest
from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.count import Count
from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.outliers import Outliers
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.sections import (
    count,
    curve,
    forecast,
    inspection,
    pca,
    regression,
    risk,
    rolling,
)
from eigenpanel.report.sections.parts import Page

# As `Subject.made_by` calls them. That of a PCA gets its `Diagnosis`.
PAGES: dict[type, Callable[[Any, Any, Any], Page]] = {
    PCA: pca.pca_page,
    Bootstrap: pca.bootstrap_page,
    Outliers: pca.outliers_page,
    Count: count.count_page,
    PCR: regression.regression_page,
    Inference: regression.regression_page,
    FactorRiskModel: risk.model_page,
    PortfolioRisk: risk.portfolio_page,
    Backtest: risk.backtest_page,
    RiskReview: risk.review_page,
    Curve: curve.curve_page,
    CurveRisk: curve.book_page,
    CurveReview: curve.review_page,
    RollingPCA: rolling.rolling_page,
    RollingPCR: rolling.rolling_regression_page,
    Forecast: forecast.forecast_page,
    Forecasts: forecast.forecasts_page,
    Inspection: inspection.inspection_page,
}
