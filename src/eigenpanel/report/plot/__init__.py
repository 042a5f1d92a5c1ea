"""Figures of results. Each takes an optional `ax` to draw on, and returns it."""

from eigenpanel.report.plot.count import rules, scree
from eigenpanel.report.plot.curve import curve_shapes, rich_cheap
from eigenpanel.report.plot.forecast import forecasts, gain
from eigenpanel.report.plot.pca import loadings, scores
from eigenpanel.report.plot.regression import coefficient_path, cv_error, fit, residuals, shares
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
    "coefficient",
    "coefficient_path",
    "contributions",
    "curve_shapes",
    "cv_error",
    "exposures",
    "fit",
    "forecasts",
    "gain",
    "loadings",
    "loadings_map",
    "r_squared",
    "residuals",
    "rich_cheap",
    "rolling_shares",
    "rules",
    "scores",
    "scree",
    "shares",
]
