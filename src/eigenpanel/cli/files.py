"""The files that a command writes: the page, the exported tables and the saved model."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from eigenpanel.errors import InputError, counted
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import pcr_of

_NOT_ARCHIVES = ".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".parquet", ".html", ".htm"


def check_output(output: str | None, sources: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that would replace data or cannot be written."""
    meta = click.get_current_context().meta
    saved, export = meta.get("save"), meta.get("export")
    given = {"-o": output, "--save": saved, "--export": export}
    paths = {option: Path(name) for option, name in given.items() if name is not None}
    for option, path in paths.items():
        _refuse_inputs(option, [path], sources)
        if not path.absolute().parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if saved is not None and Path(saved).suffix.lower() in _NOT_ARCHIVES:
        raise InputError(
            f"--save writes a zip archive, so {saved} is no name for it. Try model.zip."
        )
    if output is not None and Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"-o writes an HTML page, so its name must end in .html, unlike {output}.")
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError(f"{' and '.join(paths)} need different names.")
    if export is not None:
        _export_format(Path(export))
    elif meta.get("export_format"):
        raise InputError("--export-format needs --export, which names the folder.")


def write_files(result: Any, X: object, y: object, output: str | None) -> list[str]:
    """Write what the options ask for, and say what was written."""
    meta, notices = click.get_current_context().meta, []
    command = shlex.join(["eigenpanel", *meta["arguments"]])
    if meta.get("export") is not None:
        notices.append(_export(result, X, y, Path(meta["export"]), command))
    if output is not None:
        from eigenpanel.report.page import write_report  # matplotlib is slow to import

        write_report(result, output, X, y, command=command)
        notices.append(f"Wrote {output}.")
    if (saved := meta.get("save")) is not None:
        from eigenpanel.io.saved import save_with_recipe

        save_with_recipe(_model_in(result), meta.get("recipe"), saved)
        notices.append(f"Saved the model as {saved}.")
    return notices


def _export(result: Any, X: object, y: object, path: Path, command: str) -> str:
    from eigenpanel.io.export import export_paths, export_tables
    from eigenpanel.report.exports import export_tables_of

    tables, form = export_tables_of(result, X, y, command), _export_format(path)
    _refuse_inputs("--export", export_paths(tables, path, form))
    export_tables(tables, path, form)
    return f"Exported {counted(len(tables), 'table')} to {path}: {', '.join(tables)}."


def _export_format(path: Path) -> str:
    asked, suffix = click.get_current_context().meta.get("export_format"), path.suffix.lower()
    if suffix == ".xlsx" and asked is None:
        return "xlsx"
    if not path.is_dir() and (suffix in _NOT_ARCHIVES or path.exists()):
        raise InputError(
            f"--export writes several tables, so {path} is no name for them. Name a folder, with "
            "--export-format parquet if you like, or else a workbook such as tables.xlsx."
        )
    return asked or "csv"


def _refuse_inputs(option: str, paths: Iterable[Path], sources: Sequence[str] = ()) -> None:
    """The inputs are the values of every parameter that names an existing file."""
    ctx, names = click.get_current_context(), list(sources)
    for param in ctx.command.params:
        value = ctx.params.get(str(param.name))
        if isinstance(param.type, click.Path) and param.type.exists and value:
            names += value if isinstance(value, tuple) else [value]
    inputs = [Path("/dev/stdin" if name == "-" else name) for name in names]
    for path in paths:
        if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
            raise InputError(f"{option} {path} is the input file. Choose another name.")


def _model_in(result: Any) -> object:
    if isinstance(result, Inference):
        return pcr_of(result.model)
    return getattr(result, "_model", None) or getattr(result, "_curve", result)
