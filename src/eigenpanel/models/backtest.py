"""Judge a covariance estimator by the minimum-variance portfolios that it would have held."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import clone

from eigenpanel.core.arrays import Array
from eigenpanel.core.threads import own_threads
from eigenpanel.data.notes import noted, notes_of, without_empty_rows
from eigenpanel.data.panel import row_name
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.options import whole_number
from eigenpanel.models.result import Result
from eigenpanel.models.returns import frequency_of, returns_panel, units_of, units_sentence
from eigenpanel.models.risk import FactorRiskModel

_SINGULAR = 1e-12  # of an asset's variance, left after regressing it on others


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Result):
    """What `backtest_risk` found. Volatilities are annual, in the units of the returns."""

    model: str
    realised_volatility: float
    turnover: float  # the mean of sum |new weight - old weight| at a refit
    realised_over_predicted: float  # over the root mean square of `predicted`
    realised_over_expected: float  # NaN unless the model is a `FactorRiskModel`
    window: int
    step: int
    periods_per_year: float
    index: pd.Index  # the rows on which a portfolio was held
    returns: Array  # its return on each
    starts: pd.Index  # the first row of each portfolio, which was fitted to earlier rows
    assets: pd.Index
    weights: Array  # (portfolios, assets)
    predicted: Array  # (portfolios,) from w'Cw
    expected: Array  # (portfolios,) from the model's `expected_risk_`
    _notes: tuple[str, ...]

    def portfolios(self) -> pd.DataFrame:
        """The weights held from each start."""
        return pd.DataFrame(self.weights, self.starts, self.assets)

    def periods(self) -> pd.DataFrame:
        """Each portfolio's predicted, expected and realised (root mean square) volatility."""
        which = np.arange(len(self.returns)) // self.step
        squares = np.bincount(which, self.returns**2) / np.bincount(which)
        columns = {"predicted": self.predicted, "expected": self.expected}
        realised = np.sqrt(squares * self.periods_per_year)
        return pd.DataFrame({**columns, "realised": realised}, self.starts)

    def table(self) -> pd.DataFrame:
        """The main figures in one row, to stack with those of other models."""
        names = (
            "realised_volatility",
            "turnover",
            "realised_over_predicted",
            "realised_over_expected",
        )
        return pd.DataFrame({name: getattr(self, name) for name in names}, [self.model])

    def findings(self) -> list[str]:
        expected = f" and {self.realised_over_expected:.2f} times that expected"
        sizes = np.count_nonzero(self.weights, axis=1)
        return [
            f"Backtest of {self.model}: {counted(len(self.starts), 'minimum-variance portfolio')}, "
            f"each fitted to {self.window:,} rows and held for {self.step:,}, from "
            f"{row_name(self.index[0])} to {row_name(self.index[-1])}.",
            f"Realised volatility was {self.realised_volatility:.4g} a year, "
            f"{self.realised_over_predicted:.2f} times that predicted"
            f"{expected * (self.realised_over_expected > 0)}.",
            f"The smallest portfolio held {sizes.min():,} of the {len(self.assets):,} assets.",
            *[f"Turnover averaged {self.turnover:.0%} a refit."] * (len(self.starts) > 1),
            *self._notes,
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.table().T]


