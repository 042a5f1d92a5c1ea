"""Feed chunks to a stream, and let an estimator decompose it only when a result is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from eigenpanel.core.digest import Digest, totals_of
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.root import root_by_cholesky
from eigenpanel.core.scaling import Scaling
from eigenpanel.data.cells import naming_bad_cells
from eigenpanel.data.order import time_order
from eigenpanel.errors import InputError
from eigenpanel.models.chunks import Chunk, Layout, Rule, chunk_of
from eigenpanel.models.fitted import Fitted, fitted_state, set_labels
from eigenpanel.models.options import Settings, checked_half_life, enough_weight
from eigenpanel.models.stream import Stream, StreamSample, merge_streams, stream_of

Segments = list[Stream | None]  # of consecutive rows
_INNER = "_fitted", "_regression", "_rotated", "_n_features_out"


class Summarised(ABC):
    """Chunks that are summarised where they lie, and so never come one by one."""

    @abstractmethod
    def size(self) -> tuple[int, bool]:
        """How many rows there are, and whether they are dated."""

    @abstractmethod
    def segments(self, rule: Rule, borders: list[int] | None) -> Segments:
        """What `feed` would give."""


def rule_for(owner: str, n_components: object, settings: Settings, half_life: object) -> Rule:
    """Refuse what one pass cannot do, before any work."""
    if settings.screen is not None or settings.missing in ("lowrank", "gaussian"):
        raise InputError(
            "Screening and filling gaps take many passes, so they cannot be done in chunks. Use "
            "missing='drop' and no screen, or fit all the rows in memory."
        )
    name = n_components.lower() if isinstance(n_components, str) else None
    if name == "cv" and owner == "PCA":
        raise InputError("n_components='cv' needs all the rows at once. Use 'auto' for chunks.")
    decays = checked_half_life(half_life)
    ordered = decays is not None or name == "cv"
    return Rule(owner, settings.center, settings.missing, decays, name == "auto", ordered)


def digested(chunk: Chunk, rule: Rule) -> Stream | None:
    with suppress(NotFiniteError):
        return stream_of(chunk, rule)
    rows = chunk.usable_rows(rule.missing)
    with naming_bad_cells(chunk.panel, gaps=True):
        if len(rows):
            return stream_of(chunk.of_rows(rows, chunk.given), rule)
    # The rows still count as given, for the notes and for a half-life.
    nothing, width = np.zeros(4), chunk.layout.n_columns + chunk.layout.n_targets
    digest = Digest(0, nothing, np.zeros(width), np.zeros(width), np.zeros((0, width)))
    neutral = np.zeros(width, bool), np.ones(2, bool), False
    return Stream(rule, chunk.layout, digest, chunk.given, *neutral, chunk.span)


def segments_of(chunk: Chunk, rule: Rule, borders: list[int], start: int) -> Segments:
    """One stream for each stretch between `borders`. They and `start` count usable rows only."""
    found: Segments = [None] * (len(borders) - 1)
    inner = np.subtract(borders[1:-1], start)
    first = int(inner.searchsorted(0, "right"))
    if not (inner[first:] < chunk.given).any() or not len(rows := chunk.usable_rows(rule.missing)):
        found[first] = digested(chunk, rule)
        return found
    if (order := time_order(chunk.panel.index) if rule.ordered else None) is not None:
        rows = order[np.isin(order, rows)]
    for i, part in enumerate(np.split(rows, inner.clip(0))):
        if len(part):
            given = len(part) + (chunk.given - len(rows)) * (i == first)
            found[i] = digested(chunk.of_rows(part, given).with_own_span(), rule)
    return found


def merge_segments(a: Segments, b: Segments) -> Segments:
    return list(map(merge_streams, a, b))


def arguments_of(chunks: Iterable[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """(X, y, sample_weight) of each chunk that has rows."""
    if hasattr(chunks, "shape") or isinstance(chunks, str) or not isinstance(chunks, Iterable):
        raise InputError("fit_chunks takes an iterable of tables. For a single table, use fit.")
    for chunk in chunks:
        X, y, weights, *rest = (
            (*chunk, None, None) if isinstance(chunk, tuple) else (chunk, None, None)
        )
        if len(rest) > 2:
            raise InputError("A chunk is X, or a tuple (X, y) or (X, y, sample_weight).")
        if getattr(X, "shape", [1])[0]:
            yield X, y, weights


def feed(
    chunks: Iterable[Any] | Summarised, rule: Rule, borders: list[int] | None = None, start: int = 0
) -> Segments:
    """Without `borders`, all the rows make one segment. The first row is row `start`."""
    if isinstance(chunks, Summarised):
        return chunks.segments(rule, borders)
    borders = borders or [0, np.iinfo(np.int64).max]
    segments: Segments = [None] * (len(borders) - 1)
    layout = None
    for arguments in arguments_of(chunks):
        chunk = chunk_of(*arguments, rule, layout)
        segments = merge_segments(segments, found := segments_of(chunk, rule, borders, start))
        layout, start = chunk.layout, start + sum(s.digest.n_rows for s in found if s is not None)
    return segments


def ready_sample(stream: Stream | None, settings: Settings) -> StreamSample:
    if stream is None or stream.digest.weights.distinct_rows < 2:
        raise InputError("The chunks hold fewer than 2 usable rows, and a variance needs 2.")
    enough_weight(stream.digest.weights)
    return stream.sample(settings)


def stream_after_fit(
    fitted: Fitted, rule: Rule, layout: Layout, of_targets: Scaling | None
) -> Stream:
    """The stream that the rows of a fit amount to, if it kept enough to rebuild that exactly."""
    scaling, spectrum, root = fitted.scaling, fitted.spectrum, None
    if fitted.scatter is not None:
        root = root_by_cholesky(fitted.scatter, len(fitted.scatter))
    if root is None and of_targets is None and spectrum.remainder == 0:
        whole = np.sqrt(spectrum.squares)[:, None] * spectrum.vectors
        root = np.asarray(np.linalg.qr(whole, mode="r"))
    walks = fitted.choice is not None and fitted.choice.of_changes
    if root is None or fitted.filled is not None or fitted.limits is not None or walks:
        raise InputError(
            "partial_fit cannot continue this fit, which did not keep exact moments of its rows. "
            "Pass the first rows to partial_fit or fit_chunks instead of fit."
        )
    rule = replace(rule, center=fitted.settings.center)
    parts = [scaling] if of_targets is None else [scaling, of_targets]
    origin, offset, scale = (
        np.concatenate([getattr(s, name) for s in parts]) for name in ("origin", "offset", "scale")
    )
    digest = Digest(fitted.n_rows, totals_of(fitted.weights), origin, offset, root * scale)
    single = fitted.dtype == np.float32
    flags = np.full(len(origin), single), np.array([single, single])
    return Stream(rule, layout, digest, fitted.n_rows, *flags, fitted.weighted, fitted.span)


class Streaming:
    """The part of an estimator that holds a stream."""

    _stream: Stream | None = None
    _stale = False  # whether rows have come since the last decomposition

    def _rule(self) -> Rule:
        raise NotImplementedError

    def _resumed(self, rule: Rule, chunk: tuple[object, object, object]) -> Stream:
        raise NotImplementedError

    def _solve(self, stream: Stream | None) -> Self:
        raise NotImplementedError

    def _adopt(self, result: Any) -> Self:
        raise NotImplementedError

    def _frozen(self) -> Self:
        """A copy for lazy results, which later fits do not change and which is light to send."""
        fitted_state(self)
        other = copy(self)
        other._stream = None
        return other

    def _add(self, X: object, y: object, sample_weight: object) -> None:
        """Nothing is changed until the chunk has been summarised and merged."""
        rule, stream = self._rule(), self._stream
        if stream is None and "_fitted" in vars(self):
            stream = self._resumed(rule, (X, y, sample_weight))
        if stream is not None and not stream.rule.allows(rule):
            raise InputError("center and half_life cannot change in mid-stream. Clone the model.")
        for arguments in arguments_of([(X, y, sample_weight)]):
            chunk = chunk_of(*arguments, rule, None if stream is None else stream.layout)
            stream = merge_streams(stream, digested(chunk, rule))
            assert stream is not None
            self._hold(stream)

    def _hold(self, stream: Stream) -> Self:
        for name in [name for name in vars(self) if _is_result(name)]:
            delattr(self, name)
        set_labels(self, stream.layout.columns, stream.layout.n_columns, stream.digest.n_rows)
        self._stream, self._stale = stream, True
        return self

    def _saved_state(self) -> dict[str, Any]:
        if self._stale:
            return {"result": None, "stream": self._stream}
        fitted = fitted_state(self)
        return {"result": vars(self).get("_regression", fitted), "stream": self._stream}

    def _restore(self, result: Any, stream: Stream) -> Self:
        self._stream = stream
        return self._hold(stream) if result is None else self._adopt(result)

    if not TYPE_CHECKING:  # a visible __getattr__ would make type checkers accept any name

        def __getattr__(self, name: str) -> Any:
            if self._stale and _is_result(name) and name != "feature_names_in_":
                try:
                    self._solve(self._stream)
                except InputError as error:
                    raise NotFittedError(f"There is no result yet. {error}") from error
            return object.__getattribute__(self, name)


def _is_result(name: str) -> bool:
    return name in _INNER or (name.endswith("_") and not name.startswith("_"))
