"""Tables whose dates run across the columns, as statistical offices publish them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eigenpanel.data.notes import empty_rows
from eigenpanel.data.panel import refuse_duplicates
from eigenpanel.errors import InputError, listing
from eigenpanel.io.fields import flat_names
from eigenpanel.io.reading import Reading
from eigenpanel.io.roles import is_figure, mostly
from eigenpanel.io.rows import as_text

_FLAGGED = r"([\d:]) [bcdefnprsuz]{1,3}\s*$"  # break, estimated, provisional and so on


def transposed(reading: Reading, across: dict[int, str]) -> pd.DataFrame:
    """Each row is a series. `across` holds the dates, by column."""
    head = reading.source.head
    others = [j for j in reading.columns if j not in across and head.cells(j)]
    others.sort(key=lambda j: mostly(is_figure, head.cells(j)))
    if not others:
        raise InputError("Its dates run across the columns, but no column names the series.")
    refuse_duplicates(pd.Index(across.values()), "The header")
    _drop_flags(reading, across)
    position = {text: j for j, text in across.items()}
    used, values = reading.numbers(position)
    rows = reading.rows(as_text(reading.columns[others[0]]), values)
    if (empty := empty_rows(values)[rows]).any():
        names = as_text(reading.columns[others[0]]).iloc[rows[empty]]
        reading.notes.append(f"Left out {listing(names)}, with no value.")
    rows = rows[~empty]

    naming: list[int] = []
    texts = pd.DataFrame({j: as_text(reading.columns[j]).iloc[rows] for j in others})
    for j in others:
        if not naming or texts.duplicated([*naming, j]).sum() < texts.duplicated(naming).sum():
            naming.append(j)
    levels = list(texts[naming].itertuples(index=False, name=None))
    chosen = reading.choose(flat_names(levels), levels)
    reading.notes.append("The dates run across the columns, so each row became a series.")
    if unused := [head.names[j] for j in others if j not in naming]:
        reading.notes.append(f"Left out the columns {listing(unused)}, which are not dates.")
    index, order = reading.by_date(
        pd.Index(used), np.arange(len(used)), lambda i: f"Column {position[used[i]] + 1}"
    )
    return pd.DataFrame(values[rows[list(chosen.values())]].T[order], index, list(chosen))


def _drop_flags(reading: Reading, across: dict[int, str]) -> None:
    texts = {j: c for j, c in reading.columns.items() if j in across and c.type == pa.string()}
    bare = {j: pc.replace_substring_regex(c, _FLAGGED, r"\1") for j, c in texts.items()}
    if any(not bare[j].equals(texts[j]) for j in texts):
        reading.notes.append("Dropped flags after the numbers, as in '1.5 p'.")
    reading.columns |= bare
