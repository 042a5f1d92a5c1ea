"""From levels to changes: returns, log returns, differences and the FRED-MD codes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.data.calendar import after_long_gaps, trading_rows
from eigenpanel.data.convert import as_panel
from eigenpanel.data.kinds import suggested_transforms
from eigenpanel.data.notes import noted, notes_of
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.names import TRANSFORMS

_DESCRIPTIONS = {
    "diff": "differences, x[t] - x[t-1]",
    "returns": "simple returns, x[t] / x[t-1] - 1",
    "log-returns": "log returns, log(x[t] / x[t-1])",
}
# Each transform as steps. The numbers are the codes of McCracken and Ng (2016).
STEPS: dict[object, tuple[str, ...]] = {
    "none": (),
    **{name: (name,) for name in _DESCRIPTIONS},
    1: (),
    2: ("diff",),
    3: ("diff", "diff"),
    4: ("log",),
    5: ("log", "diff"),
    6: ("log", "diff", "diff"),
    7: ("growth", "diff"),
}


def prepare(
    frame: object,
    transform: str | Mapping[Any, str],
    *,
    codes: object = None,
    others: str = "none",
) -> pd.DataFrame:
    """Sort dated rows oldest first, drop holidays and stray dates, and transform every column.

    `transform` is "returns", "log-returns", "diff", "none", "codes" or "auto". It may also map
    columns to those, and `others` then applies to the rest. "codes" applies the FRED-MD codes 1 to
    7 that were read with the file, or `codes`: a mapping by column, or one for each in order.
    "auto" applies a file's codes, differences yields and takes returns of prices.

    A change is dated by its later row, so the first row goes. A change into or out of a gap is
    missing; nothing is filled. What was done is listed in the result's `attrs["notes"]`.

    >>> days = pd.to_datetime(["2024-01-04", "2024-01-03", "2024-01-02"])
    >>> prepare(pd.DataFrame({"price": [99.0, 110.0, 100.0]}, days), "returns")
                price
    2024-01-03    0.1
    2024-01-04   -0.1
    """
    return prepared(frame, transform, codes, others)[0]


def prepared(
    frame: object, transform: str | Mapping[Any, str], codes: object, others: str
) -> tuple[pd.DataFrame, dict[Hashable, Any]]:
    """The same, and each column's transform or code."""
    table = frame.to_frame() if isinstance(frame, pd.Series) else frame
    named, others = (transform, others) if isinstance(transform, Mapping) else ({}, transform)
    check_transforms(*named.values(), others)
    if codes is not None and not {"codes", "auto"} & {*named.values(), others}:
        raise InputError("codes are only used with the transform 'codes'.")
    levels = noted(as_panel(table).to_frame(), *notes_of(table))
    if unknown := [label for label in named if label not in levels.columns]:
        raise InputError(f"There is no column {listing(unknown)} to transform.")
    codes = codes_of(table) if codes is None else codes
    levels = trading_rows(levels, keep_strays=codes is not None)
    kinds = chosen_kinds(levels, named, others, codes)
    result = transformed(levels, kinds)
    if codes is not None and set(kinds.values()) == {"none"}:
        result.attrs["codes"] = codes  # still to be applied
    return result, kinds


def check_transforms(*kinds: object) -> None:
    for kind in kinds:
        if not isinstance(kind, str) or kind not in TRANSFORMS:
            raise InputError(f"transform must be one of {listing(TRANSFORMS)}, not {kind!r}.")


def chosen_kinds(
    levels: pd.DataFrame, named: Mapping[Any, str], others: str, codes: object
) -> dict[Hashable, Any]:
    """Each column's transform or code. The reason for an automatic choice is noted on `levels`."""
    kinds = {label: named.get(label, others) for label in levels.columns}
    if undecided := [label for label, kind in kinds.items() if kind == "auto"]:
        if codes is None:
            found, reason = suggested_transforms(levels[undecided])
            noted(levels, reason)
        else:
            found = dict.fromkeys(undecided, "codes")
        kinds |= found
    coded = [label for label, kind in kinds.items() if kind == "codes"]
    return kinds | _checked_codes(codes, levels.columns, coded)


def rows_lost(kinds: Iterable[object]) -> int:
    """How many of the first rows have no transformed value."""
    return max(sum(step != "log" for step in STEPS[kind]) for kind in set(kinds))


