"""Which lines of a table are its rows, and their labels or dates."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_string_dtype

from eigenpanel.core.arrays import Flags, Positions
from eigenpanel.data.dates import looks_like_a_date

_TOTALS = re.compile(
    r"(?i)((grand )?totals?|sum|average|mean|median|m(in|ax)(imum)?|count|st(d|d?\.? ?dev)\.?):?"
)


def as_labels(column: pa.ChunkedArray) -> pd.Series:
    return column.to_pandas(date_as_object=False, integer_object_nulls=True)


def as_text(column: pa.ChunkedArray) -> pd.Series:
    """Cells without their padding, and whole numbers without a decimal point."""
    return column.cast(pa.string()).fill_null("").to_pandas().str.strip()


def without_totals(labels: pd.Series, first: pa.ChunkedArray) -> pd.Series:
    """Where the dates are not the first column, "Total" stands there and the date is empty."""
    if pa.types.is_string(first.type) and is_string_dtype(labels):
        for row in range(max(len(labels) - 10, 0), len(labels)):
            if not str(labels.iloc[row]).strip() and _TOTALS.fullmatch(cell := str(first[row])):
                labels.iloc[row] = cell
    return labels


def date_labels(parts: dict[str, pa.ChunkedArray]) -> pd.Series:
    """One label per row from the date column, or from the columns that make the date together."""
    if len(parts) == 1:
        [(name, column)] = parts.items()
        return as_labels(column).rename(name or None)
    (name, first), (unit, second), *days = (
        (name, as_text(c).str.removesuffix(".0")) for name, c in parts.items()
    )
    if "time" in unit.lower():
        return (first + " " + second).str.strip().rename(name)
    if unit.lower().startswith("q"):
        second = second.str.replace(r"^(\d)", r"Q\1", regex=True)
    # A month has two digits, so that January to April cannot pass for quarters.
    second = second.str.replace(r"^[Mm](\d)", r"\1", regex=True).str.zfill(2)
    text = first + "-" + second.str.replace(r"^([Qq])0", r"\1", regex=True)
    for _, day in days:
        text += "-" + day.str.zfill(2)
    return text.where(first.str.isdigit(), first).rename("date")


def table_rows(labels: pd.Series | None, has_value: Flags, dated: bool) -> tuple[Positions, int]:
    """The positions of the rows, and how many other lines say something.

    A labelled line with no value is a row, such as a holiday. A blank line, a footer padded with
    separators and a closing line of totals are not.
    """
    is_row, remarks = has_value.copy(), 0
    if labels is not None and has_value.any():
        if not has_value.all():
            text = labels[~has_value].dropna().astype(str).str.strip()
            text = text[text != ""]
            fitting = [t for t in text.unique() if not dated or t.isdigit() or looks_like_a_date(t)]
            is_row[text.index] = text.isin(fitting)
            remarks = int((~is_row[text.index]).sum())
        for row in np.flatnonzero(has_value)[::-1]:
            if not _TOTALS.fullmatch(str(labels.iloc[row]).strip()):
                break
            is_row[row] = False
            remarks += 1
    return np.flatnonzero(is_row), remarks
