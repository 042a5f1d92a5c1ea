"""Every table of a result, uncut and unformatted, by the name of its file or sheet."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from eigenpanel.errors import label
from eigenpanel.io.export import export_form, export_tables
from eigenpanel.models.backtest import Backtest
from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.count import Count
from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.diagnosis import Diagnosis
from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.outliers import Outliers
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR, pcr_of, regression_of
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.rolling_regression import RollingPCR
from eigenpanel.report.subject import Subject

Tables = dict[str, pd.DataFrame | pd.Series | None]


def write_tables(
    result: Any,
    path: str | os.PathLike[str],
    data: object = None,
    target: object = None,
    *,
    format: str | None = None,
) -> None:
    """Write every table of a result to a folder, or to one workbook if `path` ends in .xlsx.

    The `format` of a folder's files is "csv" or "parquet". `data` and `target` are as for
    `write_report`. No file is replaced until all have been written.
    """
    form = export_form(Path(path), format)
    export_tables(all_tables(Subject(result, data, target)), Path(path), form)


def all_tables(subject: Subject) -> dict[str, pd.DataFrame]:
    """The last is `notes`, so that the numbers never travel without what was done to them."""
    tables = {name: t for name, t in subject.made_by(_EXPORTS).items() if t is not None}
    command = list(filter(None, [subject.invocation]))
    sentences = {"finding": subject.findings, "data": subject.steps, "command": command}
    rows = [(kind, text) for kind, texts in sentences.items() for text in texts]
    notes = pd.DataFrame(rows, columns=["kind", "text"]).set_index("kind")
    return {name: pd.DataFrame(t) for name, t in tables.items() if not t.empty} | {"notes": notes}


def _by(name: str, table: Any) -> Any:
    """Labels in several levels keep their own names."""
    return table if table is None or table.index.nlevels > 1 else table.rename_axis(name)


def _components(pca: PCA, scores: pd.DataFrame | None) -> Tables:
    moments = {"mean": pca.mean_, "scale": pca.scale_}
    series = pca.series_shares().to_frame("explained").assign(**moments)
    return {
        "variance": pca.variance_table().join(pca.noise_band()),
        "loadings": _by("series", pca.loadings()),
        "correlations": _by("series", pca.loadings("correlation")),
        "series": _by("series", series),
        "scores": scores,
    }


def _pca(found: Diagnosis, data: object, target: object) -> Tables:
    tables = _components(found.pca, found.scores)
    if found.intervals is not None:
        tables |= _bootstrap(found.intervals, data, target)
    if found.outliers is not None:
        tables |= _outliers(found.outliers, data, target)
    return tables | {"rules": None if found.count is None else found.count.rule_table()}


def _bootstrap(found: Bootstrap, data: object, target: object) -> Tables:
    return {"variance_intervals": found.variance_table(), "loading_intervals": found.loadings()}


def _outliers(found: Outliers, data: object, target: object) -> Tables:
    return {
        "distances": pd.DataFrame({"t2": found.t2, "q": found.q}, found.index),
        "outliers": found.worst(len(found.index)).drop(columns="flagged"),
    }


def _pcr(pcr: PCR, data: object, target: object) -> Tables:
    state = regression_of(pcr)
    tables = {"coefficients": _by("term", pcr.coefficients()), "components": pcr.component_table()}
    if state.validation is not None:
        errors = pd.DataFrame(state.validation.errors, columns=state.target_labels)
        tables["held_out_mse"] = _by("components", errors)
    if data is not None and target is not None:
        residuals, (actual, fitted) = pcr.residuals(data, target), pcr.outcomes(data, target)
        parts = {"actual": actual, "fitted": fitted, "residual": residuals.to_numpy()}
        fits = {
            name: pd.DataFrame(x, residuals.index, state.target_labels) for name, x in parts.items()
        }
        fit = pd.concat(fits, axis=1)
        tables["fit"] = fit.droplevel(1, axis=1) if state.one_target else fit
    scores = None if data is None else pcr.pca_.scores(data)
    return tables | {"expansion": pcr.expansion()} | _components(pcr.pca_, scores)


def _inference(inference: Inference, data: object, target: object) -> Tables:
    return _pcr(pcr_of(inference.model), data, target) | {
        "coefficients": _by("term", inference.table()),
        "component_tests": inference.component_table(),
    }


def _count(count: Count, data: object, target: object) -> Tables:
    return {"rules": count.rule_table(), "variance": count.variance_table()}


def _inspection(found: Inspection, data: object, target: object) -> Tables:
    return {"series": _by("series", found.series_table())}


def _risk_model(model: FactorRiskModel, data: object, target: object) -> Tables:
    by_asset = {
        "assets": model.asset_table(),
        "exposures": model.exposures(),
        "eigenportfolios": model.eigenportfolios(),
        "min_variance_weights": model.min_variance_weights(),
    }
    return {
        "factors": model.factor_table(),
        **{name: _by("asset", table) for name, table in by_asset.items()},
        "factor_returns": None if data is None else model.factor_returns(data),
    }


def _portfolio(risk: PortfolioRisk, data: object, target: object) -> Tables:
    return {"risk_by_factor": risk.by_factor(), "risk_by_asset": _by("asset", risk.by_asset())}


def _backtest(test: Backtest, data: object, target: object) -> Tables:
    return {
        "backtest": _by("model", test.table()),
        "backtest_periods": test.periods(),
        "backtest_weights": test.portfolios(),
        "backtest_returns": pd.Series(test.returns, test.index, name="return"),
    }


def _risk_review(review: RiskReview, data: object, target: object) -> Tables:
    tables = _portfolio(review.portfolio, data, target) | {"hedge": _by("asset", review.hedge)}
    if tests := review.backtests:
        tables |= _backtest(tests[0], data, target)
        tables["backtest"] = _by("model", pd.concat([test.table() for test in tests]))
    return tables | _risk_model(review._model, data, target)


def _curve(curve: Curve, data: object, target: object) -> Tables:
    return {
        "variance": curve.variance_table(),
        "loadings": _by("tenor", curve.loadings()),
        "shocks": _by("tenor", pd.concat([curve.shock(name) for name in curve.names], axis=1)),
        "rich_cheap": _by("tenor", curve.rich_cheap()),
        "scores": curve.scores(),
        "residuals": curve.residuals(),
    }


def _book(risk: CurveRisk, data: object, target: object) -> Tables:
    return {"book_risk": risk.by_factor()}


def _curve_review(review: CurveReview, data: object, target: object) -> Tables:
    tables = _curve(review._curve, data, target)
    for name in "rich_cheap", "hedge_weights", "hedge":
        tables[name] = _by("tenor", getattr(review, name))
    return tables if review.risk is None else tables | _book(review.risk, data, target)


def _rolling(roll: RollingPCA, data: object, target: object) -> Tables:
    history = None
    if roll.components is not None:
        windows = roll.index.to_flat_index()
        index = pd.MultiIndex.from_product([windows, roll.component_labels])
        history = pd.DataFrame(roll.components.reshape(len(index), -1), index, roll.columns)
    return {
        "components": roll.component_table(),
        "shares": roll.variance_table(),
        "variance": pd.DataFrame(roll.explained_variance, roll.index, roll.component_labels),
        "last_loadings": _by("series", roll.loadings()),
        "loadings": history,
        "scores": roll.score_table(),
        "residuals": roll.residual_table(),
    }


def _rolling_regression(fit: RollingPCR, data: object, target: object) -> Tables:
    return {
        "terms": _by("term", fit.coefficient_table()),
        "coefficients": fit.coefficients(),
        "fit": pd.Series(fit.r2, fit.index, name="r2"),
    }


def _forecasts(result: Forecast | Forecasts, data: object, target: object) -> Tables:
    each = result.forecasts if isinstance(result, Forecasts) else (result,)
    history = [
        one.table().assign(
            n_components=one.n_components, target=label(one.name), horizon=one.horizon
        )
        for one in each
    ]
    errors = {name: [getattr(one, name) for one in each] for name in ("rmse", "benchmark_rmse")}
    return {"accuracy": result.accuracy_table().assign(**errors), "forecasts": pd.concat(history)}


# As `Subject.made_by` calls them. That of a PCA gets its `Diagnosis`.
_EXPORTS: dict[type, Callable[[Any, Any, Any], Tables]] = {
    PCA: _pca,
    Bootstrap: _bootstrap,
    Outliers: _outliers,
    Count: _count,
    PCR: _pcr,
    Inference: _inference,
    FactorRiskModel: _risk_model,
    PortfolioRisk: _portfolio,
    Backtest: _backtest,
    RiskReview: _risk_review,
    Curve: _curve,
    CurveRisk: _book,
    CurveReview: _curve_review,
    RollingPCA: _rolling,
    RollingPCR: _rolling_regression,
    Forecast: _forecasts,
    Forecasts: _forecasts,
    Inspection: _inspection,
}
