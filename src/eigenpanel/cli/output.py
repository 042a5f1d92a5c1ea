"""Results to standard output, notices to standard error."""

import json
from collections.abc import Iterable
from typing import Any

import click
import pandas as pd

from eigenpanel.cli.as_json import json_value
from eigenpanel.cli.files import write_files
from eigenpanel.cli.prose import say
from eigenpanel.cli.terminal import print_tables
from eigenpanel.data.notes import notes_of
from eigenpanel.report.tables import tables_of


def present(
    result: Any, X: pd.DataFrame, y: pd.Series | None, as_json: bool, **extra: object
) -> None:
    """Files are written first, so that a failure there prints no result."""
    notify([*notes_of(X), *write_files(result, X, y)])
    print_result(result, as_json, notes=notes_of(X), **extra)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        say(notice, err=True)


def print_result(result: Any, as_json: bool, **extra: object) -> None:
    if as_json:
        values = {**json_value(result), "findings": result.findings(), **extra}
        click.echo(json.dumps(values, allow_nan=False))
    else:
        print_tables(result.findings(), tables_of(result))
