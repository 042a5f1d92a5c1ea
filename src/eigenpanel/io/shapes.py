"""A frame from a table in one of three shapes: wide, long, or with its dates across the top."""

import re
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eigenpanel.core.arrays import Array, Positions
from eigenpanel.data.dates import looks_like_a_date
from eigenpanel.errors import InputError, listing
from eigenpanel.io.fields import flat_names, is_close
from eigenpanel.io.long import Keys, find_keys, pivot, possible_keys
from eigenpanel.io.numbers import is_blank, is_row_numbers, is_words
from eigenpanel.io.reading import Reading
from eigenpanel.io.roles import ID_NAME, dates_across, is_text, mostly
from eigenpanel.io.rows import (
    as_labels,
    date_labels,
    without_totals,
)
from eigenpanel.io.source import Head, Plain, has_names, matching_names
from eigenpanel.io.transposed import transposed

_ROW_NUMBER_NAME = re.compile(r"(?i)index|idx|row|obs|n[or]\.?|num|#|\.\.\.1|level_0|rownames")
_VALUE_NAME = re.compile(r"(?i)(obs[\s_])?value")


def to_frame(reading: Reading) -> pd.DataFrame:
    head, asked = reading.source.head, reading.options
    if reading.source.plain:
        return _plain(reading, reading.source.plain)
    _refuse_several_dates(head)
    everything, keys = range(len(head.names)), possible_keys(head)
    across = {} if head.dates or asked.digit_names else dates_across(head.names)
    if 2 * len(across) > sum(not is_text(head.cells(j)) for j in everything if across):
        reading.load(everything)
        return transposed(reading, across)
    series = [name for j, name in enumerate(head.names) if j not in head.dates]
    if asked.columns and has_names(asked.columns, series) and not keys and asked.field is None:
        kept = {"", *matching_names(asked.columns, list(dict.fromkeys(series)))}
        reading.load([*(head.dates or [0]), *(j for j in everything if head.names[j] in kept)])
    else:
        reading.load(everything)
    if not head.dates:
        return _wide(reading, None)
    reading.drop_footer()
    labels = date_labels({head.names[j]: reading.columns[j] for j in head.dates})
    labels = without_totals(labels, next(iter(reading.columns.values())))
    if len(head.dates) > 1:
        reading.notes.append(f"Made the dates from {listing(head.names[j] for j in head.dates)}.")
    found = find_keys(head, labels, {j: reading.columns[j] for j in keys})
    return _long(reading, labels, found) if found else _wide(reading, labels)


def _refuse_several_dates(head: Head) -> None:
    """Series that each have their own dates do not share rows."""
    own = head.names[head.dates[0]] if head.dates else ""
    again = re.compile(rf"{re.escape(own)}([._ ]*\d+)?")  # as programs number repeated names
    starts = [j for j in range(len(head.names)) if _runs_through_dates(head.cells(j))]
    step = starts[1] if len(starts) > 1 else 0
    # Blocks of a date and its series fill the table, perhaps with empty columns in between.
    blocks, rest = divmod(len(head.names) + (step > 2 and not head.cells(step - 1)), step or 1)
    in_blocks = step > 1 and not rest and starts == [step * i for i in range(blocks)]
    for j, parts in enumerate(head.levels or [(name,) for name in head.names]):
        if head.dates and j not in head.dates:
            repeated = own and any(map(again.fullmatch, parts))
            unnamed = (
                j > head.dates[0] and not any(parts) and mostly(looks_like_a_date, head.cells(j))
            )
            if repeated or unnamed or in_blocks:
                raise InputError("It has several date columns. Join the series on one of them.")


def _runs_through_dates(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) >= 5 and all(map(looks_like_a_date, cells))


def _wide(reading: Reading, labels: pd.Series | None) -> pd.DataFrame:
    head, columns = reading.source.head, reading.columns
    taken = {*head.dates, *head.index}
    if labels is None and (head.index or not head.names[0] or is_words(columns[0])):
        first = head.index[0] if head.index else 0
        labels = as_labels(_trimmed(columns[first])).rename(head.names[first] or None)
        taken.add(first)
    named = [j for j, name in enumerate(head.names) if name and j not in taken]
    if reading.options.columns is None:
        named = _without_ids(reading, named)
    levels = [head.levels[j] for j in named] if head.levels else ()
    nameless = _nameless_text(reading, taken)
    chosen = reading.choose([head.names[j] for j in named], levels)
    series = {name: named[i] for name, i in chosen.items()}
    names, values = reading.numbers(series | ({} if reading.options.columns else nameless))
    rows = reading.rows(labels, values)
    if labels is not None and len(rows) < len(labels):
        labels = labels.iloc[rows]
    index = pd.RangeIndex(len(rows)) if labels is None else pd.Index(labels)
    if head.dates:
        index, rows = reading.by_date(index, rows, reading.body.where)
    return _frame(values, rows, index, names)


