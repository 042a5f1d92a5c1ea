"""Sentences and tables for a terminal of 80 columns."""

import re
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from typing import Literal

import click
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from eigenpanel.cli.prose import WIDTH, say
from eigenpanel.report.tables.text import TextTable

_GAP = 3  # between columns
_LONGEST_CELL = 32  # longer ones are labels, and are folded


def print_tables(sentences: list[str], tables: list[TextTable]) -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a label may lie outside the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(markup=False, emoji=False, highlight=False)  # labels are text, not markup
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    for sentence in sentences:
        say(sentence)
    with console.capture() as drawn:
        for text in tables:
            console.print(f"\n{text.title}", style="bold")
            for i, block in enumerate(_blocks(text, console.width)):
                console.line(min(i, 1))
                console.print(block)
            if text.footnote:
                console.print(f"{text.footnote} --export has everything.", style="dim")
    click.echo(re.sub(r"(?m) +$", "", drawn.get()), nl=False)


def _blocks(text: TextTable, room: int) -> Iterator[Table]:
    """Columns that do not fit go on to a further block, so that no number is ever broken."""
    widths = [
        min(max(map(cell_len, column)), _LONGEST_CELL)
        for column in zip(text.header, *text.rows, strict=True)
    ]
    blocks, used, words = [[0]], widths[0], text.word_columns
    for j, width in enumerate(widths[1:], start=1):
        if used + _GAP + width > room and len(blocks[-1]) > 1:
            blocks.append([0])
            used = widths[0]
        blocks[-1].append(j)
        used += _GAP + width
    for columns in blocks:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for j in columns:
            side: Literal["left", "right"] = "left" if j in words else "right"
            table.add_column(
                text.header[j], justify=side, overflow="fold", max_width=widths[j] or 1
            )
        for row in text.rows:
            table.add_row(*(row[j] for j in columns))
        yield table
