"""Dask arrays and data frames: one pass and a tree reduction to fit, and lazy results."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from eigenpanel.core.threads import own_threads
from eigenpanel.data.convert import is_dask
from eigenpanel.errors import InputError
from eigenpanel.models.chunks import Rule, chunk_of
from eigenpanel.models.streaming import Segments, merge_segments, segments_of

T = TypeVar("T")

_FAN_IN = 8


@dataclass(frozen=True, eq=False)
class Blocks:
    """X, y and the weights, cut into the same stretches of rows. Each block is a lazy task."""

    parts: list[tuple[Any, Any, Any]]
    lengths: list[int] | None  # where they are known; they give each block its first row
    n_columns: int

    @staticmethod
    def of(X: Any, y: object, sample_weight: object, *, counted: bool = False) -> "Blocks":
        """`counted` asks for the lengths, even if they take a pass."""
        X = whole_rows(X)
        others = _aligned(y, X), _aligned(sample_weight, X)
        blocks = _blocks(X, paired=any(map(is_dask, others)))
        sizes = X.chunks[0] if hasattr(X, "chunks") else [np.nan]
        lengths = None if np.isnan(sizes).any() else list(map(int, sizes))
        if lengths is None and (counted or not all(_is_paired(x, len(blocks)) for x in others)):
            lengths = list(_compute(*(_task(_length)(block) for block in blocks)))
        cut = (_cut(x, lengths, len(blocks)) for x in others)
        return Blocks(list(zip(blocks, *cut, strict=True)), lengths, X.shape[1])

    def reduce(self, task: Callable[..., T], merge: Callable[[T, T], T], *shared: Any) -> T:
        """`task(X, y, sample_weight, first row, *shared)` of each block, merged in row order."""
        starts = np.cumsum([0, *(self.lengths or [0] * len(self.parts))]).tolist()
        once = _task(_Shared(task, shared), traverse=False)
        level = [
            _task(_run)(once, *part, start) for part, start in zip(self.parts, starts, strict=False)
        ]
        while len(level) > 1:
            groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
            level = [_task(_merged)(merge, *group) for group in groups]
        return _compute(*level)[0]

    def segments(self, rule: Rule, borders: list[int] | None = None) -> Segments:
        borders = borders or [0, np.iinfo(np.int64).max]
        return self.reduce(_segments, merge_segments, rule, borders)

    def usable(self, rule: Rule) -> "Blocks":
        """With the lengths that are left once rows are dropped, which takes a pass."""
        return replace(self, lengths=self.reduce(_usable_length, add, rule))


class _Shared:
    """Opaque to Dask, which would otherwise take dataclasses and lists apart in every task."""

    def __init__(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.task, self.arguments = task, arguments


def _run(shared: _Shared, *block: Any) -> Any:
    with own_threads():  # under which the products let other tasks run
        return shared.task(*block, *shared.arguments)


def _merged(merge: Callable[[T, T], T], *results: T) -> T:
    with own_threads():
        return reduce(merge, results)


def _segments(X: Any, y: Any, weights: Any, start: int, rule: Rule, borders: list[int]) -> Segments:
    if not X.shape[0]:
        return [None] * (len(borders) - 1)
    return segments_of(chunk_of(X, y, weights, rule, None), rule, borders, start)


def _usable_length(X: Any, y: Any, weights: Any, start: int, rule: Rule) -> list[int]:
    return [X.shape[0] and len(chunk_of(X, y, weights, rule, None).usable_rows(rule.missing))]


def whole_rows(X: Any) -> Any:
    if not is_dask(X) or X.ndim != 2:
        raise InputError("X must be a Dask array or data frame with one row per observation.")
    return X.rechunk({1: -1}) if hasattr(X, "chunks") else X


def _blocks(X: Any, *, paired: bool) -> list[Any]:
    """Dask's optimiser joins a frame's small partitions, and by how many depends on its columns.

    Frames whose blocks are to be `paired` must therefore go without it.
    """
    lazy = X.to_delayed(optimize_graph=hasattr(X, "chunks") or not paired)
    return list(np.ravel(np.asarray(lazy, object)))


def map_rows(X: Any, function: Callable[[Any], Any], dtype: np.dtype[Any], *shape: int) -> Any:
    """A lazy Dask array of `function` of each block, which gives `shape` for each row."""
    import dask.array

    X, once = whole_rows(X), _task(_Shared(_unless_empty, (function, dtype, shape)), traverse=False)
    blocks = _blocks(X, paired=False)
    sizes = X.chunks[0] if hasattr(X, "chunks") else [np.nan] * len(blocks)
    pieces = (
        dask.array.from_delayed(_task(_run)(once, block), (size, *shape), dtype)
        for block, size in zip(blocks, sizes, strict=True)
    )
    return dask.array.concatenate(list(pieces))


def _unless_empty(
    X: Any, function: Callable[[Any], Any], dtype: Any, shape: tuple[int, ...]
) -> Any:
    return function(X).astype(dtype, copy=False) if X.shape[0] else np.empty((0, *shape), dtype)


def _aligned(x: Any, X: Any) -> Any:
    """A Dask series in the partitions of X, if both know their labels."""
    known = all(is_dask(table) and getattr(table, "known_divisions", False) for table in (x, X))
    if known and x.divisions != X.divisions:
        with suppress(ValueError):  # other first or last labels, which the blocks will name
            return x.repartition(divisions=X.divisions)
    return x


def _is_paired(x: Any, count: int) -> bool:
    """Whether x can go with blocks of unknown lengths as it is."""
    if not is_dask(x):
        return x is None or np.isscalar(x)
    return x.npartitions == count and (not hasattr(x, "chunks") or np.isnan(x.shape[0]))


def _cut(x: Any, lengths: Sequence[int] | None, count: int) -> list[Any]:
    if x is None or np.isscalar(x):
        return [x] * count
    if is_dask(x) and (lengths is None or not hasattr(x, "chunks")) and x.npartitions == count:
        return _blocks(x, paired=True)
    assert lengths is not None
    if is_dask(x) and not hasattr(x, "chunks"):
        raise InputError("y and the weights must have the partitions of X. Repartition them.")
    x = x.compute_chunk_sizes() if is_dask(x) and np.isnan(x.shape[0]) else x
    if len(x) != sum(lengths):
        raise InputError(f"y or the weights have {len(x):,} rows but X has {sum(lengths):,}.")
    if is_dask(x):
        return list(np.ravel(x.rechunk((tuple(lengths), *x.shape[1:])).to_delayed()))
    rows, ends = getattr(x, "iloc", x), np.cumsum(lengths)
    return [
        _task(rows[end - n : end], traverse=False) for n, end in zip(lengths, ends, strict=True)
    ]


def _length(block: Any) -> int:
    return int(block.shape[0])


def _task(value: Any, **options: Any) -> Any:
    from dask import delayed

    return delayed(value, **options)


def _compute(*tasks: Any) -> tuple[Any, ...]:
    from dask import compute

    with own_threads():  # Dask's own threads take the cores
        return compute(*tasks)


def result_dtype(X: Any, fitted: np.dtype[Any]) -> np.dtype[Any]:
    kinds = {X.dtype} if hasattr(X, "chunks") else set(X.select_dtypes("number").dtypes)
    return fitted if kinds == {np.dtype(np.float32)} else np.dtype(np.float64)


def has_dates(X: Any) -> bool:
    """As far as the types show. Dates may also be text, or come with the target."""
    kinds = [] if hasattr(X, "chunks") else [X.index.dtype, *X.dtypes]
    return any(is_datetime64_any_dtype(kind) or isinstance(kind, pd.PeriodDtype) for kind in kinds)
