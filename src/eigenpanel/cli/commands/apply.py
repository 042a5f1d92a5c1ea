"""`eigenpanel apply`."""

from typing import Any

import click

from eigenpanel.cli import options


@click.command(epilog=options.example("apply model.zip prices.csv --start 2008"))
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@options.source("as saved")
@options.scores("the result")
@options.as_json
def apply(model: str, scores: str | None, as_json: bool, **source: Any) -> None:
    """Score new files with a saved model, and print CSV.

    The files are read and transformed as those of the fit were. Each row gets its scores,
    prediction or factor returns.
    """
    import json
    import sys
    from pathlib import Path
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    import pandas as pd

    from eigenpanel.cli.applying import Application
    from eigenpanel.cli.as_json import json_value
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.output import notify
    from eigenpanel.io.scores import write_scores

    check_destinations()
    if scores is not None and as_json:
        raise click.UsageError("Give --scores or --json, not both.")
    found = Application(model, source)
    if scores is not None:
        write_scores(scores, found.tables())
        notify([*found.notes, f"Wrote {scores}."])
    elif as_json:
        table = pd.concat(found.tables())
        notify(found.notes)
        name = found.scoring.name.replace(" ", "_")
        values = {"index": table.index, "columns": table.columns, name: table.to_numpy()}
        click.echo(json.dumps(json_value({**values, "notes": found.notes})))
    else:
        with TemporaryDirectory() as folder:  # a large file may be refused after its last row
            write_scores(str(whole := Path(folder, "scores.csv")), found.tables())
            notify(found.notes)
            with whole.open("rb") as file:
                copyfileobj(file, sys.stdout.buffer)
