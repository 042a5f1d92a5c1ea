"""The targets of `eigenpanel forecast`, and what is forecast of each."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from eigenpanel.cli.loading import Loaded, load, names_in
from eigenpanel.data.notes import noted
from eigenpanel.data.transforms import STEPS
from eigenpanel.io.source import matching_names

# What a sum of a series' rows is, by the steps that made the series.
_SUMS = {
    ("diff",): "change",
    ("log", "diff"): "log change",
    ("log-returns",): "log return",
    ("returns",): "return, without compounding",
    ("diff", "diff"): "change in its one-row change",
    ("log", "diff", "diff"): "change in its growth rate",
    ("growth", "diff"): "change in its growth rate",
}


def load_targets(
    targets: Sequence[str], outcome: str | None, horizon: int, *, columns: str | None, **source: Any
) -> tuple[Loaded, dict[str, str]]:
    """The panel, which includes the targets, and "point" or "sum" for each of those."""
    wanted = None if columns is None else [*names_in(columns), *targets]
    data, kinds = load(columns=wanted, **source), {}
    for name in matching_names(list(targets), list(data.frame.columns)):
        meaning = _SUMS.get(STEPS[data.kinds[name]])
        kinds[name] = outcome or ("sum" if meaning else "point")
        if meaning and outcome is None:
            other = " --outcome point forecasts the last row's alone." * (horizon > 1)
            noted(
                data.frame,
                f"{name!r} was turned into changes, so the forecast is of its cumulative "
                f"{meaning}.{other}",
            )
    return data, kinds


def origin_of(text: str | None, index: pd.Index) -> int | str | None:
    """Undated rows may be numbered."""
    numbered = text and text.isdecimal() and not isinstance(index, pd.DatetimeIndex)
    return int(text) if text and numbered else text
