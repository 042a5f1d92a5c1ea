"""Principal component regression through time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.core.window_regression import window_regressions
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.result import Result
from eigenpanel.models.timeline import Timeline, batches_of, spread_table


@dataclass(frozen=True, eq=False, repr=False)
class RollingPCR(Result):
    """What `rolling_pcr` found, for m windows and p predictors."""

    index: pd.Index  # (m,) each window's last row
    columns: pd.Index
    coef: Array  # (m, p) in the units of the input; NaN where the window cannot tell
    intercept: Array  # (m,)
    r2: Array  # (m,) within the window
    _description: str
    _notes: tuple[str, ...]

    def coefficients(self) -> pd.DataFrame:
        """Window by term, the intercept first."""
        terms = pd.Index(["intercept", *self.columns], tupleize_cols=False)
        return pd.DataFrame(np.column_stack([self.intercept, self.coef]), self.index, terms)

    def coefficient_table(self) -> pd.DataFrame:
        """Each coefficient's last, lowest, median and highest value."""
        return spread_table(self.coefficients())

    def findings(self) -> list[str]:
        found = [self._description]
        if len(r2 := self.r2[~np.isnan(self.r2)]):
            found.append(
                f"R-squared was last {r2[-1]:.1%}. It ran from {r2.min():.1%} to {r2.max():.1%}."
            )
        if (unknown := np.isnan(self.coef)).any():
            found.append(
                f"In {counted(int(unknown.any(axis=1).sum()), 'window')} a slope is NaN, since its "
                f"series is absent, constant or collinear: {listing(self.columns[unknown.any(0)])}."
            )
        return [*found, *self._notes]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.coefficient_table()]


def rolling_pcr(
    X: object,
    y: object,
    n_components: int | None,
    *,
    window: int | str | None = "auto",
    half_life: float | None = None,
    min_periods: int | None = None,
    step: int = 1,
    scale: bool = True,
    coverage: float = 0.9,
    missing: str = "auto",
    screen: float | None = None,
    progress: bool = True,
) -> RollingPCR:
    """Regress y on the components of X in each window. None, for all, is rolling least squares.

    The options are those of `rolling_pca`. Rows without y are skipped, and y is never screened.

    >>> X = np.random.default_rng(0).standard_normal((50, 2))
    >>> fit = rolling_pcr(X, 3 + X @ [1, -2], None, window=20)
    >>> fit.intercept[-1].round(9), fit.coef[-1].round(9)
    (np.float64(3.0), array([ 1., -2.]))
    """
    data = Timeline.of(X, y, scale, missing, screen, coverage)
    if (Y := data.Y).shape[1] != 1:
        raise InputError(f"y has {Y.shape[1]:,} columns. Pass one series at a time.")
    if np.isnan(Y).all():
        raise InputError("y has a missing value (NaN) in every row.")
    used = data.observed_rows & ~np.isnan(Y[:, 0])
    windows = data.windows(used, window, half_life, min_periods, step)
    fitter = data.fitter(windows, k := data.count(n_components, windows, 1), Y)
    fitter = replace(fitter, least_squares=k == (p := len(data.columns)))
    found = np.concatenate(list(batches_of(fitter, window_regressions, progress)))
    how = "least squares on" if k == p else f"regression on {counted(k, 'component')} of"
    return RollingPCR(
        index=data.index[windows.stops - 1],
        columns=data.columns,
        coef=found[:, 2:],
        intercept=found[:, 1],
        r2=found[:, 0],
        _description=f"Rolling {how} {p:,} series, in {data.description(windows)}.",
        _notes=data.notes(fitter),
    )
