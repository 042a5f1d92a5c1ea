"""The options of the commands that fit through time."""

from collections.abc import Collection
from typing import Any

import click

from eigenpanel.cli import options


class Count(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A whole number from one up, or one of some words."""

    name = "count"

    def __init__(self, words: Collection[str]) -> None:
        self.words = words

    def convert(self, value: str, param: Any, ctx: Any) -> int | str:
        if value.lower() in self.words:
            return value.lower()
        if value.isdecimal() and int(value):
            return int(value)
        raise click.BadParameter(f"{value!r} is not a count from 1 up, or {', '.join(self.words)}.")


cleaning = options.together(
    click.option(
        "--coverage",
        default=0.9,
        show_default=True,
        metavar="SHARE",
        help="Of a window's rows that a series needs, to take part in it.",
    ),
    options.cleaning,
)