def backtest_risk(
    returns: object,
    model: Any = None,
    *,
    window: int = 252,
    step: int = 21,
    periods_per_year: float | str = "auto",
) -> Backtest:
    """Every `step` rows, fit to the last `window` and hold the minimum-variance portfolio.

    `model` is a `FactorRiskModel`, the default one if left out, or any scikit-learn covariance
    estimator. A fit takes the assets that are complete in its window. The weights are
    unconstrained and constant while held, and a missing return counts as zero.

    >>> returns = np.random.default_rng(0).standard_normal((400, 4))
    >>> round(backtest_risk(returns).realised_volatility / 252**0.5, 1)  # 1 / sqrt(4)
    0.5
    """
    window, step = whole_number("window", window, 2), whole_number("step", step, 1)
    model = FactorRiskModel() if model is None else model
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError(
            f"model must be a covariance estimator, such as LedoitWolf(), not {model!r}."
        )
    panel = returns_panel(returns)
    own = getattr(model, "periods_per_year", "auto")
    periods, spacing = frequency_of(own if periods_per_year == "auto" else periods_per_year, panel)
    frame = without_empty_rows(panel.to_frame())
    if len(frame) < window + 2:
        raise InputError(
            f"A window of {window:,} needs at least {window + 2:,} rows, but there are "
            f"{len(frame):,}. Use a shorter window."
        )
    # One layout in memory, so that sums round alike however the frame was built.
    X, starts = np.ascontiguousarray(frame), np.arange(window, len(frame), step)
    weights, risks = np.zeros((len(starts), X.shape[1])), np.empty((len(starts), 2))
    held, flat = np.empty(len(X)), np.zeros(X.shape[1], bool)
    with own_threads():
        for i, t in enumerate(starts):
            complete = ~np.isnan(X[t - window : t]).any(axis=0)
            flat |= np.ptp(X[t - window : t], axis=0) == 0
            rows = slice(t - window, t)
            past = pd.DataFrame(X[rows, complete], frame.index[rows], frame.columns[complete])
            weights[i, complete], *risks[i] = _portfolio(model, past)
            held[t : t + step] = np.nan_to_num(X[t : t + step]) @ weights[i]
    held, risks = held[window:], risks * periods**0.5
    realised = float(held.std(ddof=1) * periods**0.5)
    ratios = realised / np.sqrt((risks**2)[np.arange(len(held)) // step].mean(axis=0))
    if flat.any():
        noted(frame, f"Constant for a whole window: {listing(frame.columns[flat])}.")
    trades = np.abs(np.diff(weights, axis=0)).sum(axis=1)
    units = units_sentence(units_of(frame.std().median() * periods**0.5))
    return Backtest(
        model=type(model).__name__,
        realised_volatility=realised,
        turnover=float(trades.mean()) if len(trades) else np.nan,
        realised_over_predicted=float(ratios[0]),
        realised_over_expected=float(ratios[1]),
        window=window,
        step=step,
        periods_per_year=periods,
        index=frame.index[window:],
        returns=held,
        starts=frame.index[starts],
        assets=frame.columns,
        weights=weights,
        predicted=risks[:, 0],
        expected=risks[:, 1],
        _notes=(spacing, units, *notes_of(frame)),
    )


def _portfolio(model: Any, past: pd.DataFrame) -> tuple[Array, float, float]:
    """The minimum-variance weights, their predicted volatility, and that to expect."""
    where = f"in the window that ends at {row_name(past.index[-1])}"
    if past.empty:
        raise InputError(
            f"No asset is complete {where}. Use a shorter window, or drop the rows that most "
            "assets lack, as ep.prepare does."
        )
    if isinstance(model, FactorRiskModel):
        try:
            (ours := clone(model))._fit_quietly(past)
        except InputError as error:
            raise InputError(f"The model cannot be fitted {where}. {error}") from None
        return ours.min_variance_weights().to_numpy(), ours.min_variance_risk_, ours.expected_risk_
    fitted, name = clone(model).fit(past.to_numpy()), type(model).__name__
    if (C := getattr(fitted, "covariance_", None)) is None:
        raise InputError(f"{name} has no covariance_. Pass a covariance estimator.")
    try:
        factor = cho_factor(C)
        if (factor[0].diagonal() ** 2 < _SINGULAR * np.diagonal(C)).any():
            raise np.linalg.LinAlgError
    except ValueError as error:  # LinAlgError is one
        raise InputError(
            f"The covariance of {name} is singular {where}, so it has no minimum-variance "
            "portfolio. Use a longer window, or an estimator that shrinks."
        ) from error
    u = cho_solve(factor, np.ones(len(C)))
    return u / u.sum(), float(u.sum()) ** -0.5, np.nan
