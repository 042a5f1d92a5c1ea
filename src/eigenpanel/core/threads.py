"""Who gets the cores: our own threads or the BLAS library's, never both.

A product with a small result and a long inner dimension barely speeds up under a threaded BLAS.
Worse, NumPy and SciPy each ship a pool whose workers spin for a while after every call, and so
take a core from whatever runs next. A fit therefore runs in one of two modes. Under `own_threads`
BLAS is held at one thread and long passes are split by rows. Outside it BLAS does the threading,
and every large call goes through SciPy.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import LibController, ThreadpoolController

T = TypeVar("T")

LARGE = 1000  # from this order on, a symmetric matrix is best left to BLAS threads
_LARGE_IF_FULL = 400  # the same, when most of its eigenvectors are wanted
_TINY_FLOPS = 2.5e5  # BLAS starts no threads for so little
_FLOPS_PER_THREAD = 1.5e7  # less work than this does not repay waking a thread
_BLOCK_CELLS = 1 << 17  # 1 MB of float64, so that a block stays in cache between its uses

_allowed: ContextVar[int] = ContextVar("allowed", default=0)  # zero outside `own_threads`


@cache
def _libraries() -> list[LibController]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="eigenpanel")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def own_threads() -> Iterator[None]:
    """Hold BLAS at one thread, and let `in_parts` use as many as the caller had allowed it.

    Only a setting above one is changed and put back. Overlapping calls from several threads
    therefore never mistake each other's limit for the caller's setting.
    """
    lowered = [(lib, found) for lib in _libraries() if (found := lib.get_num_threads() or 1) > 1]
    token = _allowed.set(_allowed.get() or max((found for _, found in lowered), default=1))
    try:
        for lib, _ in lowered:
            lib.set_num_threads(1)
        yield
    finally:
        for lib, found in lowered:
            lib.set_num_threads(found)
        _allowed.reset(token)


def on_own_threads() -> bool:
    return _allowed.get() > 0


def threads_for(length: int, order: int, *, full: bool) -> AbstractContextManager[None]:
    """The better mode for decomposing a matrix of `length` >= `order` rows and `order` columns."""
    tiny = length * order * order < _TINY_FLOPS and length < 2000
    large = order >= (_LARGE_IF_FULL if full and length < 20 * order else LARGE)
    return nullcontext() if tiny or large else own_threads()


def in_parts(task: Callable[[range], T], length: int, flops: float) -> list[T]:
    """Run `task` on consecutive parts of range(length), one a thread, and return them in order.

    The split is fixed, not first come first served, so sums round the same on every run.
    """
    if flops < _TINY_FLOPS:
        return [task(range(length))]

    def in_worker(part: range) -> T:
        _allowed.set(1)  # in a copy of the context: the cores are taken, so a part is not split
        with own_threads():  # MKL and OpenMP builds keep a setting per thread
            return task(part)

    with nullcontext() if on_own_threads() else own_threads():
        count = max(1, min(_allowed.get(), length, int(flops / _FLOPS_PER_THREAD)))
        first, *others = _split(range(length), count)
        try:  # the context also carries NumPy's floating-point error state to the workers
            futures = [_pool().submit(copy_context().run, in_worker, part) for part in others]
        except RuntimeError:  # pools take no work once the main thread has ended
            return [task(part) for part in (first, *others)]
        try:
            own = copy_context().run(in_worker, first) if others else task(first)
            return [own, *(future.result() for future in futures)]
        except Exception:
            wait(futures)  # a worker must not outlast the limit on BLAS
            raise


def _split(rows: range, count: int) -> list[range]:
    return [rows[len(rows) * i // count : len(rows) * (i + 1) // count] for i in range(count)]


def blocks(part: range, width: int, min_rows: int = 128) -> list[slice]:
    """Cut rows of `width` cells into nearly equal blocks that fit the cache, or of `min_rows`.

    >>> blocks(range(10, 2010), width=128)
    [slice(10, 1010, None), slice(1010, 2010, None)]
    """
    count = max(1, round(len(part) / max(min_rows, _BLOCK_CELLS // max(width, 1))))
    return [slice(block.start, block.stop) for block in _split(part, count)]
