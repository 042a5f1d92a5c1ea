"""Returns as the risk model and its backtest take them: in order, with a frequency and a unit."""

from numbers import Real

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.trends import are_levels, roughness
from eigenpanel.data.cells import require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.frequency import TRADING_DAYS, frequency_sentence, rows_per_year
from eigenpanel.data.order import time_order
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, InputTypeError, listing

_HIGHEST_VOLATILITY = 2.0  # a year, of a typical asset in decimals


def returns_panel(returns: object) -> Panel:
    """In float64, oldest first. Prices are refused."""
    panel = as_panel(returns)
    if isinstance(panel.values, Sparse):
        raise InputTypeError("Returns cannot be sparse: a zero would be a return. Pass an array.")
    if (order := time_order(panel.index)) is not None:
        panel = panel.with_rows(order)
    require_finite(panel, "X", gaps=True)
    X = np.asarray(panel.values[:], np.float64)
    if (prices := _prices(X)).any():
        raise InputError(
            f"{listing(panel.column_labels[prices])} look like prices or other levels, not "
            "returns. Pass ep.prepare(prices, 'returns'), or use --transform returns."
        )
    return Panel(X, panel.columns, panel.index, panel.own_index, panel.date_column)


def _prices(X: Array) -> Flags:
    """Levels, if most columns are. A lone one counts if it dwarfs the rest, unlike a bill rate."""
    lowest = np.min(X, axis=0, where=~np.isnan(X), initial=np.inf)
    # A short run of returns may look smooth by chance, but is seldom all positive as well.
    levels = are_levels(X) & ((lowest >= 0) | (roughness(X) < 0.1))
    if 2 * levels.sum() > len(levels) or not levels.any():
        return levels
    sizes = np.nansum(np.abs(X), axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
    return levels & (sizes > 5 * np.median(sizes[~levels]))


def frequency_of(periods_per_year: object, panel: Panel) -> tuple[float, str]:
    """The rows in a year, and a sentence on them. Rows with no value, as at weekends, are none."""
    dates = None if panel.index is None else panel.index[~np.isnan(panel.values[:]).all(axis=1)]
    if isinstance(periods_per_year, str) and periods_per_year == "auto":
        periods = rows_per_year(dates) or TRADING_DAYS
    elif isinstance(periods_per_year, Real) and 0 < float(periods_per_year) < np.inf:
        periods = float(periods_per_year)
    else:
        raise InputError(
            f"periods_per_year must be 'auto' or a number such as 252, not {periods_per_year!r}."
        )
    return periods, frequency_sentence(periods, dates)


def units_of(annual_volatility: float) -> str:
    """A guess from the size of a typical asset's risk. It changes wording, never a number."""
    return "decimal" if annual_volatility < _HIGHEST_VOLATILITY else "percent"


def units_sentence(units: str) -> str:
    looks = "decimals (0.01 is 1%)" if units == "decimal" else "percent (1 is 1%)"
    return f"Figures keep the units of the returns, which look like {looks}."
