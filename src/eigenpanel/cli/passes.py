"""Passes over streamed files, in this process or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, TypeVar

import pandas as pd

from eigenpanel.cli.cluster import Cluster
from eigenpanel.cli.loading import Loaded
from eigenpanel.cli.progress import with_progress
from eigenpanel.cli.streamed import Streamed
from eigenpanel.core.threads import own_threads
from eigenpanel.data.carry import Carry
from eigenpanel.data.notes import noted
from eigenpanel.data.tally import Tally
from eigenpanel.io.chunked import Parsed
from eigenpanel.models.chunks import Rule
from eigenpanel.models.streaming import Segments, Summarised, feed, merge_segments

T = TypeVar("T")
Task = Callable[[Iterable[Any]], T]


class Passes(Summarised):
    """The counterpart of `Loaded`. Its `frame` has no rows, and after a pass has the notes."""

    def __init__(
        self, streamed: Streamed, parse: Callable[[], Iterable[Parsed]], cluster: Cluster | None
    ) -> None:
        self.streamed, self._parse, self._cluster = streamed, parse, cluster
        self.frame, self.kinds = streamed.blank.copy(), streamed.kinds
        self.target, self.coded = streamed.target, streamed.coded
        self._runs = [streamed.everything] if cluster is None else cluster.runs(streamed.everything)
        self._lengths, self._noted = [0] * len(self._runs), False

    def settings(self, scale: bool | None, missing: str, screen: float | None) -> dict[str, Any]:
        return Loaded(self.frame, self.target, self.coded, self.kinds).settings(
            scale, missing, screen
        )

    def pair(self, lag: int, missing: str) -> None:
        """From now on, each chunk is (X, y)."""
        self.streamed = replace(self.streamed, pairing=(lag, missing))

    def chunks(self, title: str) -> Iterator[Any]:
        """One pass in this process."""
        carry, total = Carry(), len(self.streamed.everything)
        parsed = with_progress(self._parse(), title, total, lambda item: item[0] + 1)
        yield from self.streamed.chunks(parsed, carry)
        self._finish(carry.tally)

    def size(self) -> tuple[int, bool]:
        self._lengths = list(self._each_run("Counting rows", [_length] * len(self._runs)))
        return sum(self._lengths), isinstance(self.frame.index, pd.DatetimeIndex)

    def segments(self, rule: Rule, borders: list[int] | None) -> Segments:
        starts = accumulate(self._lengths[:-1], initial=0)
        tasks = [partial(feed, rule=rule, borders=borders, start=start) for start in starts]
        return reduce(merge_segments, self._each_run("Fitting", tasks))

    def _each_run(self, title: str, tasks: Iterable[Task[T]]) -> Iterator[T]:
        if self._cluster is None:
            with own_threads():  # idle BLAS workers would spin on the parser's cores
                yield from (task(self.chunks(title)) for task in tasks)
            return
        tally = Tally()
        results = self._cluster.map(
            _on_run, self.streamed, list(zip(self._runs, tasks, strict=True))
        )
        for _, (result, later) in with_progress(
            enumerate(results, 1), title, len(self._runs), lambda item: item[0]
        ):
            tally.update(later)
            yield result
        self._finish(tally)

    def _finish(self, tally: Tally) -> None:
        notes = self.streamed.notes(tally)
        if not self._noted:
            later, self._noted = self.frame.attrs.pop("notes", ()), True
            noted(self.frame, *notes, *later)


def _length(chunks: Iterable[Any]) -> int:
    return sum(len(X) for X, _ in chunks)


def _on_run(streamed: Streamed, job: tuple[range, Task[T]]) -> tuple[T, Tally]:
    run, task = job
    with own_threads():
        carry = streamed.carry_to(run.start)
        return task(streamed.chunks(streamed.table.parsed(run), carry)), carry.tally