def _plain(reading: Reading, table: Plain) -> pd.DataFrame:
    reading.load([])
    chosen, values = reading.choose(reading.source.head.names[1:]), table.values
    if (kept := list(chosen.values())) != list(range(values.shape[1])):
        values = values[:, kept]
    reading.blank_sentinels(values)
    index, rows = reading.by_date(table.dates, np.arange(len(values)), reading.body.where)
    return _frame(values, rows, index, list(chosen))


def _frame(values: Array, rows: Positions, index: pd.Index, names: list[str]) -> pd.DataFrame:
    in_place = np.array_equal(rows, np.arange(len(values)))
    return pd.DataFrame(values if in_place else values[rows], index, names, copy=False)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column) if pa.types.is_string(column.type) else column


def _nameless_text(reading: Reading, taken: set[int]) -> dict[str, int]:
    """The columns of words that have no name. One of numbers is refused."""
    found = {}
    for j, column in reading.columns.items():
        if not reading.source.head.names[j] and j not in taken:
            row_numbers = j < 3 and is_row_numbers(column)  # as pandas writes them
            if is_words(column):
                found[f"column {j + 1}"] = j
            elif not (row_numbers or is_blank(column)):
                raise InputError(f"Column {j + 1} has numbers but no name. Name it in the header.")
    return found


def _without_ids(reading: Reading, series: list[int]) -> list[int]:
    """Leave out identifiers and row numbers, where both the name and the cells say so."""
    head, ids = reading.source.head, []
    for j in series:
        name, cells = head.names[j], head.cells(j)
        if len(cells) > 2 and all(cell.isdecimal() and len(cell) < 20 for cell in cells):
            steps = {int(b) - int(a) for a, b in pairwise(cells)}
            counts = steps == {1} and int(cells[0]) < 2
            # Among dated series, "ID" may be Indonesia, which moves in other ways.
            identifies = steps in ({0}, {1}) or not head.dates
            if (identifies and ID_NAME.fullmatch(name)) or (
                counts and _ROW_NUMBER_NAME.fullmatch(name)
            ):
                ids.append(j)
            elif counts and len(cells) >= 10:
                reading.notes.append(f"Kept {name!r} as a series, though it counts the rows.")
    if ids:
        names = listing(head.names[j] for j in ids)
        reading.notes.append(f"Left out {names}, as identifiers. --columns can ask for them.")
    return [j for j in series if j not in ids]


def _long(reading: Reading, labels: pd.Series, keys: Keys) -> pd.DataFrame:
    head, columns = reading.source.head, reading.columns
    fields = [
        j
        for j, name in enumerate(head.names)
        if name and j not in {*head.dates, *head.index, *keys.columns}
        if not (ID_NAME.fullmatch(name) or is_words(columns[j]) or is_blank(columns[j]))
    ]
    plain = [j for j in fields if _VALUE_NAME.fullmatch(head.names[j])]
    if plain and not reading.options.field and not any(is_close(head.names[j]) for j in fields):
        fields = plain  # the other columns of numbers describe it
    pairs = list(product(range(len(keys.series)), fields))
    levels = [(*keys.series[key], head.names[j]) for key, j in pairs]
    by = listing(head.names[j] for j in keys.columns)
    source = f", from {head.names[fields[0]]!r}" if len(fields) == 1 else ""
    reading.notes.append(f"Pivoted the long format to one series for each {by}{source}.")
    spellings = pd.Index(map(" ".join, keys.series))
    plainly = spellings.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if len(alike := spellings[plainly.duplicated(keep=False)]):
        reading.notes.append(f"Kept these apart, though their names are alike: {listing(alike)}.")
    chosen = {name: pairs[i] for name, i in reading.choose(flat_names(levels), levels).items()}
    used, values = reading.numbers({head.names[j]: j for _, j in chosen.values()})
    chosen = {name: (key, j) for name, (key, j) in chosen.items() if head.names[j] in used}
    rows, where = reading.rows(labels, values), reading.body.where
    # Each date is parsed once, however many series share it.
    day, distinct = pd.Index(labels.iloc[rows]).factorize(use_na_sentinel=False)
    dates = reading.dates(distinct.rename(labels.name), lambda i: where(rows[(day == i).argmax()]))
    wanted = [(key, used.index(head.names[j])) for key, j in chosen.values()]
    index, wide = pivot(keys, rows, dates[day], values, wanted, where)
    return pd.DataFrame(wide, index, list(chosen), copy=False)
