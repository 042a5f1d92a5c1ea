"""`eigenpanel risk`."""

from typing import Any

import click

from eigenpanel.cli import options
from eigenpanel.names import RULES

_FILE = click.Path(exists=True, dir_okay=False)


@click.command(epilog=options.example("risk prices.csv --weights weights.csv -o risk.html"))
@click.option(
    "--weights",
    type=_FILE,
    help="A header, then an asset and its weight on each line.  [default: minimum variance]",
)
@click.option("--benchmark", type=_FILE, help="Weights too. Gives the tracking error from them.")
@click.option("--hedge", metavar="A,B,...", help="Find the best hedge with these assets.")
@click.option("--backtest", is_flag=True, help="Test the model out of sample, beside Ledoit-Wolf.")
@click.option("--window", default=252, show_default=True, help="Rows in each fit of the backtest.")
@click.option("--step", default=21, show_default=True, help="Rows between those fits.")
@options.components("auto", RULES)
@options.half_life
@click.option(
    "--shrinkage",
    type=click.FloatRange(0, 1),
    help="Of the correlations between specific returns.  [default: estimated]",
)
@click.option("--periods-per-year", type=float, help="[default: from the dates]")
@options.source()
@options.output
@options.save
def risk(
    weights: str | None,
    benchmark: str | None,
    hedge: str | None,
    backtest: bool,
    window: int,
    step: int,
    n_components: Any,
    half_life: float | None,
    shrinkage: float | None,
    periods_per_year: float | None,
    as_json: bool,
    **source: Any,
) -> None:
    """A factor risk model, and the risk of a portfolio."""
    from sklearn.covariance import LedoitWolf

    from eigenpanel.cli.as_json import json_value
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.loading import load, names_in
    from eigenpanel.cli.output import present
    from eigenpanel.cli.recipes import remember_recipe
    from eigenpanel.io.holdings import read_holdings, spelled_as
    from eigenpanel.models.backtest import backtest_risk
    from eigenpanel.models.reviews import RiskReview
    from eigenpanel.models.risk import FactorRiskModel

    check_destinations()
    given = [None if path is None else read_holdings(path) for path in (weights, benchmark)]
    returns = (data := load(**source)).frame
    held, index = (None if each is None else spelled_as(each, returns.columns) for each in given)
    remember_recipe(data.kinds)
    model = FactorRiskModel(
        n_components,
        half_life=half_life,
        shrinkage="auto" if shrinkage is None else shrinkage,
        periods_per_year="auto" if periods_per_year is None else periods_per_year,
    ).fit(returns)
    least = model.min_variance_weights()
    portfolio = model.attribution(least if held is None else held, index)
    trades = hedged = None
    if hedge is not None:
        trades = model.hedge(portfolio.weights, names_in(hedge))
        hedged = model.risk(portfolio.weights, -trades)
    tests = tuple(
        backtest_risk(
            returns, each, window=window, step=step, periods_per_year=model.periods_per_year
        )
        for each in [model, LedoitWolf(store_precision=False)] * backtest
    )
    origin = "those of minimum variance" if weights is None else f"from {weights}"
    review = RiskReview(model, origin, portfolio, trades, hedged, tests)
    present(
        review,
        returns,
        None,
        as_json,
        **json_value(model),
        min_variance_weights=json_value(least),
    )
