"""Forecasts made through time, and how they compare with a benchmark."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenpanel.core.accuracy import Comparison
from eigenpanel.core.arrays import Array
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """What `walk_forward` found for one target and horizon. Arrays have one entry per origin."""

    name: Hashable
    horizon: int
    target: str  # "point" or "sum"
    index: pd.Index  # the origins
    forecast: Array
    benchmark: Array  # the same regression without factors
    actual: Array  # NaN until it is known
    n_components: Array  # how many factors each forecast used, on average
    live_forecast: float  # from the last row
    n_outcomes: int  # the origins with both a forecast and an outcome
    rmse: float
    benchmark_rmse: float
    r2_oos: float  # 1 - (rmse / benchmark_rmse)^2
    diebold_mariano: Comparison
    clark_west: Comparison
    _method: str
    _notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """By origin. `gain` sums the benchmark's squared errors less the forecasts' so far."""
        columns = {"forecast": self.forecast, "benchmark": self.benchmark, "actual": self.actual}
        gains = (self.actual - self.benchmark) ** 2 - (self.actual - self.forecast) ** 2
        table = pd.DataFrame(columns, self.index).assign(gain=gains)
        return table.assign(gain=table["gain"].cumsum())

    def accuracy_table(self) -> pd.DataFrame:
        """One row, labelled by the target and the horizon."""
        row = {
            "outcomes": self.n_outcomes,
            "r2_oos": self.r2_oos,
            "diebold_mariano_p": self.diebold_mariano.p_value,
            "clark_west_p": self.clark_west.p_value,
            "live_forecast": self.live_forecast,
        }
        index = pd.MultiIndex.from_tuples([(self.name, self.horizon)], names=["target", "horizon"])
        return pd.DataFrame(row, index)

    @property
    def subject(self) -> str:
        """What is forecast: "'UNRATE' summed over the next 6 rows"."""
        rows = counted(self.horizon, "row")
        summed = self.target == "sum" and self.horizon > 1
        when = f"summed over the next {rows}" if summed else f"{rows} ahead"
        return f"{listing([self.name])} {when}"

    def findings(self) -> list[str]:
        opening = f"Forecasts of {self.subject}, {self._method}"
        return [opening, *self._verdict(), self._live(), *self._notes]

    def _verdict(self) -> list[str]:
        if np.isnan(self.r2_oos):
            reason = (
                "The benchmark makes no error" if self.n_outcomes else "No outcome is known yet"
            )
            return [f"{reason}, so there is nothing to compare."]
        found = (
            f"Over {counted(self.n_outcomes, 'outcome')}, out-of-sample R-squared is "
            f"{self.r2_oos:.2%}: the factors {'beat' if self.r2_oos > 0 else 'do not beat'} "
            "the benchmark."
        )
        equal, nested = self.diebold_mariano, self.clark_west
        if np.isnan(equal.statistic):
            return [found, "The outcomes are too few, or the forecasts too alike, for a test."]
        return [
            found,
            f"Diebold-Mariano, for equal accuracy: {equal.statistic:.2f} "
            f"(p = {equal.p_value:.3f}). Clark-West, for factors that carry no information: "
            f"{nested.statistic:.2f} (p = {nested.p_value:.3f}).",
        ]

    def _live(self) -> str:
        i = np.flatnonzero(~np.isnan(self.forecast))[-1]
        which = "The live" if i == len(self.index) - 1 else "Later rows lack a value. The last"
        return (
            f"{which} forecast, from {row_name(self.index[i])}, is {self.forecast[i]:.6g}; "
            f"the benchmark's is {self.benchmark[i]:.6g}."
        )

    def _tables(self) -> list[pd.DataFrame]:
        return [self.table().tail(self.horizon + 5)]


@dataclass(frozen=True, eq=False, repr=False)
class Forecasts(Result):
    """Several targets or horizons. `result[name, horizon]` is one `Forecast`."""

    forecasts: tuple[Forecast, ...]

    def __iter__(self) -> Iterator[Forecast]:
        return iter(self.forecasts)

    def __len__(self) -> int:
        return len(self.forecasts)

    def __getitem__(self, key: Hashable) -> Forecast:
        """The name or the horizon alone will do, if it leaves one."""
        found = [one for one in self if key in ((one.name, one.horizon), one.name, one.horizon)]
        if len(found) != 1:
            keys = listing((one.name, one.horizon) for one in self)
            raise InputError(f"{key!r} does not name one forecast. Use one of {keys}.")
        return found[0]

    def accuracy_table(self) -> pd.DataFrame:
        """One row for each target and horizon."""
        return pd.concat([one.accuracy_table() for one in self])

    def findings(self) -> list[str]:
        first, wins = self.forecasts[0], sum(one.r2_oos > 0 for one in self)
        return [
            f"Forecasts of {'; '.join(one.subject for one in self.forecasts[:6])}"
            f"{' and others' * (len(self) > 6)}, {first._method}",
            f"The factors beat the benchmark in {wins:,} of the {len(self):,} cases.",
            *first._notes,
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.accuracy_table()]
