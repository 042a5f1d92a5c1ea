"""The risk of one portfolio, split into parts that sum to the whole."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.models.fitted import component_labels
from eigenpanel.models.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class PortfolioRisk(Result):
    """Per period and in the units of the returns, unless named annual.

    A contribution is a part's covariance with the portfolio over the portfolio's volatility.
    """

    volatility: float  # the tracking error, if there is a benchmark
    annual_volatility: float
    has_benchmark: bool
    assets: pd.Index
    weights: Array  # less the benchmark's
    exposures: Array  # (k,)
    factor_contributions: Array  # (k,)
    specific_contribution: float
    asset_contributions: Array  # (p,)

    def by_factor(self) -> pd.DataFrame:
        """Each factor's exposure, contribution and share, and a last row for specific risk."""
        labels = pd.Index([*component_labels(len(self.exposures)), "specific"], name="factor")
        parts = np.append(self.factor_contributions, self.specific_contribution)
        return self._table({"exposure": np.append(self.exposures, np.nan)}, parts, labels)

    def by_asset(self) -> pd.DataFrame:
        """Each asset's weight, contribution and share."""
        return self._table({"weight": self.weights}, self.asset_contributions, self.assets)

    def _table(self, first: dict[str, Array], parts: Array, labels: pd.Index) -> pd.DataFrame:
        shares = parts / (self.volatility or 1)
        columns = {"contribution": parts, "annual": shares * self.annual_volatility}
        return pd.DataFrame({**first, **columns, "share": shares}, labels)

    def findings(self) -> list[str]:
        what = "tracking error" if self.has_benchmark else "volatility"
        specific = self.specific_contribution / (self.volatility or 1)
        split = f"Factors make {1 - specific:.1%} of its variance, specific risk {specific:.1%}."
        weights = "Its active weights" if self.has_benchmark else "Its weights"
        gross = f", and to {np.abs(self.weights).sum():.4g} without their signs"
        return [
            f"The portfolio's {what} is {self.volatility:.4g} a period, "
            f"{self.annual_volatility:.4g} a year.",
            *[split] * (self.volatility > 0),
            f"{weights} sum to {round(self.weights.sum(), 10):z.4g}"
            f"{gross if self.weights.min() < 0 else ''}.",
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.by_factor(), self.by_asset()[self.weights != 0]]
