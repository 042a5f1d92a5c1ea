"""`eigenpanel forecast`."""

from typing import Any

import click

from eigenpanel.cli import options, window_options
from eigenpanel.names import FORECAST_COUNTS, TARGETS


@click.command(epilog=options.example("forecast prices.csv --target SPY --horizon 5 --lags 1"))
@click.option(
    "--target",
    "targets",
    required=True,
    multiple=True,
    metavar="COL",
    help="The series to forecast. May be repeated.",
)
@click.option(
    "--horizon",
    "horizons",
    default=[1],
    multiple=True,
    metavar="ROWS",
    help="How far ahead. May be repeated.  [default: 1]",
)
@click.option(
    "--outcome",
    type=click.Choice(TARGETS, case_sensitive=False),
    help="The value at the horizon, or the sum of those up to it.  "
    "[default: sum if the target was turned into changes]",
)
@click.option(
    "-k",
    "--components",
    "n_components",
    type=window_options.Count(FORECAST_COUNTS),
    default="average",
    show_default=True,
    help="A count; average; or bic, aic or a rule such as auto, to choose at each origin.",
)
@click.option("--max-components", default=8, show_default=True, metavar="K", help="Of those tried.")
@click.option("--lags", default=0, metavar="N", help="Add the target's last N values.")
@click.option("--window", type=int, metavar="ROWS", help="Fit only so many rows.  [default: all]")
@click.option("--first-origin", metavar="DATE", help="The row to make the first forecast from.")
@click.option("--scale/--no-scale", default=True, show_default=True, help="Standardise the series.")
@options.source()
@window_options.cleaning
@options.output
def forecast(
    targets: tuple[str, ...],
    horizons: tuple[int, ...],
    outcome: str | None,
    n_components: int | str,
    max_components: int,
    lags: int,
    window: int | None,
    first_origin: str | None,
    scale: bool,
    coverage: float,
    missing: str,
    screen: float | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Forecast series from the factors of all, refitting at every row.

    Each forecast sees only the rows up to its origin, and is judged against the same regression
    without factors. Outcomes are never screened.
    """
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.forecasting import load_targets, origin_of
    from eigenpanel.cli.output import present
    from eigenpanel.models.walk_forward import walk_forward

    check_destinations()
    data, kinds = load_targets(targets, outcome, max(horizons), **source)
    X, names = data.frame, list(kinds)
    result = walk_forward(
        X,
        X[names if len(names) > 1 else names[0]],
        horizon=horizons if len(horizons) > 1 else horizons[0],
        target=kinds,
        n_components=n_components,
        window=window,
        start=origin_of(first_origin, X.index),
        lags=lags,
        max_components=max_components,
        coverage=coverage,
        **data.settings(scale, missing, screen),
    )
    present(result, X, None, as_json)