def codes_of(table: object) -> object:
    """The transformation codes that were read with a file, if any."""
    return table.attrs.get("codes") if isinstance(table, pd.DataFrame) else None


def _checked_codes(codes: Any, columns: pd.Index, wanted: list[Hashable]) -> dict[Hashable, Any]:
    if not wanted:
        return {}
    if codes is None:
        raise InputError("These data came with no transformation codes. Pass them as codes=.")
    if not isinstance(codes, Mapping | pd.Series):
        if len(codes := np.ravel(np.array(codes, object))) != len(columns):
            raise InputError(
                f"There are {len(codes):,} codes for {counted(len(columns), 'column')}."
            )
        codes = dict(zip(columns, codes, strict=True))
    if bad := [label for label in wanted if codes.get(label) not in range(1, 8)]:
        raise InputError(f"There is no transformation code from 1 to 7 for {listing(bad)}.")
    return {label: int(codes[label]) for label in wanted}


def transformed(levels: pd.DataFrame, kinds: Mapping[Hashable, Any]) -> pd.DataFrame:
    groups: dict[Any, list[int]] = {}
    for j, kind in enumerate(kinds.values()):
        groups.setdefault(kind, []).append(j)
    if list(groups) == ["none"]:
        return levels
    lag = rows_lost(groups)
    if len(levels) <= lag:
        raise InputError(f"Changes need at least {lag + 1} rows with values, not {len(levels)}.")

    values, broken = levels.to_numpy(), after_long_gaps(levels.index)
    _refuse_cells(levels, np.isinf(values), "Replace it with a number or NaN.")
    result = np.empty_like(values)
    for kind, positions in groups.items():
        columns = slice(None) if len(groups) == 1 else positions
        x = values[:, columns]
        for step in STEPS[kind]:
            x = _step(step, x, levels.iloc[:, columns], broken)
        result[:, columns] = x
    changes = pd.DataFrame(result[lag:], levels.index[lag:], levels.columns, copy=False)
    noted(changes, *notes_of(levels), *_sentences(levels, groups))
    if lag and broken.any():
        noted(changes, long_gaps_sentence(int(broken.sum()), levels.index[broken.argmax()]))
    return changes


def long_gaps_sentence(count: int, first: object) -> str:
    gaps = counted(count, "long gap")
    return f"Changes across {gaps} in the dates are missing (the first ends {row_name(first)})."


def _step(step: str, x: Array, levels: pd.DataFrame, broken: Flags) -> Array:
    """One step, with NaN where it lacks the row before."""
    if step == "log":
        _refuse_cells(levels, x <= 0, "Its transformation code takes a logarithm.")
        return np.log(x)
    before = np.empty_like(x)
    before[1:], before[0], before[broken] = x[:-1], np.nan, np.nan
    if step == "diff":
        return x - before
    starts = np.zeros_like(x, bool)
    starts[:-1] = ~np.isnan(x[1:] + before[1:])
    if step == "growth":
        _refuse_cells(levels, (x == 0) & starts, "A growth rate cannot start from zero.")
        return x / before - 1
    # A simple return may end at zero, a total loss, but cannot start there.
    invalid = (x < 0) | ((x == 0) & (starts | (step == "log-returns")))
    _refuse_cells(
        levels, invalid, "Returns need positive prices. Use 'diff' for rates and spreads."
    )
    returns = (x - before) / before
    return returns if step == "returns" else np.log1p(returns)


def _sentences(levels: pd.DataFrame, groups: Mapping[Any, list[int]]) -> list[str]:
    dated = isinstance(levels.index, pd.DatetimeIndex | pd.PeriodIndex)
    order = "" if dated else ", taking the undated rows to run oldest first"
    found = [
        f"Took {text}{'' if len(groups) == 1 else f', of {listing(levels.columns[groups[kind]])}'}"
        for kind, text in _DESCRIPTIONS.items()
        if kind in groups
    ]
    if coded := sum(len(columns) for kind, columns in groups.items() if isinstance(kind, int)):
        found.append(f"Applied the transformation codes of {coded:,} series")
    return [f"{sentence}{order}." for sentence in found]


def _refuse_cells(frame: pd.DataFrame, invalid: Flags, remedy: str) -> None:
    if invalid.any():
        row, column = np.unravel_index(invalid.argmax(), invalid.shape)
        raise InputError(
            f"Column {listing([frame.columns[column]])} is {frame.iat[row, column]:g} at "
            f"{row_name(frame.index[row])}. {remedy}"
        )
