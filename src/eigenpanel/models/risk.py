"""A statistical factor risk model."""

import warnings
from typing import Self

import numpy as np
import pandas as pd

from eigenpanel.core.risk_matrix import hedge_trades
from eigenpanel.data.holdings import as_labelled, by_label, positions_of
from eigenpanel.errors import DataWarning, InputError, counted, listing
from eigenpanel.models.notebook import Summarized
from eigenpanel.models.portfolio import PortfolioRisk
from eigenpanel.models.returns import frequency_of, returns_panel, units_of, units_sentence
from eigenpanel.models.risk_covariance import FactorCovariance
from eigenpanel.models.risk_fitting import RiskFit, fit_risk


class FactorRiskModel(Summarized, FactorCovariance):
    """Statistical factors plus specific risk, as a scikit-learn covariance estimator.

    C = exposures diag(factor variances) exposures' + S, where S holds the specific variances and
    what shrinkage leaves of the covariances between specific returns. Figures are per period and
    in the units of the returns. Weights are a dict or Series by label, where an asset left out
    has none, or an array in the order of the fit.

    Parameters
    ----------
    n_components : int, float or str
        The number of factors, as for `PCA` with `scale=True`.
    half_life : float, optional
        Weigh a row by 0.5 ** (age / half_life). By default rows count alike, and volatilities
        lean towards their recent values as far as the sample supports. `inf` turns that off.
    shrinkage : "auto" or float
        How much of the correlations between specific returns is removed: 1 leaves S diagonal.
    periods_per_year : "auto" or float
        For annual figures. It comes from the dates, and is 252 without any.

    Attributes
    ----------
    covariance_, precision_ : (n_assets, n_assets)
        Positive definite. They are formed each time that they are read.
    exposures_ : (n_assets, n_components)
        Betas to the returns of the eigenportfolios.
    factor_variance_, specific_variance_, location_ : (n_components,), (n_assets,), (n_assets,)
    min_variance_risk_, expected_risk_ : float
        The volatility of the minimum-variance portfolio under C, and that to expect out of sample.
    shrinkage_, recency_, periods_per_year_, units_, n_components_, n_samples_

    Examples
    --------
    >>> normal = np.random.default_rng(0).standard_normal
    >>> returns = pd.DataFrame(normal((500, 1)) + normal((500, 4)), columns=list("abcd"))
    >>> model = FactorRiskModel().fit(returns)
    >>> model.n_components_, round(model.risk({"a": 0.5, "b": 0.5}), 1)  # the root of 1.5
    (1, 1.2)
    """

    def __init__(
        self,
        n_components: int | float | str = "auto",
        *,
        half_life: float | None = None,
        shrinkage: float | str = "auto",
        periods_per_year: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.half_life = half_life
        self.shrinkage = shrinkage
        self.periods_per_year = periods_per_year

    def fit(self, X: object, y: object = None) -> Self:
        """Fit to returns, one row per period. They may have gaps. `y` is ignored."""
        for notice in self._fit_quietly(X):
            warnings.warn(notice, DataWarning, stacklevel=2)
        return self

    def _fit_quietly(self, X: object) -> list[str]:
        """Returns what deserves a warning."""
        frequency = frequency_of(self.periods_per_year, panel := returns_panel(X))
        fit, notices = fit_risk(panel, self.n_components, self.half_life, self.shrinkage)
        self._restore(fit, *frequency)
        return notices

    def _saved_state(self) -> dict[str, object]:
        return {"fit": self._state, "periods": self.periods_per_year_, "frequency": self._frequency}

    def _restore(self, fit: RiskFit, periods: float, frequency: str) -> Self:
        self._fit, self._frequency = fit, frequency
        estimate, C = fit.estimate, fit.estimate.matrix
        self.__dict__.pop("feature_names_in_", None)
        if fit.assets.inferred_type == "string":
            self.feature_names_in_ = fit.assets.to_numpy(dtype=object, copy=True)
        self.n_features_in_, self.n_samples_ = len(fit.mean), fit.n_rows
        self.n_components_, self.location_ = C.n_factors, fit.mean
        self.exposures_ = C.loadings / fit.factor_volatility
        self.factor_variance_, self.specific_variance_ = fit.factor_volatility**2, C.specific
        self.shrinkage_, self.recency_ = estimate.shrinkage, estimate.recency
        self.periods_per_year_ = periods
        self.units_ = units_of(float(np.median(C.variances) * periods) ** 0.5)
        self.min_variance_risk_ = self.risk(C.min_variance(fit.trading))
        held_out = estimate.held_out_variance**0.5
        self.expected_risk_ = float(np.maximum(held_out, self.min_variance_risk_))
        return self

    def exposures(self) -> pd.DataFrame:
        """`exposures_` with labels."""
        return pd.DataFrame(self.exposures_, self._state.assets, self._state.factors)

    def eigenportfolios(self) -> pd.DataFrame:
        """One column of weights per factor, whose absolute values sum to one.

        Each has exposure one to its own factor, none to the others, and no correlation with the
        other columns.
        """
        fit = self._state
        return pd.DataFrame(fit.portfolios * fit.factor_volatility, fit.assets, fit.factors)

    def factor_returns(self, X: object) -> pd.DataFrame:
        """The returns of the eigenportfolios. A gap is filled from the rest of its row."""
        fit, panel = self._state, self._matched(X, gaps=True)
        returns = fit.completed(panel.values[:]) @ self.eigenportfolios().to_numpy()
        return pd.DataFrame(returns, panel.index, fit.factors)

    def risk(self, weights: object, benchmark: object = None) -> float:
        """The root of w'Cw: a portfolio's volatility, or its tracking error from a benchmark."""
        return self.attribution(weights, benchmark).volatility

    def attribution(self, weights: object, benchmark: object = None) -> PortfolioRisk:
        """That risk, per period and per year, split by factor and by asset."""
        w, C = by_label(weights, assets := self._state.assets, "weights"), self._matrix
        if benchmark is not None:
            w = w - by_label(benchmark, assets, "benchmark")
        by_asset, exposures = w * C.times(w), np.einsum("j,jk->k", w, self.exposures_)
        by_factor, volatility = exposures**2 * self.factor_variance_, float(by_asset.sum()) ** 0.5
        gain = 1 / (volatility or 1)
        return PortfolioRisk(
            volatility=volatility,
            annual_volatility=volatility * self.periods_per_year_**0.5,
            has_benchmark=benchmark is not None,
            assets=assets,
            weights=w,
            exposures=exposures,
            factor_contributions=by_factor * gain,
            specific_contribution=float(by_asset.sum() - by_factor.sum()) * gain,
            asset_contributions=by_asset * gain,
        )

    def min_variance_weights(self, assets: object = None) -> pd.Series:
        """The unconstrained weights of least risk that sum to one, in some `assets`.

        By default they cover all, with zero for any that had no return in the last five rows.
        """
        fit = self._state
        if assets is None:
            return pd.Series(self._matrix.min_variance(fit.trading), fit.assets, name="weight")
        chosen = positions_of(assets, fit.assets, "assets")
        weights = self._matrix.min_variance(np.isin(np.arange(len(fit.assets)), chosen))
        return pd.Series(weights[chosen], fit.assets[chosen], name="weight")

    def hedge(self, weights: object, instruments: object, *, neutral: object = None) -> pd.Series:
        """The weights to add in some of the model's assets that leave the least risk.

        `neutral` names factors, such as ["PC1"], whose exposure must also end at zero.
        """
        fit = self._state
        w, chosen = (
            by_label(weights, fit.assets, "weights"),
            positions_of(instruments, fit.assets, "instruments"),
        )
        factors = np.arange(0) if neutral is None else positions_of(neutral, fit.factors, "neutral")
        if (trades := hedge_trades(self._matrix, w, chosen, factors)) is None:
            raise InputError(
                f"{listing(fit.assets[chosen])} cannot cancel {counted(len(factors), 'factor')}. "
                "Use at least as many instruments as factors, with different exposures."
            )
        return pd.Series(trades, fit.assets[chosen], name="hedge")

    def shock(
        self, factors: object = None, *, assets: object = None, weights: object = None
    ) -> pd.Series:
        """Each asset's expected return in a scenario or, given `weights`, its part of the profit.

        Give either `factors` in standard deviations, {"PC1": -3}, or the returns of some `assets`.
        """
        fit, C = self._state, self._matrix
        if (factors is None) == (assets is None):
            raise InputError("Give either factors={'PC1': -3} or assets={label: return}.")
        if factors is not None:
            moves = C.loadings @ by_label(factors, fit.factors, "factors")
        else:
            moves = by_label(assets, fit.assets, "assets")
            if (given := as_labelled(assets)) is not None:
                moves = C.expected_given(positions_of(given.index, fit.assets, "assets"), moves)
        if weights is None:
            return pd.Series(moves, fit.assets, name="return")
        return pd.Series(
            moves * by_label(weights, fit.assets, "weights"), fit.assets, name="profit"
        )

    def factor_table(self) -> pd.DataFrame:
        """Each factor's volatility, per period and per year, and its mean share of a variance."""
        C, volatility = self._matrix, self._state.factor_volatility
        shares = (C.loadings**2 / C.variances[:, None]).mean(axis=0)
        columns = {"volatility": volatility, "annual": volatility * self.periods_per_year_**0.5}
        return pd.DataFrame({**columns, "share": shares}, self._state.factors)

    def asset_table(self) -> pd.DataFrame:
        """Each asset's volatility per period, its annual total and specific ones, and its rows."""
        fit, variances, year = self._state, self._matrix.variances, self.periods_per_year_
        columns = {
            "volatility": np.sqrt(variances),
            "annual": np.sqrt(variances * year),
            "annual_specific": np.sqrt(self.specific_variance_ * year),
            "observed": fit.n_observed,
        }
        return pd.DataFrame(columns, fit.assets)

    def findings(self) -> list[str]:
        """The fit in a few sentences."""
        fit, year = self._state, self.periods_per_year_**0.5
        share = self.factor_table()["share"].sum()
        recent = f" Recent rows have {self.recency_:.0%} of the weight in variances."
        expect = f"; expect {self.expected_risk_ * year:.4g} out of sample"
        return [
            f"Risk model of {counted(len(fit.mean), 'asset')} over {counted(fit.n_rows, 'row')}, "
            f"with {counted(self.n_components_, 'factor')} for {share:.1%} of the average "
            "asset's variance.",
            self._frequency,
            units_sentence(self.units_),
            f"Correlations between specific returns are shrunk by {self.shrinkage_:.0%}."
            f"{recent * (self.recency_ > 0)}",
            f"The minimum-variance portfolio's volatility is {self.min_variance_risk_ * year:.4g} "
            f"a year in the model{expect * (self.expected_risk_ > 0)}.",
            *fit.notes,
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.factor_table(), self.asset_table()]
