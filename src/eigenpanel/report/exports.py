"""Every table of a result, uncut and unformatted, by the name of its file or sheet."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from eigenpanel.models.count import Count
from eigenpanel.models.diagnosis import Diagnosis
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR, pcr_of, regression_of
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.report.steps import findings_and_steps

Tables = dict[str, pd.DataFrame | pd.Series | None]


def export_tables_of(
    result: Any, data: object, target: object, command: str
) -> dict[str, pd.DataFrame]:
    """The last is `notes`, so that the numbers never travel without what was done to them."""
    make = next(make for kind, make in _EXPORTS.items() if isinstance(result, kind))
    findings, steps = findings_and_steps(result, data)
    kinds = ["finding"] * len(findings) + ["data"] * len(steps) + ["command"]
    notes = pd.DataFrame({"text": [*findings, *steps, command]}, pd.Index(kinds, name="kind"))
    tables = {name: t for name, t in make(result, data, target).items() if t is not None}
    return {name: pd.DataFrame(t) for name, t in tables.items() if not t.empty} | {"notes": notes}


def _by(name: str, table: Any) -> Any:
    return None if table is None else table.rename_axis(name)


def _components(pca: PCA, data: object) -> Tables:
    moments = {"mean": pca.mean_, "scale": pca.scale_}
    series = pca.series_shares().to_frame("explained").assign(**moments)
    return {
        "variance": pca.variance_table().join(pca.noise_band()),
        "loadings": _by("series", pca.loadings()),
        "correlations": _by("series", pca.loadings("correlation")),
        "series": _by("series", series),
        "scores": None if data is None else pca.scores(data),
    }


def _pca(pca: PCA, data: object, target: object) -> Tables:
    found = Diagnosis(pca, data)
    intervals, outliers, count = found.intervals, found.outliers, found.count
    return _components(pca, data) | {
        "variance_intervals": None if intervals is None else intervals.variance_table(),
        "loading_intervals": None if intervals is None else intervals.loadings(),
        "outliers": None if outliers is None else outliers.table(),
        "rules": None if count is None else count.rule_table(),
    }


def _pcr(pcr: PCR, data: object, target: object) -> Tables:
    state = regression_of(pcr)
    tables = {"coefficients": _by("term", pcr.coefficients()), "components": pcr.component_table()}
    if state.validation is not None:
        errors = pd.DataFrame(state.validation.errors, columns=state.target_labels)
        tables["held_out_mse"] = _by("components", errors)
    if data is not None and target is not None:
        (actual, fitted), residuals = pcr.outcomes(data, target), pcr.residuals(data, target)
        tables["fit"] = residuals.to_frame("residual").assign(actual=actual, fitted=fitted)
    return tables | {"expansion": pcr.expansion()} | _components(pcr.pca_, data)


def _inference(inference: Inference, data: object, target: object) -> Tables:
    return _pcr(pcr_of(inference.model), data, target) | {
        "coefficients": _by("term", inference.table()),
        "component_tests": inference.component_table(),
    }


def _count(count: Count, data: object, target: object) -> Tables:
    return {"rules": count.rule_table(), "variance": count.variance_table()}


def _inspection(found: Inspection, data: object, target: object) -> Tables:
    return {"series": _by("series", found.series_table())}


def _risk(review: RiskReview, data: object, target: object) -> Tables:
    model = review._model
    by_asset = {
        "assets": model.asset_table(),
        "exposures": model.exposures(),
        "eigenportfolios": model.eigenportfolios(),
        "min_variance_weights": model.min_variance_weights(),
        "risk_by_asset": review.portfolio.by_asset(),
        "hedge": review.hedge,
    }
    tables = {
        "factors": model.factor_table(),
        "risk_by_factor": review.portfolio.by_factor(),
        **{name: _by("asset", table) for name, table in by_asset.items()},
        "factor_returns": None if data is None else model.factor_returns(data),
    }
    if tests := review.backtests:
        tables["backtest"] = _by("model", pd.concat([test.table() for test in tests]))
        tables["backtest_periods"] = tests[0].periods()
        tables["backtest_weights"] = tests[0].portfolios()
    return tables


def _curve(review: CurveReview, data: object, target: object) -> Tables:
    curve = review._curve
    by_tenor = {
        "loadings": curve.loadings(),
        "shocks": pd.concat([curve.shock(name) for name in curve.names], axis=1),
        "rich_cheap": review.rich_cheap,
        "hedge_weights": review.hedge_weights,
    }
    return {
        "variance": curve.variance_table(),
        **{name: _by("tenor", table) for name, table in by_tenor.items()},
        "book_risk": None if review.risk is None else review.risk.by_factor(),
        "scores": curve.scores(),
        "residuals": curve.residuals(),
    }


_EXPORTS: dict[type, Callable[[Any, Any, Any], Tables]] = {
    PCA: _pca,
    PCR: _pcr,
    Inference: _inference,
    Count: _count,
    Inspection: _inspection,
    RiskReview: _risk,
    CurveReview: _curve,
}
