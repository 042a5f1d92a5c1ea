"""The `eigenpanel` group of commands."""

import warnings
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from eigenpanel.cli.commands.apply import apply
from eigenpanel.cli.commands.count import count
from eigenpanel.cli.commands.curve import curve
from eigenpanel.cli.commands.demo import demo
from eigenpanel.cli.commands.forecast import forecast
from eigenpanel.cli.commands.inspect import inspect
from eigenpanel.cli.commands.pca import pca
from eigenpanel.cli.commands.regress import regress
from eigenpanel.cli.commands.risk import risk
from eigenpanel.cli.commands.rolling import rolling
from eigenpanel.cli.prose import say
from eigenpanel.errors import InputError, printable
from eigenpanel.names import __version__

_INTERRUPTED = 130  # 128 + SIGINT, as shells expect
_EPILOG = """\b
Examples:
  eigenpanel demo -o demo.html
  eigenpanel pca prices.csv -o report.html --export tables.xlsx

\b
For tab completion, add this to ~/.bashrc (or use zsh_source in ~/.zshrc):
  eval "$(_EIGENPANEL_COMPLETE=bash_source eigenpanel)"
"""


class _Refusal(click.ClickException):
    def show(self, file: object = None) -> None:
        say(f"Error: {self.message}", err=True)


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)  # for the command that a page quotes
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0]
        if name not in self.commands and not ctx.resilient_parsing:
            if close := get_close_matches(name.lower(), self.commands, 1):
                ctx.fail(f"No such command {name!r}. Did you mean {close[0]!r}?")
            if Path(name).is_file():
                ctx.fail(f"The command comes first, as in: eigenpanel pca {printable(name)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn the library's errors and warnings into one message each on standard error."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: say(f"Warning: {text}", err=True)
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise _Refusal(str(error)) from error
            except MemoryError as error:
                raise _Refusal("Out of memory. Use fewer rows or columns.") from error
            except KeyboardInterrupt:
                click.echo("Interrupted.", err=True)
                ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[
        apply,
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
    epilog=_EPILOG,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="eigenpanel")
def main() -> None:
    """Find the few factors behind many series."""
