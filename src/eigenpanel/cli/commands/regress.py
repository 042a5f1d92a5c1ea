"""`eigenpanel regress`."""

from typing import Any

import click

from eigenpanel.cli import options
from eigenpanel.names import RULES


@click.command(epilog=options.example("regress prices.csv --target SPY --transform returns -k 3"))
@click.option("--target", required=True, metavar="COL", help="The series to explain.")
@options.components("all", RULES)
@click.option(
    "--scale/--no-scale",
    default=True,
    show_default=True,
    help="Standardise before finding components.",
)
@options.center
@options.source(transform="none")
@options.cleaning
@options.output
def regress(
    n_components: float | str | None,
    scale: bool,
    center: bool,
    missing: str,
    screen: float | None,
    as_json: bool,
    output: str | None,
    **source: Any,
) -> None:
    """Regress one series on the principal components of the others.

    With all components this is ordinary least squares. --no-center fits no intercept.
    """
    from eigenpanel.cli.loading import load
    from eigenpanel.cli.output import check_output, present
    from eigenpanel.models.pcr import PCR

    check_output(output, source["files"])
    data = load(by_default="none", **source)
    X, y = data.predictors_and_target()
    model = PCR(n_components, center=center, **data.settings(scale, missing, screen))
    present(model.fit(X, y), X, y, as_json, output)
