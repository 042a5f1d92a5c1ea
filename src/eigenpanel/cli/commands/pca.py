"""`eigenpanel pca`."""

from typing import Any

import click

from eigenpanel.cli import options
from eigenpanel.names import ROTATIONS, RULES


@click.command(epilog=options.example("pca yields.csv --start 2007 -o curve.html"))
@options.components("auto", RULES)
@options.scale
@options.center
@click.option(
    "--rotation",
    type=click.Choice(ROTATIONS, case_sensitive=False),
    help="Turn the components so that each series loads on few.",
)
@options.half_life
@options.source()
@options.cleaning
@options.scheduler
@options.scores("each row's scores")
@options.output
@options.save
def pca(
    n_components: float | str | None,
    scale: bool | None,
    center: bool,
    rotation: str | None,
    half_life: float | None,
    missing: str,
    screen: float | None,
    scheduler: str | None,
    scores: str | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Principal components of the series in one or more files."""
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.routes import Route

    check_destinations()
    with Route(source, scheduler, prefers_whole=options.shows_rows()) as route:
        from eigenpanel.cli.loading import Loaded, usable_rows
        from eigenpanel.cli.output import present
        from eigenpanel.cli.passes import Passes
        from eigenpanel.cli.recipes import remember_recipe
        from eigenpanel.io.scores import write_scores
        from eigenpanel.models.pca import PCA

        def fit(data: Loaded | Passes) -> PCA:
            settings = data.settings(scale, missing, screen)
            model = PCA(
                n_components, center=center, rotation=rotation, half_life=half_life, **settings
            )
            return model.fit(data.frame) if isinstance(data, Loaded) else model.fit_chunks(data)

        data, model = route.run(fit)
        remember_recipe(data.kinds)
        if scores is not None:
            frames = [data.frame] if isinstance(data, Loaded) else data.chunks("Scoring")
            write_scores(scores, (model.scores(X) for X in usable_rows(frames, missing)))
    present(model, data.frame, None, as_json)
