"""`eigenpanel count`."""

from typing import Any

import click

from eigenpanel.cli import options


@click.command(epilog=options.example("count prices.csv --scale -o count.html"))
@options.scale
@options.center
@options.half_life
@click.option(
    "--max-components", type=click.IntRange(min=1), metavar="K", help="Cap the rules that search."
)
@click.option("--cv", is_flag=True, help="Add the slower cross-validation on held-out cells.")
@click.option("--permute", is_flag=True, help="Make random data by shuffling each series.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Of random data.")
@options.source()
@options.cleaning
@options.scheduler
@options.output
def count(
    scale: bool | None,
    center: bool,
    half_life: float | None,
    max_components: int | None,
    cv: bool,
    permute: bool,
    seed: int,
    missing: str,
    screen: float | None,
    scheduler: str | None,
    as_json: bool,
    **source: Any,
) -> None:
    """How many factors are real, by each of a dozen rules."""
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.routes import Route

    check_destinations()
    with Route(source, scheduler, prefers_whole=cv or permute) as route:
        from eigenpanel.cli.loading import Loaded
        from eigenpanel.cli.output import present
        from eigenpanel.cli.passes import Passes
        from eigenpanel.models.count import Count, select_components

        def fit(data: Loaded | Passes) -> Count:
            return select_components(
                data.frame if isinstance(data, Loaded) else data,
                center=center,
                half_life=half_life,
                max_components=max_components,
                cv=cv,
                parallel="permutation" if permute else "gaussian",
                seed=seed,
                **data.settings(scale, missing, screen),
            )

        data, result = route.run(fit)
    present(result, data.frame, None, as_json)
