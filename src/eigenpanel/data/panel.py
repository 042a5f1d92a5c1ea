"""A table of numbers together with its labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Flags, Matrix, Positions, SideBySide
from eigenpanel.core.sparse import Sparse
from eigenpanel.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Panel:
    """Rows are observations. Labels are None where the input had none."""

    values: Matrix  # may share memory with the input, so it is never written to
    columns: pd.Index | None = None
    index: pd.Index | None = None  # the date column, or else the frame's own index
    own_index: pd.Index | None = None  # a pandas frame's index, whether or not it has dates
    date_column: object = None  # the label of the column that became the index
    single: Flags | bool = False  # the columns that were float32, if they were mixed with others

    @property
    def shape(self) -> tuple[int, int]:
        n, p = self.values.shape
        return n, p

    @property
    def column_labels(self) -> pd.Index:
        return pd.RangeIndex(self.shape[1]) if self.columns is None else self.columns

    @property
    def row_labels(self) -> pd.Index:
        return pd.RangeIndex(self.shape[0]) if self.index is None else self.index

    def row_name(self, position: int) -> str:
        """A row as a message names it."""
        return row_name(position if self.index is None else self.index[position])

    def to_frame(self, *, copy: bool = True) -> pd.DataFrame:
        return pd.DataFrame(self.values[:], index=self.index, columns=self.columns, copy=copy)

    def with_rows(self, rows: Positions) -> "Panel":
        index, own = (None if i is None else i[rows] for i in (self.index, self.own_index))
        X = self.values
        return replace(
            self,
            values=Sparse(X.rows[rows]) if isinstance(X, Sparse) else X[rows],
            index=index,
            own_index=own,
        )

    def with_columns(self, columns: pd.Index) -> "Panel":
        """The same data with its columns, which must be exactly these, in this order."""
        assert self.columns is not None
        if self.columns.equals(columns):
            return self
        position, expected = {label: j for j, label in enumerate(self.columns)}, set(columns)
        missing = [label for label in columns if label not in position]
        extra = [label for label in position if label not in expected]
        if missing or extra:
            lacks = f" It lacks {listing(missing)}." if missing else ""
            adds = f" It also has {listing(extra)}." if extra else ""
            raise InputError(
                f"X does not have the columns that the model expects.{lacks}{adds}"
                " Pass exactly the model's columns, in any order."
            )
        values, positions = self.values, [position[label] for label in columns]
        if isinstance(values, SideBySide):
            values = SideBySide(tuple(values.groups[j] for j in positions), values.dtype)
        else:
            values = np.take(values[:], positions, axis=1)
        return replace(self, values=values, columns=columns)


def row_name(label: Any) -> str:
    """A date without its midnight, or 'row' and any other label.

    >>> row_name(pd.Timestamp("2024-01-31")), row_name("Alaska")
    ('2024-01-31', "row 'Alaska'")
    """
    if isinstance(label, pd.Timestamp | pd.Period):
        return str(label).removesuffix(" 00:00:00")
    return f"row {listing([label])}"


def refuse_duplicates(labels: pd.Index, what: str) -> None:
    if not labels.is_unique:
        repeated = listing(labels[labels.duplicated()].unique())
        raise InputError(f"{what} has duplicate labels: {repeated}. Rename or drop the repeats.")
