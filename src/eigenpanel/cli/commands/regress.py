"""`eigenpanel regress`."""

from typing import Any

import click

from eigenpanel.cli import options
from eigenpanel.names import ERRORS, RULES


def _folds(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    if value is None or value.lower() == "loo":
        return value
    if not value.isdecimal() or int(value) < 2:
        raise click.BadParameter(f"{value!r} is not a number of folds from 2 up, or loo.")
    return int(value)


@click.command(
    epilog=options.example("regress prices.csv --target SPY --transform returns --lag 1")
)
@click.option("--target", required=True, metavar="COL", help="The series to explain.")
@click.option(
    "--lag",
    type=click.IntRange(min=0),
    default=0,
    metavar="ROWS",
    help="Use the predictors from this many rows earlier.",
)
@options.components("cv", RULES)
@click.option(
    "--cv", metavar="FOLDS", callback=_folds, help="A number of folds, or loo.  [default: 10]"
)
@click.option(
    "--max-components", type=click.IntRange(min=0), metavar="K", help="The most that cv tries."
)
@click.option(
    "--errors",
    type=click.Choice([*ERRORS, "none"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="The kind of standard error. auto is classical for least squares, else the bootstrap.",
)
@click.option(
    "--scale/--no-scale",
    default=True,
    show_default=True,
    help="Standardise before finding components.",
)
@options.center
@options.source(transform="none")
@options.cleaning
@options.scheduler
@options.scores("the fitted values")
@options.output
@options.save
def regress(
    lag: int,
    n_components: float | str | None,
    cv: int | str | None,
    max_components: int | None,
    errors: str,
    scale: bool,
    center: bool,
    missing: str,
    screen: float | None,
    scheduler: str | None,
    scores: str | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Regress one series on the principal components of the others.

    With -k all this is ordinary least squares. --no-center fits no intercept.
    """
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.routes import Route

    check_destinations()
    from_sums = errors in ("none", "classical") or (errors == "auto" and n_components is None)
    source["by_default"] = "none"
    with Route(source, scheduler, prefers_whole=options.shows_rows() or not from_sums) as route:
        from eigenpanel.cli.output import present
        from eigenpanel.cli.recipes import remember_recipe
        from eigenpanel.cli.regressing import Regressed, regressed
        from eigenpanel.io.scores import write_scores
        from eigenpanel.models.pcr import PCR

        def fit(data: Any) -> Regressed:
            settings = data.settings(scale, missing, screen)
            model = PCR(
                n_components, center=center, cv=cv, max_components=max_components, **settings
            )
            return regressed(model, data, lag, errors)

        data, found = route.run(fit)
        remember_recipe(data.kinds, lag)
        if scores is not None:
            write_scores(scores, found.fitted_values())
    present(found.result, found.X, found.y, as_json)
