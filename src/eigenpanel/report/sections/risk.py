"""The pages of a risk model, a portfolio and a backtest."""

from eigenpanel.models.backtest import Backtest
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.reviews import RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.report import plot
from eigenpanel.report.plot.pca import draw_scores
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.risk import (
    asset_table,
    backtest_table,
    factor_table,
    hedge_table,
    portfolio_tables,
)

_MOST_PANELS = 3


def risk_review_sections(review: RiskReview, data: object, target: object) -> list[Section]:
    sections = portfolio_sections(review.portfolio, data, target)
    if review.hedge is not None:
        text = "The weights to add in these assets that leave the least risk."
        sections.append(Section("Hedge", text, table=hedge_table(review.hedge)))
    if review.backtests:
        sections.append(_backtests(*review.backtests))
    return sections + model_sections(review._model, data, target)


def model_sections(model: FactorRiskModel, data: object, target: object) -> list[Section]:
    if not (panels := min(model.n_components_, _MOST_PANELS)):
        return [Section("Assets", "No factor stands clear of the noise.", table=asset_table(model))]
    factors = (
        "A factor is the return of a portfolio with a gross weight of one. Its share is of the "
        "average asset's variance."
    )
    if data is None:
        figure, factors = "", f"{factors} Its returns are left out, because no data were given."
    else:
        returns = model.factor_returns(data).dropna()
        figure = svg(panels, 1.3, lambda ax, i: draw_scores(returns, ax, i))
    return [
        Section("Factors", factors, figure, factor_table(model)),
        Section(
            "Assets",
            "An exposure is an asset's beta to a factor. Specific risk is what the factors leave.",
            svg(panels, 1.5, lambda ax, i: plot.exposures(model, ax, component=i)),
            asset_table(model),
        ),
    ]


def portfolio_sections(portfolio: PortfolioRisk, data: object, target: object) -> list[Section]:
    factors, assets = portfolio_tables(portfolio)
    return [
        Section(
            factors.title,
            "The parts sum to the whole.",
            svg(1, 2.2, lambda ax, _: plot.contributions(portfolio, ax)),
            factors,
        ),
        Section(
            assets.title,
            "An asset with a negative part offsets the rest.",
            svg(1, 2.2, lambda ax, _: plot.contributions(portfolio, ax, by="asset")),
            assets,
        ),
    ]


def backtest_sections(test: Backtest, data: object, target: object) -> list[Section]:
    return [_backtests(test)]


def _backtests(*tests: Backtest) -> Section:
    text = (
        "Each minimum-variance portfolio is held after the rows that it was fitted to. Predicted "
        "risk is the root of w'Cw, which flatters weights that were chosen to make it small. "
        "Expected risk allows for that."
    )
    figure = svg(1, 2.8, lambda ax, _: plot.backtest(tests[0], ax))
    return Section("Backtest", text, figure, backtest_table(tests))
