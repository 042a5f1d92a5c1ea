"""Columns, targets and weights, matched by label."""

import warnings
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from eigenpanel.data.convert import as_floats, as_panel, is_dask
from eigenpanel.data.order import DATE_KINDS, dates_of
from eigenpanel.data.panel import Panel, row_name
from eigenpanel.errors import DataWarning, InputError, counted


def as_columns(values: Any, name: str) -> tuple[Panel, bool]:
    """One or several series as a panel, and whether the input was one-dimensional."""
    values = values.compute() if is_dask(values) else values  # with its labels
    if isinstance(values, pd.Series):
        return as_panel(values.to_frame(name if values.name is None else values.name), name), True
    if not isinstance(values, np.ndarray) and nw.dependencies.is_into_dataframe(values):
        return as_panel(values, name), False
    array = as_floats(values, name)
    return as_panel(array[:, None] if array.ndim == 1 else array, name), array.ndim == 1


def aligned(other: Panel, panel: Panel, name: str) -> Panel:
    """`other` in float64 and in the row order of `panel`: by label if both have labels.

    The result has the row labels of `panel`, and keeps its own where `panel` has none.
    """
    values = np.asarray(other.values[:], np.float64)
    ours, theirs = _shared_labels(panel, other)
    if ours is None or theirs is None or ours.equals(theirs):
        if len(values) != panel.shape[0]:
            raise InputError(
                f"{name} has {counted(len(values), 'row')} but X has {panel.shape[0]:,}. "
                "They must have the same rows."
            )
        index = other.index if panel.index is None else panel.index
        own_index = other.own_index if panel.own_index is None else panel.own_index
        return Panel(values, other.columns, index, own_index)
    if not (ours.is_unique and theirs.is_unique):
        raise InputError(
            f"{name} and X have different row labels with duplicates, so their rows cannot be "
            "matched. Give both the same index."
        )
    positions = theirs.get_indexer(ours)
    for only, owner in (ours[positions < 0], "X"), (theirs[~theirs.isin(ours)], name):
        if len(only):
            raise InputError(
                f"{name} and X are matched by row label, but {owner} alone has "
                f"{counted(len(only), 'label')}, first {row_name(only[0])}. Select the same rows "
                f"from both, or pass {name} as an array to match by position."
            )
    return Panel(values[positions], other.columns, panel.index, panel.own_index)


def _shared_labels(panel: Panel, other: Panel) -> tuple[pd.Index | None, pd.Index | None]:
    """Dates if both have them. Otherwise the frames' own indexes, as for df[cols] and df["y"]."""
    indexes = panel.index, other.index
    if any(index is not None and index.inferred_type in DATE_KINDS for index in indexes):
        ours, theirs = (None if isinstance(i, pd.MultiIndex) else dates_of(i) for i in indexes)
        if ours is not None and theirs is not None:
            return ours, theirs
    return panel.own_index, other.own_index


def matched_columns(panel: Panel, columns: pd.Index | None, count: int, owner: str) -> Panel:
    """The panel with the `count` columns of a fit, in its order: by label if both have labels."""
    if columns is not None and panel.columns is not None:
        return panel.with_columns(columns)
    if panel.shape[1] != count:
        raise InputError(
            f"X has {panel.shape[1]} features, but {owner} is expecting {count} features as input."
        )
    labels = panel.columns if columns is None else columns
    if labels is not None and not labels.equals(pd.RangeIndex(count)):
        if columns is None and set(labels) == set(range(count)):
            return panel.with_columns(pd.RangeIndex(count))
        if columns is None:
            cause = f"X has feature names, but {owner} was fitted without feature names"
        else:
            cause = f"X does not have valid feature names, but {owner} was fitted with them"
        warnings.warn(f"{cause}, so columns are matched by position.", DataWarning, 5)
    return panel
