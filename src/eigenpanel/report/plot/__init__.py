"""Figures of results. Each takes an optional `ax` to draw on, and returns it."""

from eigenpanel.report.plot.count import rules, scree
from eigenpanel.report.plot.pca import loadings, scores
from eigenpanel.report.plot.regression import fit

__all__ = ["fit", "loadings", "rules", "scores", "scree"]
