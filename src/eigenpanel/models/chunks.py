"""One chunk of a stream: matched to the first by label, weighted and cleaned."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Positions
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.weights import RowWeights, row_weights
from eigenpanel.data.align import aligned, as_columns, matched_columns
from eigenpanel.data.cells import require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.order import ages, span_of, time_order
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.options import counts_of


@dataclass(frozen=True)
class Rule:
    """What must stay the same from chunk to chunk."""

    owner: str
    center: bool
    missing: str
    half_life: float | None = None
    changes: bool = False  # whether the automatic count will want them
    ordered: bool = False  # whether dated chunks must come oldest first

    def allows(self, other: "Rule") -> bool:
        return (self.center, self.half_life) == (other.center, other.half_life)


@dataclass(frozen=True, eq=False)
class Layout:
    columns: pd.Index | None
    n_columns: int
    date_column: object = None
    target_names: pd.Index | None = None
    n_targets: int = 0
    one_target: bool = False

    def require_same(self, other: "Layout") -> None:
        """For chunks that were summarised apart, and so could not be matched to the first."""
        ours, theirs = self.columns, other.columns
        labelled = ours is not None and theirs is not None
        if self.n_columns != other.n_columns or (labelled and not pd.Index(ours).equals(theirs)):
            raise InputError("The chunks do not all have the same columns in the same order.")


@dataclass(frozen=True, eq=False)
class Chunk:
    layout: Layout
    panel: Panel
    targets: Array | None
    single_targets: bool
    weights: RowWeights
    given: int
    span: pd.Index | None

    def of_rows(self, rows: Positions, given: int) -> "Chunk":
        targets = None if self.targets is None else self.targets[rows]
        panel, weights = self.panel.with_rows(rows), self.weights.of_rows(rows)
        return replace(self, panel=panel, targets=targets, weights=weights, given=given)

    def with_own_span(self) -> "Chunk":
        return self if self.span is None else replace(self, span=span_of(self.panel.index))

    def in_time_order(self) -> Array:
        order = time_order(self.panel.index, strict=False)
        X = np.asarray(self.panel.values[:], np.float64)
        return X if order is None else X[order]

    def usable_rows(self, missing: str) -> Positions:
        """All but holidays, rows without a target and, if asked, rows with gaps."""
        panel, strict = self.panel, missing == "error"
        require_finite(panel, "X", gaps=not strict)
        X = panel.values
        gaps = np.zeros((X.shape[0], 1), bool) if isinstance(X, Sparse) else np.isnan(X[:])
        unwanted = gaps.any(axis=1) if missing == "drop" else gaps.all(axis=1)
        if self.targets is not None:
            require_finite(Panel(self.targets, None, panel.index), "y", gaps=not strict)
            unwanted |= np.isnan(self.targets).any(axis=1)
        if (gaps := gaps[~unwanted]).any():
            row = panel.row_name(int(np.flatnonzero(~unwanted)[gaps.any(axis=1).argmax()]))
            raise InputError(
                f"X has a missing value (NaN) in {listing(panel.column_labels[gaps.any(axis=0)])}, "
                f"first at {row}. Filling gaps takes many passes, so it cannot be done in chunks. "
                "Use missing='drop' (--missing drop), or fit all the rows in memory."
            )
        return np.flatnonzero(~unwanted)


def chunk_of(
    X: object, y: object, sample_weight: object, rule: Rule, first: Layout | None
) -> Chunk:
    panel, given, targets = as_panel(X), None, None
    if first is not None:
        panel = matched_columns(panel, first.columns, first.n_columns, rule.owner)
    layout = Layout(panel.columns, panel.shape[1], panel.date_column)
    if rule.owner == "PCR":
        if y is None:
            raise InputError("PCR requires y to be passed, but the target y is None.")
        given, one_target = as_columns(y, "y")
        if first is not None:
            given = matched_targets(given, first.target_names, first.n_targets)
        targets = aligned(given, panel, "y")
        layout = replace(
            layout, target_names=given.columns, n_targets=given.shape[1], one_target=one_target
        )
    rows, n, decay = targets or panel, panel.shape[0], None
    span = span_of(rows.index) if rule.ordered else None
    if rule.half_life is not None:
        decay = 0.5 ** (ages(rows.index, n) / rule.half_life)
    weights = row_weights(n, counts_of(sample_weight, rows, all_zero=True), decay)
    Y = None if targets is None else np.asarray(targets.values, np.float64)
    single = given is not None and given.values.dtype == np.float32
    return Chunk(first or layout, replace(panel, index=rows.index), Y, single, weights, n, span)


def matched_targets(targets: Panel, names: pd.Index | None, count: int) -> Panel:
    if targets.shape[1] != count:
        raise InputError(f"The model has {counted(count, 'target')}, but y has {targets.shape[1]}.")
    labelled = count > 1 and targets.columns is not None and names is not None
    return targets.with_columns(names) if labelled else targets
