"""Intervals for the components, from refits to resampled rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.intervals import component_intervals
from eigenpanel.core.projection import project
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.panel import Panel
from eigenpanel.errors import listing
from eigenpanel.models.fitted import Fitted, component_labels
from eigenpanel.models.resampling import (
    Resampling,
    decompose_as_fitted,
    draws_sentence,
    refitter_for,
)
from eigenpanel.models.result import Result
from eigenpanel.models.sample import Sample, on_sample

_NEIGHBOURS = 2  # further components, with which the last ones may swap


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """What `PCA.bootstrap` found. An interval has the estimate's shape, then (low, high)."""

    explained_variance: Array
    explained_variance_interval: Array
    explained_variance_ratio: Array
    explained_variance_ratio_interval: Array
    components: Array
    components_interval: Array
    near_tie: Flags  # which components mix with a neighbour, and so cannot be read alone
    level: float
    draws: int
    block: int
    _columns: pd.Index
    _notes: tuple[str, ...] = ()

    def variance_table(self) -> pd.DataFrame:
        """Each component's variance and share with their intervals, and any near tie."""
        variances, shares = self.explained_variance_interval, self.explained_variance_ratio_interval
        columns = {
            "variance": self.explained_variance,
            "variance_low": variances[:, 0],
            "variance_high": variances[:, 1],
            "share": self.explained_variance_ratio,
            "share_low": shares[:, 0],
            "share_high": shares[:, 1],
            "near_tie": self.near_tie,
        }
        return pd.DataFrame(columns, component_labels(len(self.near_tie)))

    def vectors(self) -> pd.DataFrame:
        """The estimates alone, as `PCA.loadings` gives them."""
        return pd.DataFrame(self.components.T, self._columns, component_labels(len(self.near_tie)))

    def loadings(self) -> pd.DataFrame:
        """Each unit-vector loading and its interval, by component and series."""
        labels = component_labels(len(self.near_tie)), self._columns.to_flat_index()
        index = pd.MultiIndex.from_product(labels, names=["component", "series"])
        values = np.column_stack([self.components.ravel(), self.components_interval.reshape(-1, 2)])
        return pd.DataFrame(values, index, ["loading", "low", "high"])

    def findings(self) -> list[str]:
        tied = component_labels(len(self.near_tie))[self.near_tie]
        return [
            f"{100 * self.level:g}% intervals from {draws_sentence(self.draws, self.block)}.",
            f"Too close to a neighbour to be read alone: {listing(tied)}."
            if len(tied)
            else "Every component stands apart from its neighbours.",
            *self._notes,
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.variance_table(), self.loadings()]


def bootstrap_pca(
    fitted: Fitted, rotation: str | None, panel: Panel, weights: RowWeights, how: Resampling
) -> Bootstrap:
    k = len(fitted.spectrum.squares)

    def work(sample: Sample) -> Bootstrap:
        count = min(k + _NEIGHBOURS, max(k, min(sample.panel.shape)))
        found = decompose_as_fitted(sample, fitted, count, "bootstrap")
        leading = found.spectrum.vectors[: min(k, 3)] / found.scaling.scale
        plan, block = how.plan(sample, project(sample.values, found.scaling, leading.T) ** 2)
        refitter = refitter_for(sample, fitted, count)
        parts = component_intervals(refitter, plan, fitted.spectrum, found, rotation, how.level)
        intervals = Bootstrap(*parts, how.level, how.draws, block, fitted.column_labels)
        return _with_lost_noise(intervals, fitted)

    return on_sample(work, panel, weights, fitted.settings)


def _with_lost_noise(found: Bootstrap, fitted: Fitted) -> Bootstrap:
    """Filled cells have no noise, which inflates shares, and variances too if they are scaled."""
    if fitted.filled is None or not (lost := fitted.filled.lost_share):
        return found
    return replace(
        found,
        explained_variance_interval=found.explained_variance_interval
        * (1 - lost * fitted.settings.scale),
        explained_variance_ratio_interval=found.explained_variance_ratio_interval * (1 - lost),
        _notes=(
            f"The filled cells lack noise worth {lost:.1%} of the variance. The intervals allow "
            "for that, but the estimates do not.",
        ),
    )
