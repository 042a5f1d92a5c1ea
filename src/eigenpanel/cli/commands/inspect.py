"""`eigenpanel inspect`."""

from typing import Any

import click

from eigenpanel.cli import options


@click.command(epilog=options.example("inspect yields.csv"))
@options.reading
@options.output
def inspect(as_json: bool, **source: Any) -> None:
    """What is read, skipped and assumed, with nothing fitted."""
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.files import write_files
    from eigenpanel.cli.loading import read
    from eigenpanel.cli.output import notify, print_result
    from eigenpanel.models.inspection import inspect_table

    check_destinations()
    found = inspect_table(frame := read(**source))
    notify(write_files(found, frame, None))
    print_result(found, as_json)
