"""`eigenpanel inspect`."""

from typing import Any

import click

from eigenpanel.cli import options


@click.command(epilog=options.example("inspect yields.csv"))
@options.reading
@options.as_json
def inspect(as_json: bool, **source: Any) -> None:
    """Show what is read, skipped and assumed, without fitting anything."""
    from eigenpanel.cli.loading import read
    from eigenpanel.cli.output import print_result
    from eigenpanel.models.inspection import inspect_table

    print_result(inspect_table(read(**source)), as_json)
