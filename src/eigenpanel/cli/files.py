"""The files that a command writes: the page, the exported tables, the scores and the model."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eigenpanel.cli.destinations import destinations, refuse_inputs
from eigenpanel.errors import counted
from eigenpanel.io.atomic import write_text
from eigenpanel.io.export import export_form, export_paths, export_tables
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import pcr_of

if TYPE_CHECKING:
    from eigenpanel.report.subject import Subject

_MOST_NAMED = 4  # input files, under a page's heading


def write_files(result: Any, X: object, y: object) -> list[str]:
    """Write what the options ask for, and say what was written. The scores already are."""
    meta, paths = click.get_current_context().meta, destinations()
    notices = [f"Wrote {paths['--scores']}."] if "--scores" in paths else []
    if paths.keys() & {"-o", "--export"}:
        from eigenpanel.report.subject import Subject  # which imports every model

        subject = Subject(result, X, y, shlex.join(["eigenpanel", *meta["arguments"]]))
        if "--export" in paths:
            notices.append(_export(subject, paths["--export"]))
        if output := paths.get("-o"):
            from eigenpanel.report.page import page_of  # matplotlib is slow to import

            write_text(output, page_of(subject, meta.get("about") or _file_names()))
            notices.append(f"Wrote {output}.")
    if (saved := paths.get("--save")) is not None:
        from eigenpanel.io.saved import save_with_recipe

        save_with_recipe(_model_in(result), meta.get("recipe"), saved)
        notices.append(f"Saved the model as {saved}.")
    return notices


def _export(subject: "Subject", path: Path) -> str:
    from eigenpanel.report.exports import all_tables

    tables = all_tables(subject)
    form = export_form(path, click.get_current_context().meta["export_format"])
    refuse_inputs("--export", export_paths(tables, path, form))
    export_tables(tables, path, form)
    return f"Exported {counted(len(tables), 'table')} to {path}: {', '.join(tables)}."


def _file_names() -> str:
    files = click.get_current_context().params["files"]
    names = ["standard input" if file == "-" else Path(file).absolute().name for file in files]
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more


def _model_in(result: Any) -> object:
    if isinstance(result, Inference):
        return pcr_of(result.model)
    return getattr(result, "_model", None) or getattr(result, "_curve", result)
