"""The target of a regression, matched to the rows of X."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenpanel.core.arrays import Array, Positions
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.align import aligned, as_columns
from eigenpanel.data.cells import require_finite
from eigenpanel.data.notes import dropped_rows
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError
from eigenpanel.models.options import enough_weight, weights_for


@dataclass(frozen=True, eq=False)
class Paired:
    """The rows of X and y that have a target."""

    panel: Panel
    targets: Panel
    one_target: bool  # whether y was a vector
    dtype: np.dtype[Any]  # of y
    given: Panel  # y with all its rows
    rows: Positions | None  # among those, if any lacked a target
    note: str | None

    @property
    def Y(self) -> Array:
        return np.asarray(self.targets.values, np.float64)

    def weights(self, sample_weight: object) -> RowWeights:
        weights = weights_for(self.given, sample_weight)
        if self.rows is None:
            return weights
        if len(self.rows) < 2:
            raise InputError("y has a value in only one row, and a fit needs at least 2.")
        return enough_weight(weights.of_rows(self.rows))


def paired(panel: Panel, y: object, *, gaps: bool) -> Paired:
    """Rows with a missing target are dropped if there may be `gaps`, and otherwise refused."""
    if y is None:
        raise InputError("PCR requires y to be passed, but the target y is None.")
    columns, one_target = as_columns(y, "y")
    given, dtype = aligned(columns, panel, "y"), columns.values.dtype
    if np.isfinite(values := given.values[:]).all():
        return Paired(panel, given, one_target, dtype, given, None, None)
    require_finite(given, "y", gaps=gaps)
    if (missing := np.isnan(values).any(axis=1)).all():
        raise InputError("y has a missing value (NaN) in every row.")
    rows, note = (
        np.flatnonzero(~missing),
        dropped_rows(given.row_labels[missing], "without a target"),
    )
    return Paired(
        panel.with_rows(rows), given.with_rows(rows), one_target, dtype, given, rows, note
    )
