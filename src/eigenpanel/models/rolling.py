"""Principal components through time."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.memory import require_memory
from eigenpanel.core.tracking import track
from eigenpanel.data.panel import row_name
from eigenpanel.errors import DataWarning, InputError, counted, listing
from eigenpanel.models.fitted import component_labels
from eigenpanel.models.options import require_flags, whole_number
from eigenpanel.models.result import Result
from eigenpanel.models.timeline import Timeline, batches_of, position_of, spread_table


@dataclass(frozen=True, eq=False, repr=False)
class RollingPCA(Result):
    """What `rolling_pca` found, for m windows, k components, n rows and p series."""

    index: pd.Index  # (m,) each window's last row
    columns: pd.Index
    explained_variance: Array  # (m, k)
    explained_variance_ratio: Array
    absorption_ratio: Array  # (m,) the share of the k components together
    near_tie: Flags  # (m,) whether any component may swap with the next
    near_next: Flags  # (m, k) which may
    turnover: Array  # (m, k) from 0 to 1
    n_series: Positions  # (m,) how many take part
    components: Array | None  # (m, k, p), NaN for a series that takes no part
    last_components: Array  # (k, p)
    row_index: pd.Index  # (n,) oldest first
    scores: Array  # (n, k), on the last window that ended before the row
    residuals: Array  # (n, p), in the units of the input
    _description: str
    _notes: tuple[str, ...]

    @property
    def component_labels(self) -> pd.Index:
        return component_labels(len(self.last_components))

    def variance_table(self) -> pd.DataFrame:
        """For each window: the components' shares, their sum, any near tie, and its series."""
        table = pd.DataFrame(self.explained_variance_ratio, self.index, self.component_labels)
        return table.assign(
            absorption_ratio=self.absorption_ratio, near_tie=self.near_tie, n_series=self.n_series
        )

    def loadings(self, at: Any = None) -> pd.DataFrame:
        """Series by component, in the last window that ended at or before the row `at`."""
        vectors = self.last_components
        if at is not None:
            if (i := position_of(self.index, at, "at", before=True)) < 0:
                raise InputError(f"The first window ends later, at {row_name(self.index[0])}.")
            vectors = self._all_components()[i]
        return pd.DataFrame(vectors.T, self.columns, self.component_labels)

    def loading_history(self, component: int = 1) -> pd.DataFrame:
        """Window by series, for one component. Components count from 1."""
        if whole_number("component", component, 1) > (k := len(self.last_components)):
            raise InputError(f"component must be from 1 to {k}, not {component}.")
        return pd.DataFrame(self._all_components()[:, component - 1], self.index, self.columns)

    def _all_components(self) -> Array:
        if self.components is None:
            raise InputError("Only the last window's loadings were kept. Use keep_loadings=True.")
        return self.components

    def score_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores, self.row_index, self.component_labels)

    def residual_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.residuals, self.row_index, self.columns)

    def component_table(self) -> pd.DataFrame:
        """Each component's share through time, its mean turnover, and how often it nears a tie."""
        shares = pd.DataFrame(self.explained_variance_ratio, columns=self.component_labels)
        turnover = pd.DataFrame(self.turnover).mean().to_numpy()
        return spread_table(shares).assign(turnover=turnover, near_tie=self.near_next.mean(axis=0))

    def findings(self) -> list[str]:
        found, ratio, k = [self._description], self.absorption_ratio, len(self.last_components)
        if len(known := np.flatnonzero(~np.isnan(ratio))):
            last, low, high = (
                f"{ratio[i]:.1%} at {row_name(self.index[i])}"
                for i in (known[-1], np.nanargmin(ratio), np.nanargmax(ratio))
            )
            found.append(
                f"The absorption ratio, the share of {counted(k, 'component')}, is {last}. "
                f"It ranged from {low} to {high}."
            )
        if self.near_tie.any():
            first = self.component_labels[self.near_next.any(axis=0).argmax()]
            found.append(
                f"In {counted(int(self.near_tie.sum()), 'window')} a component, {first} at the "
                "earliest, is so close to the next that they may swap."
            )
        return [*found, *self._notes]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.component_table(), self.loadings()]


def rolling_pca(
    X: object,
    n_components: int | None,
    *,
    window: int | str | None = "auto",
    half_life: float | None = None,
    min_periods: int | None = None,
    step: int = 1,
    scale: bool = False,
    coverage: float = 0.9,
    missing: str = "auto",
    screen: float | None = None,
    keep_loadings: bool = True,
    progress: bool = True,
) -> RollingPCA:
    """PCA of each window of X. Nothing dated t depends on a later row.

    `window` is a number of rows, or None to expand; "auto" is 252, or expanding with a
    `half_life`. The first window has `min_periods` rows, and each next one ends `step` rows later.
    A series takes part in a window if it has the share `coverage` of its rows. `scale`, `missing`
    and `screen` are as in `PCA`, within each window. Without `keep_loadings`, only the last
    window's are kept.

    >>> normal = np.random.default_rng(0).standard_normal
    >>> roll = rolling_pca(normal((300, 1)) + normal((300, 8)), 2, window=100)
    >>> roll.components.shape, roll.scores.shape, bool((roll.components[:, 0] > 0).all())
    ((201, 2, 8), (300, 2), True)
    """
    require_flags(keep_loadings=keep_loadings)
    data = Timeline.of(X, None, scale, missing, screen, coverage)
    windows = data.windows(data.observed_rows, window, half_life, min_periods, step)
    k = data.count(n_components, windows, 1)
    p, remedy = len(data.columns), "Use keep_loadings=False (--no-loadings), or a larger step."
    require_memory(keep_loadings * len(windows) * k * p, "Keeping every window's loadings", remedy)
    fitter = replace(data.fitter(windows, k), spare=int(k < p))
    batches = batches_of(fitter, lambda batch: batch, progress)
    found, notes = track(data.X, windows, batches, k, keep=keep_loadings), data.notes(fitter)
    if np.isnan(found.shares).all():
        raise InputError("Every series is constant in every window, so there is no variance.")
    if found.constant.any():
        names = listing(data.columns[found.constant])
        notes += (f"A series gets loading 0 in windows where it is constant: {names}.",)
        warnings.warn(notes[-1], DataWarning, stacklevel=2)
    matrix = "correlations" if scale else "covariances"
    return RollingPCA(
        index=data.index[windows.stops - 1],
        columns=data.columns,
        explained_variance=found.variances,
        explained_variance_ratio=found.shares,
        absorption_ratio=np.nansum(found.shares, axis=1) + 0 * found.shares[:, 0],
        near_tie=np.asarray(found.close.any(axis=1)),
        near_next=found.close,
        turnover=found.turnover,
        n_series=fitter.universe.members.sum(axis=1),
        components=found.components if keep_loadings else None,
        last_components=found.components[-1],
        row_index=data.index,
        scores=found.scores,
        residuals=found.residuals,
        _description=f"Rolling PCA of the {matrix} of {len(data.columns):,} series, in "
        f"{data.description(windows)}.",
        _notes=notes,
    )
