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
    as_json: bool,
    output: str | None,
    **source: Any,
) -> None:
    """Principal components of the series in one or more files."""
    from eigenpanel.cli.loading import load
    from eigenpanel.cli.output import check_output, present
    from eigenpanel.models.pca import PCA

    check_output(output, source["files"])
    data = load(**source)
    settings = data.settings(scale, missing, screen)
    model = PCA(n_components, center=center, rotation=rotation, half_life=half_life, **settings)
    present(model.fit(data.frame), data.frame, None, as_json, output)
