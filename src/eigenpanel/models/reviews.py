"""What the `risk` and `curve` commands show: a fit, and what was asked of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from eigenpanel.errors import listing, printable
from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.result import Result

if TYPE_CHECKING:  # they load much of scikit-learn, which every command would wait for
    from eigenpanel.models.backtest import Backtest
    from eigenpanel.models.risk import FactorRiskModel


@dataclass(frozen=True, eq=False, repr=False)
class RiskReview(Result):
    _model: "FactorRiskModel"
    _source: str  # of the portfolio's weights
    portfolio: PortfolioRisk
    hedge: pd.Series | None
    hedged_risk: float | None
    backtests: tuple["Backtest", ...]  # the model's, then its peer's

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
    hedge: pd.Series | None = None  # the DV01s to add to the book
    hedged_volatility: float | None = None

    def findings(self) -> list[str]:
        found = self._curve.findings() + ([] if self.risk is None else self.risk.findings())
        if self.hedge is not None:
            trades = ", ".join(
                f"{x:+,.6g} at {printable(tenor)}" for tenor, x in self.hedge.items()
            )
            found.append(
                f"To cancel {', '.join(self._curve.names[: len(self.hedge)])}, add the DV01s "
                f"{trades}. That leaves a volatility of {self.hedged_volatility:,.6g} a period."
            )
        return found

    def _tables(self) -> list[pd.DataFrame]:
        return [self.rich_cheap]
