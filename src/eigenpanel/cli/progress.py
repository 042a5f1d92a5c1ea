"""A progress bar on standard error, if that is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(
    items: Iterable[T], title: str, total: int, done: Callable[[T], int]
) -> Iterator[T]:
    """`done` says how much of `total` is behind us after an item."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        for item in items:
            yield item
            bar.update(task, completed=done(item))
