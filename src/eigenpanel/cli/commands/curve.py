"""`eigenpanel curve`."""

from typing import Any

import click

from eigenpanel.cli import options
from eigenpanel.errors import InputError


@click.command(epilog=options.example("curve yields.csv --start 2007 --fly 2s5s10s -o curve.html"))
@click.option(
    "--units",
    type=click.Choice(["percent", "decimal", "bp"], case_sensitive=False),
    default="percent",
    show_default=True,
    help="Of the yields in the file.",
)
@click.option("--fly", metavar="A,B,C", help="Factor-neutral weights on these tenors, or 2s5s10s.")
@click.option(
    "--dv01",
    type=click.Path(exists=True, dir_okay=False),
    help="A header, then a tenor and its key-rate DV01 on each line.",
)
@click.option(
    "--hedge", metavar="A,B,C", help="Cancel as many components of --dv01 at these tenors."
)
@click.option("--window", type=int, help="Rows behind the z-scores.  [default: all]")
@click.option("-k", "--components", "n_components", type=int, help="How many.  [default: 3]")
@options.half_life
@options.source("none")
@options.output
@options.save
def curve(
    units: str,
    fly: str | None,
    dv01: str | None,
    hedge: str | None,
    window: int | None,
    n_components: int | None,
    half_life: float | None,
    transform: tuple[str, ...],
    as_json: bool,
    **source: Any,
) -> None:
    """Level, slope and curvature of a file of yields."""
    from eigenpanel.cli.as_json import json_value
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.loading import load, names_in
    from eigenpanel.cli.output import present
    from eigenpanel.cli.recipes import remember_recipe
    from eigenpanel.io.holdings import read_holdings
    from eigenpanel.models.curve import curve_pca
    from eigenpanel.models.reviews import CurveReview

    check_destinations()
    if {kind.lower() for kind in transform} - {"none", "auto"}:
        raise InputError("curve takes levels and differences them itself. Leave --transform out.")
    yields = load(transform=["none"], **source).frame
    remember_recipe(dict.fromkeys(yields.columns, "diff"))
    found = curve_pca(yields, units, n_components=n_components, half_life=half_life)
    legs = names_in(fly) if fly and "," in fly else fly
    book, trades, hedged = None if dv01 is None else read_holdings(dv01), None, None
    if hedge is not None:
        if book is None:
            raise InputError("--hedge needs the book to hedge. Give it with --dv01.")
        trades = found.hedge(book, names_in(hedge))
        hedged = found.risk(book, trades).volatility
    review = CurveReview(
        found,
        found.rich_cheap(window),
        None if legs is None else found.hedge_weights(legs),
        None if book is None else found.risk(book),
        trades,
        hedged,
    )
    present(review, yields, None, as_json, **json_value(found))
