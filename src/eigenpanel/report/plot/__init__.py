"""Figures of results. Each takes an optional `ax` to draw on, and returns it."""

from eigenpanel.report.plot.count import rules, scree
from eigenpanel.report.plot.curve import curve_shapes, rich_cheap
from eigenpanel.report.plot.distances import outliers
from eigenpanel.report.plot.forecast import forecasts, gain
from eigenpanel.report.plot.inspection import coverage
from eigenpanel.report.plot.pca import drivers, explained, loadings, scores
from eigenpanel.report.plot.plane import biplot
from eigenpanel.report.plot.regression import (
    coefficient_path,
    cv_error,
    fit,
    residuals,
    shares,
    slopes,
)
from eigenpanel.report.plot.risk import backtest, contributions, exposures
from eigenpanel.report.plot.rolling import (
    absorption,
    coefficient,
    loadings_map,
    r_squared,
    rolling_shares,
)

__all__ = [
    "absorption",
    "backtest",
    "biplot",
    "coefficient",
    "coefficient_path",
    "contributions",
    "coverage",
    "curve_shapes",
    "cv_error",
    "drivers",
    "explained",
    "exposures",
    "fit",
    "forecasts",
    "gain",
    "loadings",
    "loadings_map",
    "outliers",
    "r_squared",
    "residuals",
    "rich_cheap",
    "rolling_shares",
    "rules",
    "scores",
    "scree",
    "shares",
    "slopes",
]
