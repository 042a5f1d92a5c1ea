"""The rows seen so far, chunk by chunk, and the sample that they amount to."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags, side_by_side
from eigenpanel.core.auto import count_automatically
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.digest import Digest, digest_of, merge_digests
from eigenpanel.core.eigenvalues import correlation_eigenvalues
from eigenpanel.core.moments import Moments
from eigenpanel.core.threads import threads_for
from eigenpanel.core.wander import Wander, merge_wanders, wander_of
from eigenpanel.data.panel import Panel, row_name
from eigenpanel.errors import InputError, counted
from eigenpanel.models.chunks import Chunk, Layout, Rule
from eigenpanel.models.options import Settings
from eigenpanel.models.sample import AutomaticCount, Sample


@dataclass(frozen=True, eq=False)
class Stream:
    rule: Rule
    layout: Layout
    digest: Digest  # of [X Y]
    given: int  # the rows that came, some of which may have been dropped
    single: Flags  # (P,) which columns have been float32
    all_single: Flags  # (2,) whether all of X has, and all of Y
    weighted: bool
    span: pd.Index | None  # the first and last date, where their order matters
    wander: Wander | None = None

    def sample(self, settings: Settings) -> "StreamSample":
        layout, digest = self.layout, self.digest
        p, dtype = layout.n_columns, np.float32 if self.all_single[0] else np.float64
        # Only the shape and type of these values are read.
        values = np.broadcast_to(
            (digest.origin + digest.offset)[:p].astype(dtype), (digest.n_rows, p)
        )
        panel = Panel(
            values, layout.columns, date_column=layout.date_column, single=self.single[:p]
        )
        notes = dropped_notes(self.given - digest.n_rows)
        targets = digest.root[:, p:] if layout.n_targets else None
        return StreamSample(panel, digest.weights, settings, targets, notes=notes, stream=self)


def dropped_notes(count: int) -> tuple[str, ...]:
    return (f"Dropped {counted(count, 'row')} with a gap or no value.",) if count else ()


def stream_of(chunk: Chunk, rule: Rule) -> Stream:
    """Raises `NotFiniteError` if the chunk has gaps."""
    X, Y = chunk.panel.values, chunk.targets
    joint = X if Y is None else side_by_side(X, Y)
    digest = digest_of(joint, chunk.weights, center=rule.center)
    all_single = np.array([X.dtype == np.float32, chunk.single_targets])
    single = np.zeros(joint.shape[1], bool)
    single[: X.shape[1]] = chunk.panel.single | all_single[0]
    wander = wander_of(chunk.in_time_order()) if rule.changes and rule.center else None
    weighted = chunk.weights.values is not None
    return Stream(
        rule, chunk.layout, digest, chunk.given, single, all_single, weighted, chunk.span, wander
    )


def merge_streams(a: Stream | None, b: Stream | None) -> Stream | None:
    """b's rows come after a's."""
    if a is None or b is None:
        return a or b
    a.layout.require_same(b.layout)
    span = a.span if b.span is None else b.span
    if a.span is not None and b.span is not None:
        if not a.span[-1] < b.span[0]:
            raise InputError(
                f"A chunk starts at {row_name(b.span[0])}, but the rows before it run to "
                f"{row_name(a.span[-1])}. A half-life or folds in time need them oldest first."
            )
        span = a.span[:1].append(b.span[1:])
    wanders = [w for w in (a.wander, b.wander) if w]  # a holiday has none, nor has a `fit`
    half_life = a.rule.half_life
    old = a.digest if half_life is None else a.digest.decayed(0.5 ** (b.given / half_life))
    return replace(
        a,
        digest=merge_digests(old, b.digest),
        given=a.given + b.given,
        single=a.single | b.single,
        all_single=a.all_single & b.all_single,
        weighted=a.weighted or b.weighted,
        span=span,
        wander=reduce(merge_wanders, wanders) if wanders else None,
    )


@dataclass(eq=False)
class StreamSample(Sample):
    stream: Stream = field(kw_only=True)

    @property
    def weighted(self) -> bool:
        return self.stream.weighted

    @property
    def values(self) -> Array:
        raise InputError("Holding out or shuffling cells needs all the rows at once. Use fit.")

    @cached_property
    def automatic(self) -> AutomaticCount:
        digest, wander, p = self.stream.digest, self.stream.wander, self.panel.shape[1]
        if walks := wander is not None and wander.random_walks(digest):
            assert wander is not None and wander.changes is not None
            digest = wander.changes
        options = _root_options(digest, p, self.settings.center)
        found = correlation_eigenvalues(digest.root[:, :p], digest.weights, **options)
        return AutomaticCount(count_automatically(found), walks)

    def decompose(self, wanted: int | float) -> Decomposition:
        return decompose_digest(self.stream.digest, self.panel, wanted, self.settings)


def decompose_digest(
    digest: Digest, panel: Panel, wanted: int | float, settings: Settings
) -> Decomposition:
    R, p = digest.root, panel.shape[1]
    return decompose(
        R[:, :p],
        digest.weights,
        wanted,
        scale=settings.scale,
        targets=R[:, p:] if R.shape[1] > p else None,
        single=panel.single,
        **_root_options(digest, p, settings.center),
    )


def _root_options(digest: Digest, p: int, center: bool) -> dict[str, Any]:
    with threads_for(*sorted(digest.root.shape, reverse=True), full=False):
        moments: Moments = digest.moments(diagonal=len(digest.root) < p)
    return {"center": center, "moments": moments, "rooted": True}
