"""Dask data with too many columns for a scatter matrix: Lanczos on distributed products."""

from dataclasses import dataclass, field
from numbers import Integral
from operator import add
from typing import Any

import numpy as np

from eigenpanel.core.arrays import Array, side_by_side
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.digest import totals_of, weights_of
from eigenpanel.core.implicit import patient_lanczos
from eigenpanel.core.moments import Moments, merge_moments, moments_of
from eigenpanel.core.root import RESOLVED
from eigenpanel.core.scaling import Scaling, Standardized, standardized_moments
from eigenpanel.core.spectrum import Spectrum, sign_flips
from eigenpanel.core.threads import blocks
from eigenpanel.data.cells import naming_bad_cells
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError
from eigenpanel.models.chunks import Chunk, Layout, Rule, chunk_of
from eigenpanel.models.distributed import Blocks
from eigenpanel.models.options import Settings, enough_weight
from eigenpanel.models.sample import Sample
from eigenpanel.models.stream import dropped_notes

_MOST_COLUMNS = 4096  # beyond this, each task's p x p root takes over 128 MB

_Summary = tuple[Layout, Moments, Array, int, bool] | None  # the int counts the usable rows


def needs_products(blocks: Blocks, rule: Rule, n_components: object) -> bool:
    """They find a small number of components. Other fits try the root, which may be refused."""
    p = blocks.n_columns
    few = isinstance(n_components, Integral) and 0 < int(n_components) <= p // 20
    return p > _MOST_COLUMNS and few and rule.half_life is None


@dataclass(eq=False)
class ProductsSample(Sample):
    blocks: Blocks = field(kw_only=True)
    rule: Rule = field(kw_only=True)
    layout: Layout = field(kw_only=True)
    scaling: Scaling = field(kw_only=True)
    dropped: bool = field(kw_only=True)

    @staticmethod
    def of(blocks: Blocks, rule: Rule, settings: Settings) -> "ProductsSample":
        given, summary = blocks.reduce(_summary, _merge, rule)
        if summary is None:
            raise InputError("X has no usable rows.")
        layout, moments, totals, n, single = summary
        p, weights = layout.n_columns, enough_weight(weights_of(totals))
        scaling, _ = standardized_moments(
            moments, weights, center=settings.center, n_scaled=p * settings.scale
        )
        values = np.broadcast_to(scaling.mean[:p].astype("f" if single else "d"), (n, p))
        panel = Panel(values, layout.columns, date_column=layout.date_column)
        targets = np.empty((0, layout.n_targets)) if layout.n_targets else None
        return ProductsSample(
            panel,
            weights,
            settings,
            targets,
            notes=dropped_notes(given - n),
            dropped=n < given,
            blocks=blocks,
            rule=rule,
            layout=layout,
            scaling=scaling,
        )

    def decompose(self, wanted: int | float) -> Decomposition:
        scaling, p, k = self.scaling, self.layout.n_columns, int(wanted)
        trace = float(scaling.sum_squares[:p].sum())

        def apply(v: Array) -> Array:  # [Z Y]'Z v
            return self.blocks.reduce(_product, add, self.rule, self.dropped, scaling, v)

        pairs = patient_lanczos(lambda v: apply(v)[:p] / trace, p, k) if k and trace else None
        if pairs is None or pairs[0][-1] < RESOLVED * pairs[0][0]:
            raise InputError(
                f"Distributed products cannot resolve {k:,} components of these data, as the last "
                "has next to no variance or is one of many near ties. Ask for fewer, or "
                "standardise with scale=True."
            )
        squares, vectors = pairs[0] * trace, pairs[1].T * scaling.varies[:p]
        vectors *= sign_flips(vectors)[:, None]
        projections = np.empty((k, 0))
        if self.layout.n_targets:
            projections = apply(vectors.T)[p:].T / np.sqrt(squares)[:, None]
        spectrum = Spectrum(squares, vectors, max(trace - squares.sum(), 0.0), 0.0)
        return Decomposition(scaling, spectrum, projections)


def _joint(chunk: Chunk) -> Any:
    return (
        chunk.panel.values
        if chunk.targets is None
        else side_by_side(chunk.panel.values, chunk.targets)
    )


def _usable(chunk: Chunk, rule: Rule) -> Chunk:
    rows = chunk.usable_rows(rule.missing)
    return chunk if len(rows) == chunk.given else chunk.of_rows(rows, chunk.given)


def _summary(X: Any, y: Any, weights: Any, start: int, rule: Rule) -> tuple[int, _Summary]:
    """How many rows the block has, and the summary of those that are usable."""
    if not X.shape[0]:
        return 0, None
    chunk = _usable(chunk_of(X, y, weights, rule, None), rule)
    if not (n := chunk.panel.shape[0]):
        return chunk.given, None
    with naming_bad_cells(chunk.panel):
        moments = moments_of(_joint(chunk), chunk.weights.values, diagonal=True)
    single = chunk.panel.values.dtype == np.float32
    return chunk.given, (chunk.layout, moments, totals_of(chunk.weights), n, single)


def _merge(first: tuple[int, _Summary], second: tuple[int, _Summary]) -> tuple[int, _Summary]:
    given, a, b = first[0] + second[0], first[1], second[1]
    if a is None or b is None:
        return given, a or b
    a[0].require_same(b[0])
    return given, (a[0], merge_moments(a[1], b[1]), a[2] + b[2], a[3] + b[3], a[4] and b[4])


def _product(
    X: Any, y: Any, weights: Any, start: int, rule: Rule, dropped: bool, scaling: Scaling, v: Array
) -> Array:
    total = np.zeros((len(scaling.scale), *v.shape[1:]))
    if X.shape[0]:
        chunk = chunk_of(X, y, weights, rule, None)
        chunk = _usable(chunk, rule) if dropped else chunk
        Z = Standardized(_joint(chunk), scaling, chunk.weights.roots, wide=False)
        for rows in blocks(range(Z.length), Z.order, 8):
            B = Z.strip(rows)
            total += B.T @ (B[:, : len(v)] @ v)
    return total
