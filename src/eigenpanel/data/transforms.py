"""From levels to changes: returns, log returns, differences and the FRED-MD codes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.products import pass_cost
from eigenpanel.core.threads import blocks, in_parts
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
) -> tuple[pd.DataFrame, dict[Hashable, Any] | str]:
    """The same, and each column's transform or code, or the one transform of them all."""
    table = frame.to_frame() if isinstance(frame, pd.Series) else frame
    named, others = (transform, others) if isinstance(transform, Mapping) else ({}, transform)
    check_transforms(*named.values(), others)
    if codes is not None and not {"codes", "auto"} & {*named.values(), others}:
        raise InputError("codes are only used with the transform 'codes'.")
    levels = noted(as_panel(table).to_frame(copy=False), *notes_of(table))
    if unknown := [label for label in named if label not in levels.columns]:
        raise InputError(f"There is no column {listing(unknown)} to transform.")
    codes = codes_of(table) if codes is None else codes
    levels = trading_rows(levels, keep_strays=codes is not None)
    alike = not named and others in STEPS  # then nothing need be done for each of many columns
    kinds = others if alike else chosen_kinds(levels, named, others, codes)
    result = transformed(levels, kinds)
    if result is levels:
        result = result.copy()
        result.attrs |= {} if codes is None else {"codes": codes}  # still to be applied
    return result, kinds


def check_transforms(*kinds: object) -> None:
    for kind in kinds:
        if not isinstance(kind, str) or kind not in TRANSFORMS:
            raise InputError(f"transform must be one of {listing(TRANSFORMS)}, not {kind!r}.")


def chosen_kinds(
    levels: pd.DataFrame, named: Mapping[Any, str], others: str, codes: object
) -> dict[Hashable, Any]:
    """Each column's transform or code. The reason for an automatic choice is noted on `levels`."""
    kinds = dict.fromkeys(levels.columns.tolist(), others)
    kinds.update(named)
    if not {"auto", "codes"} & {others, *named.values()}:
        return kinds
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


def transformed(levels: pd.DataFrame, kinds: Mapping[Hashable, Any] | str) -> pd.DataFrame:
    each = [kinds] if isinstance(kinds, str) else list(kinds.values())
    groups: dict[Any, Any] = dict.fromkeys(each, range(levels.shape[1]))
    if len(groups) > 1:
        groups = {kind: [j for j, own in enumerate(each) if own == kind] for kind in groups}
    if list(groups) == ["none"]:
        return levels
    lag = rows_lost(groups)
    if len(levels) <= lag:
        raise InputError(f"Changes need at least {lag + 1} rows with values, not {len(levels)}.")

    values, broken = levels.to_numpy(), after_long_gaps(levels.index)
    lowest = np.fmin.reduce(values, None)
    if np.isinf(lowest) or np.isinf(np.fmax.reduce(values, None)):
        _refuse_cells(levels, np.isinf(values), "Replace it with a number or NaN.")

    def changes_of(kind: Any, x: Array) -> Array:
        if STEPS[kind] and not lowest > 0:
            _require_signs(STEPS[kind][0], x, levels.iloc[:, groups[kind]], broken)
        for step in STEPS[kind]:
            x = _step(step, x, broken)
        return x[lag - len(levels) :]

    if len(groups) == 1 and STEPS[each[0]]:
        result = changes_of(each[0], values)
    else:
        result = np.empty_like(values[lag:])
        for kind, columns in groups.items():
            result[:, columns] = changes_of(kind, values[:, columns])
    changes = pd.DataFrame(result, levels.index[lag:], levels.columns, copy=False)
    noted(changes, *notes_of(levels), *_sentences(levels, groups))
    if lag and broken.any():
        noted(changes, long_gaps_sentence(int(broken.sum()), levels.index[broken.argmax()]))
    return changes


def long_gaps_sentence(count: int, first: object) -> str:
    gaps = counted(count, "long gap")
    return f"Changes across {gaps} in the dates are missing (the first ends {row_name(first)})."


def _step(step: str, x: Array, broken: Flags) -> Array:
    """A change loses the first row, and is NaN across a long gap in the dates."""
    if step == "log":
        return np.log(x)
    changes = np.empty_like(x[1:])
    later, earlier, out = (
        a.T if x.strides[0] < x.strides[1] else a for a in (x[1:], x[:-1], changes)
    )

    def of_part(part: range) -> None:
        for lines in blocks(part, out.shape[1], 1):
            found = np.subtract(later[lines], earlier[lines], out=out[lines])
            if step != "diff":
                found /= earlier[lines]
            if step == "log-returns":
                np.log1p(found, out=found)

    with np.errstate(divide="ignore", invalid="ignore"):  # from a zero across such a gap
        in_parts(of_part, len(out), pass_cost(len(out), out.shape[1], 30))
    changes[broken[len(broken) - len(changes) :]] = np.nan
    return changes


def _require_signs(step: str, x: Array, levels: pd.DataFrame, broken: Flags) -> None:
    if step == "log":
        _refuse_cells(levels, x <= 0, "Its transformation code takes a logarithm.")
    elif step != "diff":
        starts = x == 0
        starts[:-1] &= ~(np.isnan(x[1:]) | broken[1:, None])
        starts[-1] = False
        if step == "growth":
            _refuse_cells(levels, starts, "A growth rate cannot start from zero.")
        else:  # a simple return may end at zero, a total loss, but cannot start there
            invalid = x <= 0 if step == "log-returns" else (x < 0) | starts
            remedy = "Returns need positive prices. Use 'diff' for rates and spreads."
            _refuse_cells(levels, invalid, remedy)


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
