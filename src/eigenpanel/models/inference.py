"""Standard errors, tests and intervals for a regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from eigenpanel.core.arrays import Array
from eigenpanel.models.options import choice, fraction
from eigenpanel.models.regression import Regression
from eigenpanel.models.result import Result

_METHODS = {
    "classical": "Classical standard errors",
    "hc1": "Standard errors robust to unequal variances (HC1)",
    "hac": "Newey-West standard errors",
    "bootstrap": "Standard errors with the components refitted",
}


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Result):
    """What `PCR.inference` found. Arrays hold the intercept, if any, and then the slopes.

    With several targets they have a leading axis for those.
    """

    params: Array
    std_errors: Array
    t_values: Array
    p_values: Array
    conf_int: Array  # (..., 2)
    least_squares: Array  # the same coefficients with all components
    component_std_errors: Array  # of `component_coef_`
    residual_std: Array
    df_resid: float
    method: str
    level: float
    _detail: str  # the lags or the draws
    _model: Regression
    _roots: Array  # (q, r, 1 + p), as in `core.sandwich`

    @property
    def model(self) -> Regression:
        return self._model

    def table(self) -> pd.DataFrame:
        """Each coefficient in the units of the input, with its test and interval."""
        model = self._model
        labels = model.coefficient_labels[not model.fitted.settings.center :]
        table = self._tests(self.params, self.std_errors, labels)
        return table.assign(least_squares=self.least_squares.ravel())

    def component_table(self) -> pd.DataFrame:
        """The same for the coefficients on the scores."""
        model = self._model
        return self._tests(model.gamma.T, self.component_std_errors, model.fitted.component_labels)

    def _tests(self, estimates: Array, errors: Array, labels: pd.Index) -> pd.DataFrame:
        t, p, ends = t_tests(estimates.ravel(), errors.ravel(), self.df_resid, self.level)
        labels = self._model.by_target(labels)
        columns = {"coefficient": estimates.ravel(), "std_error": errors.ravel(), "t": t, "p": p}
        return pd.DataFrame(columns | {"low": ends[:, 0], "high": ends[:, 1]}, labels)

    def predict_interval(
        self, X: object, *, level: float | None = None, kind: str = "observation"
    ) -> pd.DataFrame:
        """The low and high ends for each row's target, or with kind="mean" for its expectation."""
        own_noise = choice("kind", kind, ("observation", "mean")) == "observation"
        level = self.level if level is None else fraction("level", level)
        model, fitted = self._model, self._model.fitted
        panel = fitted.matched(X, "PCR")
        centres, ends = model.predictions(panel).astype(np.float64), []
        for centre, root, std in zip(
            centres.T, self._roots, self.residual_std.ravel(), strict=True
        ):
            moves = fitted.project(panel, root[:, 1:].T) + root[:, 0]
            errors = np.sqrt(np.einsum("ij,ij->i", moves, moves) + own_noise * std**2)
            ends.append(t_tests(centre, errors, self.df_resid, level)[2])
        return pd.DataFrame(
            np.hstack(ends), panel.index, model.by_target(pd.Index(["low", "high"]))
        )

    def findings(self) -> list[str]:
        model = self._model
        found = [*model.findings(), f"{_METHODS[self.method]}{self._detail}."]
        if (count := model.count) and not model.is_least_squares:
            found.append(
                f"The intervals are for the population's {count}-component slopes, not for its "
                "least-squares slopes."
                if self.method == "bootstrap"
                else "They take the components as known, so the intervals may be too narrow."
            )
        return found

    def _tables(self) -> list[pd.DataFrame]:
        return [self.table(), self.component_table()]


def t_tests(estimates: Array, errors: Array, df: float, level: float) -> tuple[Array, Array, Array]:
    """t values, two-sided p values and intervals. A zero with no error has neither t nor p."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = estimates / errors
    reach = stdtrit(df, (1 + level) / 2) * errors
    return t, 2 * stdtr(df, -np.abs(t)), np.stack([estimates - reach, estimates + reach], axis=-1)
