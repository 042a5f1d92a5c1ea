"""Sentences for a terminal or a pipe."""

import sys
from shutil import get_terminal_size
from textwrap import fill

import click

from eigenpanel.errors import printable

WIDTH = 80


def say(sentence: object, *, err: bool = False) -> None:
    """A terminal gets it wrapped between words. In a pipe it stays on one line, for grep."""
    text, stream = printable(sentence), sys.stderr if err else sys.stdout
    if stream is not None and stream.isatty():
        width = min(get_terminal_size().columns, WIDTH)
        text = fill(
            text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
    click.echo(text, err=err)
