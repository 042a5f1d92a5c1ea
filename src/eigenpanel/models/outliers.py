"""Unusual rows: far out along the components (T-squared), or far from their span (Q)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.distances import q_limits, row_distances, t2_limit
from eigenpanel.data.panel import Panel
from eigenpanel.errors import counted, listing
from eigenpanel.models.fitted import Fitted
from eigenpanel.models.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Result):
    """What `PCA.outliers` found. Arrays have one entry for each row."""

    index: pd.Index
    t2: Array  # the sum of the squared scores, each over its variance
    q: Array  # the sum of the squared residuals, in the units of the fit, scaled up for any gaps
    t2_limit: float
    q_limit: float
    level: float  # the chance that a Gaussian row like those of the fit stays within a limit
    _columns: pd.Index
    _culprits: Positions  # (2, n, 3): the columns that add most to each, or -1

    @property
    def flagged(self) -> Flags:
        """Which rows are beyond either limit."""
        return (self.t2 > self.t2_limit) | (self.q > self.q_limit)

    def table(self) -> pd.DataFrame:
        """Every row's two distances, whether they are too large, and the series that add most."""
        return self._rows(np.arange(len(self.index)))

    def worst(self, count: int = 10) -> pd.DataFrame:
        """The flagged rows that are furthest beyond a limit."""
        excess = np.maximum(self.t2 / (self.t2_limit or 1), self.q / self.q_limit)
        return self._rows(np.argsort(-excess, kind="stable")[: min(count, self.flagged.sum())])

    def _rows(self, rows: Positions) -> pd.DataFrame:
        names = self._columns.tolist()
        t2_series, q_series = (
            [tuple(names[j] for j in row if j >= 0) for row in culprits[rows].tolist()]
            for culprits in self._culprits
        )
        columns = {"t2": self.t2[rows], "q": self.q[rows], "flagged": self.flagged[rows]}
        return pd.DataFrame(
            columns | {"t2_series": t2_series, "q_series": q_series}, self.index[rows]
        )

    def findings(self) -> list[str]:
        far, off = int((self.t2 > self.t2_limit).sum()), int((self.q > self.q_limit).sum())
        return [
            f"Of {counted(len(self.index), 'row')}, {far:,} lie beyond the T-squared limit of "
            f"{self.t2_limit:.4g} and {off:,} beyond the Q limit of {self.q_limit:.4g}.",
            f"Gaussian rows would cross each limit {1 - self.level:.1%} of the time.",
        ]

    def _tables(self) -> list[pd.DataFrame]:
        worst = self.worst().drop(columns="flagged")
        return [worst.assign(**{c: worst[c].map(listing) for c in ("t2_series", "q_series")})]


def find_outliers(fitted: Fitted, panel: Panel, level: float) -> Outliers:
    X = fitted.completed(panel, screen=False)  # the screen would hide just what is looked for
    spectrum, weights = fitted.spectrum, fitted.weights
    seen = ~np.isnan(panel.values[:])
    t2, q, culprits = row_distances(X, seen, fitted.scaling, spectrum, weights.divisor)
    spread = np.sqrt(fitted.scaling.sum_squares / weights.total) * fitted.scaling.scale
    own = len(X) == fitted.n_rows and np.allclose(
        X.mean(axis=0, dtype=float), fitted.scaling.mean, 1e-9, 0.02 * spread
    )
    k, p, filled = spectrum.rank, fitted.n_columns, fitted.filled
    left = fitted.scaling.sum_squares * np.nan_to_num(1 - fitted.series_shares)
    parts = np.ones(1)  # of a complete row's residual; then of each row, if some have gaps
    if not seen.all() and left.any():
        in_view = p * np.einsum("ij,j->i", seen, left / left.sum())
        parts = np.append(parts, np.maximum(in_view - k, 1) / max(p - k, 1))
    lost, gaps = (filled.lost_share, filled.cells / fitted.n_rows / p) if filled else (0.0, 0.0)
    mean = (spectrum.remainder + spectrum.total * lost / (1 - lost)) / weights.divisor
    degrees = weights.degrees(fitted.settings.center) * (1 - gaps)
    rounding = 100 * float(np.finfo(fitted.dtype).eps) ** 1.5 * spectrum.total / weights.divisor
    limits = np.maximum(q_limits(spectrum, mean, degrees, level, parts, own=own), rounding)
    if len(limits) > 1 and np.isfinite(limits[0]):
        q *= limits[0] / limits[1:]
    return Outliers(
        index=panel.row_labels,
        t2=t2,
        q=q,
        t2_limit=t2_limit(spectrum.rank, degrees, level, own=own),
        q_limit=float(limits[0]),
        level=level,
        _columns=fitted.column_labels,
        _culprits=culprits,
    )
