"""How many rows make a year."""

import numpy as np
import pandas as pd

from eigenpanel.data.order import dates_of, is_dated

TRADING_DAYS = 252.0
_NAMES = {365: "daily", 252: "daily", 52: "weekly", 12: "monthly", 4: "quarterly", 1: "yearly"}


def rows_per_year(index: pd.Index | None) -> float | None:
    """From the usual step between the dates. None without dates.

    >>> [rows_per_year(pd.date_range("2020", periods=30, freq=f)) for f in ("B", "D", "W", "ME")]
    [252.0, 365.0, 52.0, 12.0]
    >>> [rows_per_year(pd.date_range("2020", periods=30, freq=f)) for f in ("2W", "SME")]
    [26.0, 24.0]
    """
    if not is_dated(index) or (dates := dates_of(index)) is None or len(dates) < 2:
        return None
    times = (dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates).sort_values()
    step = float(times.diff().median() / pd.Timedelta(days=1))
    if step < 1.5:  # markets that trade on six days or fewer have a weekend
        days = 365.0 if times.day_of_week.nunique() == 7 else TRADING_DAYS
        return days * float(times.normalize().value_counts().median())
    count = 365.25 / step
    usual = min((52, 26, 24, 12, 4, 2, 1), key=lambda usual: abs(count / usual - 1))
    return float(usual if np.isclose(count, usual, 0.1) else count)


def frequency_sentence(periods: float, index: pd.Index | None) -> str:
    """What a year was taken to be, and why."""
    year = f"a year is {periods:,.4g} rows" if periods != 1 else "a year is one row"
    if (found := rows_per_year(index)) == periods:
        return f"The dates are {_NAMES.get(round(periods), 'spaced evenly')}: {year}."
    if found is None and periods == TRADING_DAYS:
        return f"The rows have no dates, so are taken as daily and oldest first: {year}."
    return f"As given, {year}."
