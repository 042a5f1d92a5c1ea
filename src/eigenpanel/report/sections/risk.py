"""The pages of a risk model, a portfolio and a backtest."""

from collections.abc import Callable
from functools import partial

from eigenpanel.models.backtest import Backtest
from eigenpanel.models.diagnosis import LEADING
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.report import plot
from eigenpanel.report.sections.parts import Chart, Page, Section, all_extremes, extremes
from eigenpanel.report.sections.pca import scores_chart
from eigenpanel.report.tables.risk import (
    asset_table,
    backtest_table,
    factor_table,
    hedge_table,
    portfolio_tables,
)
from eigenpanel.report.tables.text import percent

_TITLE = "Factor risk model"
_AS_GIVEN = "{:,.4g}".format


def review_page(review: RiskReview, data: object, target: object) -> Page:
    model, show = review._model, _in_percent(review._model)
    key_figures, sections = _portfolio_figures(review.portfolio, show), [_split(review.portfolio)]
    if review.hedge is not None and review.hedged_risk is not None:
        key_figures["Per year, once hedged"] = show(
            review.hedged_risk * model.periods_per_year_**0.5
        )
        text = "The weights to add in these assets that leave the least risk."
        sections.append(Section("Hedge", text, tables=[hedge_table(review.hedge)]))
    if review.backtests:
        sections.append(_backtests(*review.backtests))
    return Page(_TITLE, key_figures | _size(model), sections + _model_sections(model, data))


def model_page(model: FactorRiskModel, data: object, target: object) -> Page:
    least = model.min_variance_risk_ * model.periods_per_year_**0.5
    key_figures = _size(model) | {
        "Their share of the average variance": percent(model.factor_table()["share"].sum()),
        "Least volatility a year": _in_percent(model)(least),
    }
    return Page(_TITLE, key_figures, _model_sections(model, data))


def portfolio_page(portfolio: PortfolioRisk, data: object, target: object) -> Page:
    return Page("Portfolio risk", _portfolio_figures(portfolio, _AS_GIVEN), [_split(portfolio)])


def backtest_page(test: Backtest, data: object, target: object) -> Page:
    key_figures = {
        "Realised volatility a year": _AS_GIVEN(test.realised_volatility),
        "Realised over predicted": f"{test.realised_over_predicted:.2f}",
        "Portfolios": f"{len(test.starts):,}",
    }
    return Page("Backtest of a risk model", key_figures, [_backtests(test)])


def _in_percent(model: FactorRiskModel) -> Callable[[float], str]:
    return percent if model.units_ == "decimal" else "{:,.1f}%".format


def _size(model: FactorRiskModel) -> dict[str, str]:
    return {f"Factors for {model.n_features_in_:,} assets": f"{model.n_components_:,}"}


def _portfolio_figures(portfolio: PortfolioRisk, show: Callable[[float], str]) -> dict[str, str]:
    what = "Tracking error" if portfolio.has_benchmark else "Volatility"
    return {
        f"{what} a year": show(portfolio.annual_volatility),
        "Its share from factors": percent(portfolio.by_factor()["share"].iloc[:-1].sum()),
    }


def _model_sections(model: FactorRiskModel, data: object) -> list[Section]:
    assets = [asset_table(model)]
    if not model.n_components_:
        return [Section("Assets", "No factor stands clear of the noise.", tables=assets)]
    text = (
        "A factor is the return of a portfolio with a gross weight of one. Its share is of the "
        "average asset's variance."
    )
    if data is None:
        text, charts = f"{text} Its returns are left out, because no data were given.", []
    else:
        charts = [scores_chart(model.factor_returns(data).dropna())]
    exposures = [
        Chart(extremes(betas), [partial(plot.exposures, model, component=i)], 2.4)
        for i, (_, betas) in enumerate(model.exposures().iloc[:, :LEADING].items(), start=1)
    ]
    betas = "An exposure is an asset's beta to a factor. Specific risk is what the factors leave."
    return [
        Section("Factors", text, charts, [factor_table(model)]),
        Section("Assets", betas, exposures, assets),
    ]


def _split(portfolio: PortfolioRisk) -> Section:
    text = "By factor or by asset, the parts sum to the whole. A negative part offsets the rest."
    factors, assets = portfolio.by_factor(), portfolio.by_asset()
    charts = [
        Chart(
            extremes(table["share"].rename(f"The share by {by}"), percent),
            [partial(plot.contributions, portfolio, by=by)],  # type: ignore[arg-type]
            2.4,
        )
        for by, table in (("factor", factors), ("asset", assets))
    ]
    return Section("Where the risk comes from", text, charts, portfolio_tables(portfolio))


def _backtests(*tests: Backtest) -> Section:
    text = (
        "Each minimum-variance portfolio is held after the rows that it was fitted to. Predicted "
        "risk is the root of w'Cw, which flatters weights that were chosen to make it small. "
        "Expected risk allows for that."
    )
    alt = all_extremes(tests[0].periods().dropna(axis=1).rename(columns=str.capitalize))
    chart = Chart(alt, [partial(plot.backtest, tests[0])], 2.5)
    return Section("Backtest", text, [chart], [backtest_table(tests)])
