"""Sentences on what was skipped, dropped or transformed, which travel with a frame."""

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Flags, Floats
from eigenpanel.data.panel import row_name
from eigenpanel.errors import counted

EMPTY = "with no value"


def notes_of(data: object) -> tuple[str, ...]:
    notes = data.attrs.get("notes", ()) if isinstance(data, pd.DataFrame) else ()
    return tuple(notes) if isinstance(notes, tuple | list) else ()


def noted(frame: pd.DataFrame, *sentences: str) -> pd.DataFrame:
    """Append to `frame.attrs["notes"]`, in place."""
    frame.attrs["notes"] = (*notes_of(frame), *sentences)
    return frame


def without_rows(frame: pd.DataFrame, unwanted: Flags, reason: str) -> pd.DataFrame:
    """Drop rows and say so.

    >>> frame = pd.DataFrame({"a": [1.0, None]}, index=["x", "y"])
    >>> notes_of(without_rows(frame, np.array([False, True]), "with no value"))
    ("Dropped 1 row with no value (row 'y').",)
    """
    if not unwanted.any():
        return frame
    return noted(frame.loc[~unwanted], dropped_rows(frame.index[unwanted], reason))


def dropped_rows(labels: pd.Index, reason: str, count: int | None = None) -> str:
    """With a `count`, `labels` need only start with the first two."""
    count = len(labels) if count is None else count
    which = " and ".join(map(row_name, labels[:2]))
    example = which if count <= 2 else f"the first is {row_name(labels[0])}"
    return f"Dropped {counted(count, 'row')} {reason} ({example})."


def empty_rows(values: Floats) -> Flags:
    """Which rows have no value. In most tables the first column settles it."""
    empty = np.ones(len(values), bool)
    for column in values.T:
        empty &= np.isnan(column)
        if not empty.any():
            break
    return empty


def without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """A row with no value is a holiday, not an observation."""
    return without_rows(frame, frame.isna().all(axis=1).to_numpy(), EMPTY)
