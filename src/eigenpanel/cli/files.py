"""The files that a command writes: the page, the exported tables, the scores and the model."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eigenpanel.errors import InputError, counted
from eigenpanel.io.atomic import write_text
from eigenpanel.io.export import NAMED_FORMATS, export_form, export_paths, export_tables
from eigenpanel.io.folders import is_table_in, table_files
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import pcr_of

if TYPE_CHECKING:
    from eigenpanel.report.subject import Subject

_ENDINGS = {"-o": (".html", ".htm"), "--scores": (".csv", ".parquet")}
_MOST_NAMED = 4  # input files, under a page's heading


def check_output(output: str | None, sources: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that would replace data or cannot be written.

    The inputs are `sources` and the values of every parameter that names an existing file.
    """
    meta, paths = click.get_current_context().meta, _outputs(output)
    for option, path in paths.items():
        _refuse_inputs(option, [path], sources)
        if not path.absolute().parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if (endings := _ENDINGS.get(option)) and path.suffix.lower() not in endings:
            raise InputError(
                f"The name after {option} must end in {' or '.join(endings)}, unlike {path}."
            )
    if (saved := paths.get("--save")) and saved.suffix.lower() in NAMED_FORMATS:
        raise InputError(
            f"--save writes a zip archive, so {saved} is no name for it. Try model.zip."
        )
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError(f"{' and '.join(paths)} need different names.")
    if export := paths.get("--export"):  # every export has its notes
        form = export_form(export, meta["export_format"])
        _refuse_inputs("--export", export_paths(["notes"], export, form), sources)
    elif meta.get("export_format"):
        raise InputError("--export-format needs --export, which names the folder.")


def write_files(result: Any, X: object, y: object, output: str | None) -> list[str]:
    """Write what the options ask for, and say what was written. The scores already are."""
    meta, paths = click.get_current_context().meta, _outputs(output)
    notices = [f"Wrote {paths['--scores']}."] if "--scores" in paths else []
    if paths.keys() & {"-o", "--export"}:
        from eigenpanel.report.subject import Subject  # which imports every model

        subject = Subject(result, X, y, shlex.join(["eigenpanel", *meta["arguments"]]))
        if "--export" in paths:
            notices.append(_export(subject, paths))
        if output is not None:
            from eigenpanel.report.page import page_of  # matplotlib is slow to import

            write_text(output, page_of(subject, meta.get("about") or _file_names()))
            notices.append(f"Wrote {output}.")
    if (saved := paths.get("--save")) is not None:
        from eigenpanel.io.saved import save_with_recipe

        save_with_recipe(_model_in(result), meta.get("recipe"), saved)
        notices.append(f"Saved the model as {saved}.")
    return notices


def _outputs(output: str | None) -> dict[str, Path]:
    ctx = click.get_current_context()
    given = {"-o": output, "--scores": ctx.params.get("scores")}
    given |= {"--save": ctx.meta.get("save"), "--export": ctx.meta.get("export")}
    return {option: Path(name) for option, name in given.items() if name is not None}


def _export(subject: "Subject", paths: Mapping[str, Path]) -> str:
    from eigenpanel.report.exports import all_tables

    path, tables = paths["--export"], all_tables(subject)
    form = export_form(path, click.get_current_context().meta["export_format"])
    _refuse_inputs("--export", files := export_paths(tables, path, form))
    if (scores := paths.get("--scores")) and scores.resolve() in map(Path.resolve, files):
        raise InputError(f"--export would replace {scores}, from --scores. Choose another name.")
    export_tables(tables, path, form)
    return f"Exported {counted(len(tables), 'table')} to {path}: {', '.join(tables)}."


def _refuse_inputs(option: str, paths: Iterable[Path], sources: Sequence[str] = ()) -> None:
    ctx, names = click.get_current_context(), list(sources)
    for param in ctx.command.params:
        value = ctx.params.get(str(param.name))
        if isinstance(param.type, click.Path) and param.type.exists and value:
            names += value if isinstance(value, tuple) else [value]
    inputs = [Path("/dev/stdin" if name == "-" else name) for name in table_files(names)]
    folders = [Path(name).resolve() for name in names if Path(name).is_dir()]
    for path in paths:
        if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
            raise InputError(f"{option} {path} is the input file. Choose another name.")
        if any(is_table_in(folder, path.resolve()) for folder in folders):
            raise InputError(f"{option} {path} would be read with its folder. Write it elsewhere.")


def _file_names() -> str:
    files = click.get_current_context().params["files"]
    names = ["standard input" if file == "-" else Path(file).absolute().name for file in files]
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more


def _model_in(result: Any) -> object:
    if isinstance(result, Inference):
        return pcr_of(result.model)
    return getattr(result, "_model", None) or getattr(result, "_curve", result)
