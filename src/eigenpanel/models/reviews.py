"""What the `risk` and `curve` commands show: a fit, and what was asked of it."""

from dataclasses import dataclass

import pandas as pd

from eigenpanel.errors import listing
from eigenpanel.models.backtest import Backtest
from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.result import Result
from eigenpanel.models.risk import FactorRiskModel


@dataclass(frozen=True, eq=False, repr=False)
class RiskReview(Result):
    _model: FactorRiskModel
    _source: str  # of the portfolio's weights
    portfolio: PortfolioRisk
    hedge: pd.Series | None
    hedged_risk: float | None
    backtests: tuple[Backtest, ...]  # the model's, then its peer's

    def findings(self) -> list[str]:
        title, *details = self._model.findings()
        found = [title, f"The weights are {self._source}.", *self.portfolio.findings()]
        if self.hedge is not None and self.hedged_risk is not None:
            annual = self.hedged_risk * self._model.periods_per_year_**0.5
            found.append(
                f"Hedged with {listing(self.hedge.index)}, its risk is {annual:.4g} a year."
            )
        return found + details + (self.backtests[0].findings()[:2] if self.backtests else [])

    def _tables(self) -> list[pd.DataFrame]:
        return self.portfolio._tables()


@dataclass(frozen=True, eq=False, repr=False)
class CurveReview(Result):
    _curve: Curve
    rich_cheap: pd.DataFrame
    hedge_weights: pd.Series | None
    risk: CurveRisk | None

    def findings(self) -> list[str]:
        return self._curve.findings() + ([] if self.risk is None else self.risk.findings())

    def _tables(self) -> list[pd.DataFrame]:
        return [self.rich_cheap]
