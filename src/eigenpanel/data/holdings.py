"""Numbers that belong to columns, such as portfolio weights, matched to them by label."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenpanel.core.arrays import Array
from eigenpanel.data.convert import as_floats
from eigenpanel.data.panel import refuse_duplicates
from eigenpanel.errors import InputError, close_to, counted, listing


def as_list(chosen: object) -> list[object]:
    """Several labels, or one."""
    return (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )


def positions_of(chosen: object, labels: pd.Index, name: str) -> NDArray[np.intp]:
    """Where each of some distinct labels stands."""
    wanted, place = as_list(chosen), {label: j for j, label in enumerate(labels)}
    if not wanted:
        raise InputError(f"{name} is empty. Name some of {listing(labels)}.")
    refuse_duplicates(pd.Index(wanted, dtype=object), name)
    if unknown := [label for label in wanted if label not in place]:
        close = close_to(unknown[0], labels) if isinstance(unknown[0], str) else []
        hint = f"Did you mean {listing(close)}? " * bool(close)
        raise InputError(
            f"The model does not know {listing(unknown)}, named in {name}. {hint}It has "
            f"{listing(labels)}. Correct the names, or fit it with those series too."
        )
    return np.array([place[label] for label in wanted], np.intp)


def as_labelled(values: object) -> pd.Series | None:
    """A mapping, a Series, or a frame of one column or row. None for anything else."""
    if isinstance(values, pd.DataFrame) and 1 in values.shape:
        return values.iloc[:, 0] if values.shape[1] == 1 else values.iloc[0]
    return pd.Series(values, dtype=object) if isinstance(values, Mapping | pd.Series) else None


def by_label(values: object, labels: pd.Index, name: str) -> Array:
    """One number for each label: zero for those left out. A plain array must have them all.

    >>> by_label({"c": 2, "a": 1}, pd.Index(["a", "b", "c"]), "weights")
    array([1., 0., 2.])
    """
    if (given := as_labelled(values)) is None:
        found = as_floats(values, name).astype(np.float64)
        if found.shape != (len(labels),):
            raise InputError(
                f"{name} has shape {found.shape}, but needs {counted(len(labels), 'number')}. "
                "Give them by label, as a dict or a Series, to leave some out."
            )
    else:
        found = np.zeros(len(labels))
        numbers = as_floats(given.to_numpy(object, na_value=np.nan), name)
        found[positions_of(given.index, labels, name)] = numbers
    if (bad := ~np.isfinite(found)).any():
        raise InputError(f"{name} has no finite number for {listing(labels[bad])}. Use 0 for none.")
    return found
