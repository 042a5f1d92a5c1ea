"""Figures of results. Each takes an optional `ax` to draw on, and returns it."""

from eigenpanel.report.plot.count import rules, scree
from eigenpanel.report.plot.curve import curve_shapes, rich_cheap
from eigenpanel.report.plot.pca import loadings, scores
from eigenpanel.report.plot.regression import coefficient_path, cv_error, fit, residuals, shares

__all__ = [
    "coefficient_path",
    "cv_error",
    "fit",
    "loadings",
    "residuals",
    "rules",
    "scores",
    "scree",
    "shares",
]
from eigenpanel.report.plot.regression import fit
from eigenpanel.report.plot.risk import backtest, contributions, exposures

__all__ = ["fit", "loadings", "rules", "scores", "scree"]
__all__ += ["backtest", "contributions", "curve_shapes", "exposures", "rich_cheap"]
