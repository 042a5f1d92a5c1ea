"""Yields as `curve_pca` takes them: levels in basis points, with their maturities."""

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.core.trends import roughness
from eigenpanel.data.cells import require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.frequency import TRADING_DAYS, rows_per_year
from eigenpanel.data.holdings import as_labelled, as_list, positions_of
from eigenpanel.data.tenors import tenor_of
from eigenpanel.data.transforms import prepare
from eigenpanel.errors import InputError, listing
from eigenpanel.models.options import choice

BASIS_POINTS = {"percent": 100.0, "decimal": 10_000.0, "bp": 1.0}
_SPELLINGS = {"%": "percent", "decimals": "decimal", "bps": "bp", "basis points": "bp"}
# Beyond these, in basis points, no curve lies or moves in a year. The wrong unit is 100 times off.
_HIGHEST, _WILDEST, _LOWEST, _CALMEST = 10_000, 3000, 35, 8


def checked_units(units: object) -> str:
    name = _SPELLINGS.get(str(units).lower().replace("_", " "), units)
    return choice("units", name, list(BASIS_POINTS))


def curve_levels(yields: object, units: str, tenors: object) -> tuple[pd.DataFrame, Array]:
    """The levels, oldest row first, and their maturities in years."""
    panel = as_panel(yields, "yields")
    if panel.columns is None and tenors is None:
        raise InputError("yields has no column names. Give the maturities in years as tenors=.")
    require_finite(panel, "yields", gaps=True)
    years = _maturities(panel.column_labels, tenors)
    frame = panel.to_frame().astype(np.float64)
    if frame.columns.equals(pd.RangeIndex(len(years))):  # positions, which would pass for years
        frame = frame.set_axis(years, axis=1)
    levels = prepare(frame, "none")
    if len(levels) < 3:
        raise InputError(f"A curve needs at least 3 rows of yields, not {len(levels)}.")
    _require_levels_in(levels, units)
    return levels * BASIS_POINTS[units], years


def _maturities(labels: pd.Index, tenors: object) -> Array:
    names = list(labels)
    if (given := as_labelled(tenors)) is not None:
        for j, tenor in zip(positions_of(given.index, labels, "tenors"), given, strict=True):
            names[j] = tenor
    elif tenors is not None and len(names := as_list(tenors)) != len(labels):
        raise InputError(f"There are {len(names)} tenors for {len(labels)} columns.")
    years = np.array([tenor_of(name) for name in names], np.float64)
    if (unread := np.isnan(years)).any():
        raise InputError(
            f"Cannot read a maturity from {listing(labels[unread])}. Use names such as '3M', '10Y' "
            "or 2.5 (years), pass tenors=, or leave those columns out (--exclude)."
        )
    if (repeated := pd.Index(years).duplicated(keep=False)).any():
        raise InputError(f"{listing(labels[repeated])} repeat a maturity. Keep one curve.")
    if len(years) < 2:
        raise InputError(f"A curve needs at least 2 tenors, but there is only {listing(labels)}.")
    return years


def _require_levels_in(levels: pd.DataFrame, units: str) -> None:
    Y = levels.to_numpy()
    centred = (levels.mean().abs() < levels.std() / 2).to_numpy()
    if len(Y) >= 20 and 2 * np.count_nonzero(centred & (roughness(Y) > 1)) > Y.shape[1]:
        raise InputError("These look like changes. Pass the levels of the yields.")
    typical, highest = levels.abs().median().median(), levels.abs().max().max()
    year = (rows_per_year(levels.index) or TRADING_DAYS) ** 0.5
    moves = levels.diff().abs().mean().median() * 1.25 * year  # a Gaussian's deviation

    def plausible(gain: float) -> bool:
        large = typical * gain > _HIGHEST or moves * gain > _WILDEST
        return not (large or (highest * gain < _LOWEST and 0 < moves * gain < _CALMEST))

    if not plausible(gain := BASIS_POINTS[units]):
        others = " or ".join(repr(name) for name, size in BASIS_POINTS.items() if plausible(size))
        remedy = f"Set units (--units) to {others}." if others else "Check that they are yields."
        raise InputError(
            f"With units={units!r}, the typical yield would be {typical * gain / 100:.3g}% and "
            f"move {moves * gain:,.1f} basis points in a year. {remedy}"
        )
