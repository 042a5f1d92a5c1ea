"""`eigenpanel rolling`."""

from typing import Any

import click

from eigenpanel.cli import options, window_options


@click.command(epilog=options.example("rolling prices.csv --window 120 -k 2 -o rolling.html"))
@click.option(
    "--window",
    type=window_options.Count(("all",)),
    metavar="ROWS",
    help="Rows in each window, or all to expand.  [default: 252, or all with a half-life]",
)
@click.option(
    "-k",
    "--components",
    "n_components",
    type=window_options.Count(("all",)),
    help="A count, or all.  [default: 3, or all with --target]",
)
@click.option("--target", metavar="COL", help="Regress this series on the others' components.")
@options.half_life
@click.option("--min-periods", type=int, metavar="ROWS", help="Rows in the first window.")
@click.option("--step", default=1, metavar="ROWS", help="From one window to the next.")
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Use correlations, not covariances.  "
    "[default: with --target, or after a file's transformation codes]",
)
@click.option("--no-loadings", is_flag=True, help="Keep only the last window's loadings.")
@options.source()
@window_options.cleaning
@options.output
def rolling(
    window: int | str | None,
    n_components: int | str | None,
    half_life: float | None,
    min_periods: int | None,
    step: int,
    scale: bool | None,
    no_loadings: bool,
    coverage: float,
    missing: str,
    screen: float | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Principal components, or a regression on them, through time.

    Each window is scaled, screened and filled from its own rows alone.
    """
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.loading import load
    from eigenpanel.cli.output import present
    from eigenpanel.models.rolling import rolling_pca
    from eigenpanel.models.rolling_regression import rolling_pcr

    check_destinations()
    data = load(**source)
    settings = data.settings(True if data.target and scale is None else scale, missing, screen)
    settings |= {"half_life": half_life, "min_periods": min_periods, "coverage": coverage}
    settings |= {"window": None if window == "all" else window or "auto", "step": step}
    k = n_components if isinstance(n_components, int) else None
    if data.target is None:
        k = min(3, data.frame.shape[1]) if n_components is None else k
        result = rolling_pca(data.frame, k, keep_loadings=not no_loadings, **settings)
        present(result, data.frame, None, as_json)
    else:
        X, y = data.predictors_and_target()
        present(rolling_pcr(X, y, k, **settings), X, y, as_json)
