"""Results to standard output, notices to standard error."""

import json
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import click
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from eigenpanel.cli.as_json import json_value
from eigenpanel.data.notes import notes_of
from eigenpanel.errors import InputError, printable
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import pcr_of
from eigenpanel.report.tables import tables_of
from eigenpanel.report.tables.text import TextTable

_NOT_MODELS = ".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".parquet", ".html", ".htm"


def check_output(output: str | None, sources: Sequence[str] = ()) -> None:
    """Refuse, before any work, a report or a model that would replace data."""
    saved = click.get_current_context().meta.get("save")
    for option, name in ("-o", output), ("--save", saved):
        exists = name is not None and Path(name).exists()
        if exists and any(source != "-" and Path(str(name)).samefile(source) for source in sources):
            raise InputError(f"{option} {name} is the input file. Choose another name.")
    if saved is not None and Path(saved).suffix.lower() in _NOT_MODELS:
        raise InputError(
            f"--save writes a zip archive, so {saved} is no name for it. Try model.zip."
        )
    if output is not None and Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"-o writes an HTML page, so its name must end in .html, unlike {output}.")


def present(
    result: Any,
    X: pd.DataFrame,
    y: pd.Series | None,
    as_json: bool,
    output: str | None,
    **extra: object,
) -> None:
    """The page is written first, so that a failure there prints no result."""
    notices = list(notes_of(X))
    if output is not None:
        from eigenpanel.report.page import write_report  # matplotlib is slow to import

        write_report(result, output, X, y)
        notices.append(f"Wrote {output}.")
    if (saved := (meta := click.get_current_context().meta).get("save")) is not None:
        from eigenpanel.io.saved import save_with_recipe

        save_with_recipe(_model_in(result), meta.get("recipe"), saved)
        notices.append(f"Saved the model as {saved}.")
    for notice in notices:
        click.echo(printable(notice), err=True)
    print_result(result, as_json, notes=notes_of(X), **extra)


def _model_in(result: Any) -> object:
    if isinstance(result, Inference):
        return pcr_of(result.model)
    return getattr(result, "_model", None) or getattr(result, "_curve", result)


def print_result(result: Any, as_json: bool, **extra: object) -> None:
    if as_json:
        values = {**json_value(result), "findings": result.findings(), **extra}
        click.echo(json.dumps(values, allow_nan=False))
    else:
        print_tables(result.findings(), tables_of(result))


def print_tables(sentences: list[str], tables: list[TextTable]) -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a label may lie outside the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(markup=False, emoji=False, highlight=False)  # labels are text, not markup
    for sentence in sentences:
        console.print(printable(sentence), soft_wrap=True)
    for text in tables:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column(text.header[0], overflow="fold")
        for name in text.header[1:]:
            table.add_column(name, justify="right", overflow="fold")
        for row in text.rows:
            table.add_row(*row)
        console.print(f"\n{text.title}", style="bold")
        console.print(table)
        if text.footnote:
            console.print(f"{text.footnote} --json has everything.", style="dim", soft_wrap=True)
