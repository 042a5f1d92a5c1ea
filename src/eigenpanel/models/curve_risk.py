"""The risk of a book of key-rate DV01s, split by the curve's components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.models.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class CurveRisk(Result):
    """In the currency of the DV01s, per row unless named annual."""

    volatility: float
    annual_volatility: float
    residual_volatility: float  # from what the components leave out
    names: tuple[str, ...]
    exposures: Array  # the DV01s times each unit vector
    profits: Array  # when each component rises by one standard deviation

    def by_factor(self) -> pd.DataFrame:
        """Exposures, profits, and contributions that sum to the volatility, with their shares."""
        shares = (np.append(self.profits, self.residual_volatility) / (self.volatility or 1)) ** 2
        columns = {
            "exposure": np.append(self.exposures, np.nan),
            "profit": np.append(self.profits, np.nan),
            "contribution": shares * self.volatility,
            "share": shares,
        }
        return pd.DataFrame(columns, pd.Index([*self.names, "residual"], name="component"))

    def findings(self) -> list[str]:
        shares = self.by_factor()["share"]
        largest = f"The largest part of its variance is {shares.idxmax()}, at {shares.max():.1%}."
        return [
            f"The book's volatility is {self.volatility:,.2f} a period, "
            f"{self.annual_volatility:,.2f} a year, in the currency of its DV01s.",
            *[largest] * (self.volatility > 0),
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.by_factor()]
