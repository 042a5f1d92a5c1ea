"""What both estimators learn from a panel, and how new data are matched to it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from eigenpanel.core.arrays import Array, Floats
from eigenpanel.core.auto import count_automatically
from eigenpanel.core.conditional import conditional_of
from eigenpanel.core.eigenvalues import correlation_eigenvalues_of
from eigenpanel.core.gaps import Filler, screened
from eigenpanel.core.lowrank import low_rank_of
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.noise import GapPattern, Noise
from eigenpanel.core.projection import project
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.align import matched_columns
from eigenpanel.data.cells import naming_bad_cells, require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.panel import Panel
from eigenpanel.errors import listing
from eigenpanel.models.options import Settings
from eigenpanel.names import RULES


@dataclass(frozen=True, eq=False)
class Choice:
    """How a rule chose the number of components."""

    rule: str
    count: int
    shown: int  # those and the next few
    at_cap: bool = False
    of_changes: bool = False


@dataclass(frozen=True, eq=False)
class Filled:
    """How the gaps were filled."""

    filler: Filler
    rank: int | None  # None for the Gaussian fill
    cells: int
    steps: int
    converged: bool
    shrunk: bool
    by_moments: bool  # whether the fit is to EM's expected scatter, and not to the filled rows
    lost_share: float  # of the variance: the noise that the filled cells lack
    squares: Array  # (p,) of each standardized column, over its observed cells
    residuals: Array  # (p,) what the components leave of those
    pattern: GapPattern | None


@dataclass(frozen=True, eq=False)
class Fitted:
    """Always float64, whatever the input was, and without any training row."""

    scaling: Scaling
    spectrum: Spectrum
    weights: RowWeights  # their totals only
    weighted: bool
    columns: pd.Index | None
    date_column: object
    n_rows: int
    dtype: np.dtype[Any]
    settings: Settings
    choice: Choice | None = None
    extended: Spectrum | None = None  # with the components that the choice shows
    notes: tuple[str, ...] = ()  # on what was screened and dropped
    limits: Array | None = None  # (2, p) of the screen
    filled: Filled | None = None
    scatter: Array | None = None  # of the standardized [X Y], if it is small beside the rows
    span: pd.Index | None = None  # the first and last date, if the rows were weighted by age

    @property
    def n_columns(self) -> int:
        return len(self.scaling.scale)

    @property
    def column_labels(self) -> pd.Index:
        return pd.RangeIndex(self.n_columns) if self.columns is None else self.columns

    @property
    def component_labels(self) -> pd.Index:
        return component_labels(len(self.spectrum.squares))

    @property
    def constant_notice(self) -> str | None:
        if (varies := self.scaling.varies).all():
            return None
        return f"Constant columns get loading 0: {listing(self.column_labels[~varies])}."

    @property
    def with_extension(self) -> "Fitted":
        if self.extended is None:
            return self
        return replace(self, spectrum=self.extended, choice=None, extended=None)

    @property
    def fill_rank(self) -> int | None:
        return None if self.filled is None else self.filled.rank

    @property
    def cap_notice(self) -> str | None:
        if self.choice is None or not self.choice.at_cap:
            return None
        return (
            f"The {RULES[self.choice.rule]} rule stopped at its cap of "
            f"{len(self.spectrum.squares)}, so its count says little. Compare 'auto'."
        )

    @property
    def noise(self) -> Noise:
        degrees = round(self.weights.degrees(self.settings.center, int(self.scaling.varies.sum())))
        pattern = None if self.filled is None else self.filled.pattern
        return Noise(self.scaling.sum_squares, degrees, self.settings.scale, pattern)

    @property
    def series_shares(self) -> Array:
        """What the components explain of each column. NaN for a constant one."""
        squares, spectrum = self.scaling.sum_squares, self.spectrum
        explained = np.einsum("k,kp->p", spectrum.squares, spectrum.vectors**2)
        if self.filled is not None:
            squares, explained = self.filled.squares, self.filled.squares - self.filled.residuals
        return np.minimum(explained / np.where(squares > 0, squares, np.nan), 1)

    @property
    def variances(self) -> Array:
        return self.spectrum.squares / self.weights.divisor

    @property
    def noise_variance(self) -> float:
        """The mean variance of the p - k directions left out."""
        others = self.n_columns - len(self.spectrum.squares)
        return self.spectrum.remainder / self.weights.divisor / others if others else 0.0

    def matched(self, X: object, owner: str) -> Panel:
        """New data, with the columns in the order of the fit."""
        return matched_columns(as_panel(X), self.columns, self.n_columns, owner)

    def project(self, panel: Panel, W: Floats, plus: Array | float = 0.0) -> Floats:
        """(X - mean) W + plus, with any gaps filled."""
        if self.limits is None:
            with suppress(NotFiniteError):
                return project(panel.values, self._projecting, W, plus)
        with naming_bad_cells(panel, gaps=True):
            return project(self.completed(panel), self._projecting, W, plus)

    @cached_property
    def _projecting(self) -> Scaling:
        """A mean within 32 deviations of zero can come off after multiplying, which saves a copy.

        That costs up to 5 bits, which float32 cannot spare.
        """
        scaling = self.scaling
        deviations = np.sqrt(scaling.sum_squares / self.weights.total) * scaling.scale
        if self.dtype == np.float32 or (np.abs(scaling.origin) > 32 * deviations).any():
            return scaling
        return replace(scaling, origin=np.zeros_like(deviations), offset=scaling.mean)

    def completed(self, panel: Panel, *, screen: bool = True) -> Floats:
        """A copy of the rows, with each gap filled from the observed cells of its own row."""
        require_finite(panel, "X", gaps=self.settings.missing != "error")
        X = np.array(panel.values[:])
        if screen and self.limits is not None:
            X = screened(X, self.limits)
            if self.settings.missing == "error":
                require_finite(replace(panel, values=X), "X, once screened,")
        if len(holed := np.flatnonzero(np.isnan(X).any(axis=1))):
            X[holed] = self.filler.filled(X[holed].astype(np.float64, copy=False))
        return X

    @cached_property
    def filler(self) -> Filler:
        if self.filled is not None:
            return self.filled.filler
        scaling, spectrum, settings = self.scaling, self.spectrum, self.settings
        p = self.n_columns
        if self.scatter is not None and settings.fill_method(self.weights.rows, p) == "gaussian":
            return conditional_of(scaling, self.scatter[:p, :p], self.weights.total)
        if spectrum.remainder == 0:  # all the components would fit any cells, and predict nothing
            e = correlation_eigenvalues_of(scaling, spectrum, self.weights, center=settings.center)
            spectrum = spectrum.leading(count_automatically(e))
        return low_rank_of(scaling, spectrum, self.weights.total, scale=settings.scale)


def component_labels(count: int) -> pd.Index:
    return pd.Index([f"PC{i + 1}" for i in range(count)], name="component")


def fitted_state(estimator: Any) -> Fitted:
    try:
        return estimator._fitted
    except NotFittedError:  # of a stream that is still too short
        raise
    except AttributeError:
        name = type(estimator).__name__
        raise NotFittedError(f"This {name} is not fitted yet. Call fit first.") from None


def set_input_attributes(estimator: object, fitted: Fitted) -> None:
    cells = 0 if fitted.filled is None else fitted.filled.cells
    vars(estimator).update(_fitted=fitted, n_filled_=cells, fill_rank_=fitted.fill_rank)
    set_labels(estimator, fitted.columns, fitted.n_columns, fitted.n_rows)


def set_labels(estimator: object, columns: pd.Index | None, n_columns: int, n_rows: int) -> None:
    """scikit-learn's record of the input. It has `feature_names_in_` for text labels only."""
    attributes = vars(estimator)
    attributes.update(n_features_in_=n_columns, n_samples_=n_rows)
    attributes.pop("feature_names_in_", None)
    if columns is not None and columns.inferred_type == "string":
        attributes["feature_names_in_"] = columns.to_numpy(dtype=object, copy=True)
