"""The options that commands share."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

import click

from eigenpanel.names import MISSING

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


class _Components(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "count"

    def __init__(self, words: Collection[str]) -> None:
        self.words = words

    def convert(self, value: str, param: Any, ctx: Any) -> int | float | str | None:
        if value.lower() in ("all", "100%"):
            return None
        if value.lower() in self.words:
            return value.lower()
        with suppress(ValueError):
            if value.isdigit():
                return int(value)
            if 0 < (share := float(value[:-1]) / 100 if value.endswith("%") else float(value)) < 1:
                return share
        words = ", ".join(["all", *self.words])
        raise click.BadParameter(
            f"{value!r} is not a count, a share such as 90%, or one of {words}."
        )

    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[Any]:
        return click.Choice(["all", *self.words]).shell_complete(ctx, param, incomplete)


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """For options that say where to write, so that no command has to pass them on."""
    ctx.meta[str(param.name)] = value


_destination = partial(click.option, expose_value=False, callback=_remember)


def shows_rows() -> bool:
    """Whether a page or an export was asked for, to which the rows would add."""
    ctx = click.get_current_context()
    return ctx.meta["output"] is not None or ctx.meta["export"] is not None


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def example(line: str) -> str:
    return f"\b\nExample:\n  eigenpanel {line}"


def components(default: str, words: Collection[str]) -> Decorator:
    return click.option(
        "-k",
        "--components",
        "n_components",
        type=_Components(words),
        default=default,
        show_default=True,
        help=f"A count, a share of the variance (0.9 or 90%), all, or one of {', '.join(words)}.",
    )


# Those of `reading` that say how a file is written, which a saved model remembers.
LAYOUT_OPTIONS = "field", "table", "day_first", "decimal", "encoding"
reading = together(
    click.argument(
        "files",
        metavar="FILE...",
        nargs=-1,
        required=True,
        type=click.Path(exists=True, allow_dash=True),
    ),
    click.option("--columns", metavar="A,B,...", help="Use only these series."),
    click.option("--field", metavar="NAME", help="The field of each ticker, if not its close."),
    click.option("--table", metavar="NAME", help="The sheet or stacked table, if not the first."),
    click.option(
        "--day-first/--month-first",
        default=None,
        help="How to read 01/02/2024, if the file leaves it open.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, if the file leaves it open.",
    ),
    click.option("--encoding", default="utf-8-sig", metavar="NAME", help="Of text, if not UTF-8."),
)


def source(transform: str = "auto") -> Decorator:
    """The arguments of `loading.load`. `transform` is its default, for the help."""
    return together(
        reading,
        click.option("--exclude", metavar="A,B,...", help="Leave these series out."),
        click.option("--start", metavar="DATE", help="First date: 2007, 2007-01 or 2007-01-02."),
        click.option("--end", metavar="DATE", help="Last date."),
        click.option(
            "--transform",
            metavar="[COL=]KIND",
            multiple=True,
            help="auto, returns, log-returns, diff, codes or none. Repeat it to treat series "
            f"differently.  [default: {transform}]",
        ),
    )


screen = click.option(
    "--screen",
    type=click.FloatRange(min=0),
    metavar="IQRS",
    help="Take values this many interquartile ranges from the median as missing. "
    "[default: 10 after a file's transformation codes, else 0, which is off]",
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Read and fit on this Dask cluster, which sees the files.",
)


def scores(what: str) -> Decorator:
    return click.option(
        "--scores",
        metavar="FILE",
        type=click.Path(),
        help=f"Write {what} to a .csv or .parquet file.",
    )


cleaning = together(
    click.option(
        "--missing",
        type=click.Choice(MISSING, case_sensitive=False),
        default="auto",
        show_default=True,
        help="How to fill gaps; or drop their rows, or refuse them.",
    ),
    screen,
)
scale = click.option(
    "--scale/--no-scale",
    default=None,
    help="Use correlations, not covariances.  [default: only after a file's transformation codes]",
)
center = click.option(
    "--center/--no-center", default=True, show_default=True, help="Subtract each series' mean."
)
half_life = click.option("--half-life", type=float, metavar="ROWS", help="Weigh older rows less.")
save = _destination(
    "--save",
    metavar="MODEL",
    type=click.Path(),
    help="Also save the model and its transform, for `eigenpanel apply`.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
output = together(
    as_json,
    _destination(
        "-o",
        "--output",
        metavar="FILE.html",
        type=click.Path(),
        help="Also write a report page.",
    ),
    _destination(
        "--export",
        metavar="DIR|FILE.xlsx",
        type=click.Path(),
        help="Also write every table in full, to a folder or one workbook.",
    ),
    _destination(
        "--export-format",
        type=click.Choice(["csv", "parquet"], case_sensitive=False),
        help="Of the files in that folder.  [default: csv]",
    ),
)
