"""Work through an iterator on another thread, some way ahead of its reader."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

T = TypeVar("T")


class Ahead(Generic[T]):
    """It starts at once. An error is raised when its turn comes. No item may be None.

    >>> list(Ahead(iter("abc"), 2))
    ['a', 'b', 'c']
    """

    def __init__(self, items: Iterator[T], depth: int) -> None:
        self._items, self._thread = items, ThreadPoolExecutor(1, "eigenpanel-reader")
        self._queue = deque(self._thread.submit(self._next) for _ in range(depth))

    def _next(self) -> T | None:
        return next(self._items, None)

    def __iter__(self) -> Iterator[T]:
        try:
            while (item := self._queue.popleft().result()) is not None:
                self._queue.append(self._thread.submit(self._next))
                yield item
        finally:
            self.close()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._queue.clear()
