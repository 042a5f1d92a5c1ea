"""Temporary files for what must be unpacked, so that every reader gets a file to read twice."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from eigenpanel.io.limits import (
    FREE_UNPACKED_BYTES,
    MAX_EXPANSION,
    MAX_UNPACKED_BYTES,
    TooLargeError,
)


class Scratch(ExitStack):
    """The files last until the context ends. They share one limit, however deeply they nest."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers = count()
        self._limit, self._used = MAX_UNPACKED_BYTES, 0

    @cached_property
    def _folder(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory(prefix="eigenpanel-")))

    def new_path(self) -> Path:
        return self._folder / str(next(self._numbers))

    def limit_by(self, packed: Path) -> None:
        allowed = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed.stat().st_size)
        self._limit, self._used = min(allowed, MAX_UNPACKED_BYTES), 0

    def check_room(self, size: int) -> None:
        if self._used + size > self._limit:
            raise TooLargeError(
                f"It unpacks to more than the limit of {self._limit >> 20:,} MB. If it really is "
                "a table, unpack it to a file and read that."
            )

    def store(self, read: Callable[[int], bytes]) -> Path:
        path = self.new_path()
        with path.open("wb") as file:
            while block := read(1 << 20):
                self.check_room(len(block))
                self._used += file.write(block)
        return path
