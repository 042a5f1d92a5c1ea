"""The `eigenpanel` group of commands."""

import warnings
from typing import Any

import click

from eigenpanel.cli.commands.count import count
from eigenpanel.cli.commands.curve import curve
from eigenpanel.cli.commands.demo import demo
from eigenpanel.cli.commands.forecast import forecast
from eigenpanel.cli.commands.inspect import inspect
from eigenpanel.cli.commands.pca import pca
from eigenpanel.cli.commands.regress import regress
from eigenpanel.cli.commands.risk import risk
from eigenpanel.cli.commands.rolling import rolling
from eigenpanel.errors import InputError, printable
from eigenpanel.names import __version__


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn the library's errors and warnings into one line each on standard error."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: click.echo(f"Warning: {text}", err=True)
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise click.ClickException(printable(error)) from error
            except MemoryError as error:
                raise click.ClickException("Out of memory. Use fewer rows or columns.") from error


@click.group(
    cls=_Commands,
    commands=[
        count,
        curve,
        demo,
        forecast,
        inspect,
        pca,
        regress,
        risk,
        rolling,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="eigenpanel")
def main() -> None:
    """Find the few factors behind many series."""
