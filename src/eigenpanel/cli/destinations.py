"""Where a command is asked to write, and whether it may."""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import click

from eigenpanel.errors import InputError
from eigenpanel.io.export import NAMED_FORMATS, export_form, export_paths
from eigenpanel.io.folders import is_table_in, table_files

_ENDINGS = {"-o": (".html", ".htm"), "--scores": (".csv", ".parquet")}
# What the commands that take --scores may export. Only the fit settles which of them it does.
_COMPONENT_TABLES = "variance loadings correlations series scores notes"
TABLES_BESIDE_SCORES = {
    "pca": f"{_COMPONENT_TABLES} variance_intervals loading_intervals distances outliers rules",
    "regress": f"{_COMPONENT_TABLES} coefficients components component_tests held_out_mse fit "
    "expansion",
}


def destinations() -> dict[str, Path]:
    """The paths that the running command was given to write to, by option."""
    ctx = click.get_current_context()
    given = {"-o": ctx.meta.get("output"), "--scores": ctx.params.get("scores")}
    given |= {"--save": ctx.meta.get("save"), "--export": ctx.meta.get("export")}
    return {option: Path(name) for option, name in given.items() if name is not None}


def check_destinations() -> None:
    """Refuse, before any work, a file that would replace another or cannot be written."""
    ctx, paths = click.get_current_context(), destinations()
    for (first, a), (second, b) in combinations(paths.items(), 2):
        if a.resolve() == b.resolve():
            raise InputError(f"{first} and {second} need different names, but both have {a}.")
    for option, path in paths.items():
        refuse_inputs(option, [path])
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
    if export := paths.get("--export"):
        form = export_form(export, ctx.meta["export_format"])
        refuse_inputs("--export", export_paths(["notes"], export, form))  # every export has them
        if scores := paths.get("--scores"):
            tables = export_paths(TABLES_BESIDE_SCORES[str(ctx.command.name)].split(), export, form)
            if scores.resolve() in map(Path.resolve, tables):
                raise InputError(
                    f"--export would replace {scores}, from --scores. Choose another name."
                )
    elif ctx.meta.get("export_format"):
        raise InputError("--export-format needs --export, which names the folder.")


def refuse_inputs(option: str, paths: Iterable[Path]) -> None:
    """The inputs are the values of every parameter that names an existing file."""
    ctx, names = click.get_current_context(), list[str]()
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
