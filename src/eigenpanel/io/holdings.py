"""A file with one number for each name, such as a portfolio's weights."""

from pathlib import Path

import numpy as np
import pandas as pd

from eigenpanel.data.notes import notes_of
from eigenpanel.data.order import is_dated
from eigenpanel.errors import InputError, listing
from eigenpanel.io.table import read_table


def read_holdings(path: str) -> pd.Series:
    """From a column of names and one of numbers, or from one row of numbers under the names."""
    table = read_table(path)
    notes = notes_of(table)
    if lacking := [note for note in notes if "with no value" in note]:
        raise InputError(f"Every name in {path} needs a number; use 0 for none. {lacking[0]}")
    holdings = _by_name(table, path)
    if not any("the % sign" in note for note in notes):
        return holdings
    if Path(path).read_bytes().count(b"%") < np.count_nonzero(holdings):
        raise InputError(
            f"Only some numbers in {path} have a % sign. Write them all as 0.5 or 50%."
        )
    return holdings / 100


def _by_name(table: pd.DataFrame, path: str) -> pd.Series:
    unnamed = pd.api.types.is_integer_dtype(table.index)
    if not (unnamed or is_dated(table.index)) and table.shape[1] == 1:
        return table.iloc[:, 0]
    if len(table) == 1:
        return table.iloc[0]
    if unnamed and table.shape[1] == 2:  # the names are numbers too: tenors, or Tokyo's tickers
        return table.iloc[:, 1].set_axis([f"{name:.15g}" for name in table.iloc[:, 0]])
    raise InputError(
        f"{path} must have a header, a column of names and one column of numbers. Its columns of "
        f"numbers are {listing(table.columns)}."
    )
