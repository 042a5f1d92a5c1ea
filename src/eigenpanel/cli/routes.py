"""Whether a command reads its files whole or streams them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from eigenpanel.cli.cluster import Cluster
from eigenpanel.cli.loading import Loaded, load, wanted_columns
from eigenpanel.cli.streamed import Streamed, open_table
from eigenpanel.core import memory
from eigenpanel.errors import InputError
from eigenpanel.io.ahead import Ahead
from eigenpanel.io.chunked import ChunkedTable, Parsed
from eigenpanel.io.folders import table_files
from eigenpanel.io.sizes import estimated_shape

if TYPE_CHECKING:
    from eigenpanel.cli.passes import Passes

T = TypeVar("T")

_COPIES = 6  # of the values, at the peak of reading and preparing them whole
_MANY_CELLS = 5_000_000  # from here on, streaming a tall table is faster
_TALL = 20  # rows for each column
_AHEAD = 8  # pieces, which is about what is parsed while the models are imported


class Route(ExitStack):
    """Parsing starts at once, so a command imports its model inside this context.

    `source` holds the arguments of `load`. `prefers_whole` says that the rows would add to the
    result, so that only files that do not fit are streamed.
    """

    def __init__(
        self,
        source: Mapping[str, Any],
        scheduler: str | None = None,
        *,
        prefers_whole: bool = False,
    ) -> None:
        super().__init__()
        self._source, self._scheduler = source, scheduler
        paths = table_files(source["files"])
        chosen = wanted_columns(source["columns"], source.get("target"))
        count = len(chosen) if chosen and len(paths) == 1 else None
        shapes = [estimated_shape(path, count) for path in paths]
        self._cells = sum(n * p for n, p in shapes)
        tall = self._cells >= _TALL * max((p for _, p in shapes), default=0) ** 2
        faster = self._cells >= _MANY_CELLS and tall and not prefers_whole
        self._table: ChunkedTable | InputError | None = None
        self._started: list[Ahead[Parsed]] = []
        if scheduler is not None or faster or not memory.fits(_COPIES * self._cells):
            try:
                self._table = open_table(**source)
            except InputError as error:
                self._table = error
            else:
                self._started += [self._ahead(self._table)] if scheduler is None else []

    def run(self, work: Callable[["Loaded | Passes"], T]) -> tuple["Loaded | Passes", T]:
        """If streaming fails and the files fit, reading them whole has the last word."""
        if self._table is not None:
            try:
                passes = self._passes(self._table)
                return passes, work(passes)
            except InputError as error:
                self.close()
                if self._scheduler is not None:
                    raise
                remedy = f"Streaming it failed too. {error}"
            memory.require_memory(_COPIES * self._cells, "Reading the input whole", remedy)
        data = load(**self._source)
        return data, work(data)

    def _passes(self, table: ChunkedTable | InputError) -> "Passes":
        from eigenpanel.cli.passes import Passes  # which imports the models

        if isinstance(table, InputError):
            raise table
        cluster = None if self._scheduler is None else Cluster(self._scheduler)
        if cluster is not None:
            self.callback(cluster.close)

        def parse() -> Iterable[Parsed]:
            return self._started.pop() if self._started else self._ahead(table)

        return Passes(Streamed.of(table, **self._source), parse, cluster)

    def _ahead(self, table: ChunkedTable) -> Ahead[Parsed]:
        ahead = Ahead(table.parsed(range(len(table.stretches))), _AHEAD)
        self.callback(ahead.close)
        return ahead


def prepared_chunks(**source: Any) -> Iterator[pd.DataFrame]:
    """The frame of `load(**source)` in pieces, or in one if it fits in memory.

    A large file may still be refused after its last piece, so the pieces must not be published
    before then. The last piece has the notes.
    """
    with Route(source, prefers_whole=True) as route:
        data, _ = route.run(lambda data: None)
        if isinstance(data, Loaded):
            yield data.frame
            return
        chunks = data.chunks("Reading")
        held = next(chunks, data.frame)
        for frame in chunks:
            yield held
            held = frame
        held.attrs = data.frame.attrs
        yield held
