"""Row weights: counts, geometric decay, and the variance divisor that goes with them."""

from dataclasses import dataclass
from math import log

import numpy as np

from eigenpanel.core.arrays import Array, Positions


@dataclass(frozen=True, eq=False)
class RowWeights:
    values: Array | None  # None when every row counts once
    total: float  # sum(w)
    effective_size: float  # of an unweighted sample that is as precise: sum(w)^2 / sum(w^2)
    rows: int  # how many rows the sample stands for, which bounds its number of components
    distinct_rows: int  # those held with a positive weight, which bounds its rank
    counts: Array | None = None  # the two factors of `values`
    decay: Array | None = None

    @property
    def divisor(self) -> float:
        """Of a variance: n - 1 without weights."""
        return float(divisor_of(self.total, self.total / self.effective_size))

    def degrees(self, center: bool, p: int = 0) -> float:
        """The rows of an unweighted, uncentred sample that is as precise.

        Given p columns, it is the sample whose noise has the same largest eigenvalue. Under
        geometric weights that is the x above one with x - log x = 1 + 2 p / n,
        where equal weights give (1 + sqrt(p / n))^2.
        """
        n = max(self.effective_size - center, 1.0)
        if p and (decayed := 1 - (self.effective_size / self.rows) ** 4) > 1e-3 and self.is_decayed:
            x = (1 + (p / n) ** 0.5) ** 2
            for _ in range(5):
                x -= (x - log(x) - 1 - 2 * p / n) / (1 - 1 / x)
            # A sample that is short beside its half-life has nearly equal weights.
            n = max((1 - decayed) * n + decayed * p / (x**0.5 - 1) ** 2, 1.0)
        return n

    @property
    def is_decayed(self) -> bool:
        return abs(self.effective_size - self.total) > 1e-9 * self.total

    @property
    def roots(self) -> Array | None:
        return None if self.values is None else np.sqrt(self.values)

    def of_rows(self, rows: Positions) -> "RowWeights":
        counts, decay = (None if x is None else x[rows] for x in (self.counts, self.decay))
        return row_weights(len(rows), counts, decay)

    def totals(self) -> "RowWeights":
        """Without anything per row."""
        return RowWeights(None, self.total, self.effective_size, self.rows, self.distinct_rows)


def divisor_of(total: Array | float, lost: Array | float) -> Array | float:
    """A fold may weigh less than one row. Any divisor then does: it cancels in a regression."""
    return total - lost * (total > lost)


def row_weights(n_rows: int, counts: Array | None = None, decay: Array | None = None) -> RowWeights:
    """Weigh row i as `counts[i]` repeats of itself, each with the weight `decay[i]`.

    Over the repeated rows the unbiased divisor is sum(w) - sum(w^2) / sum(w), as in pandas'
    `ewm`. Without decay that is sum(counts) - 1.

    >>> row_weights(3, counts=np.array([2.0, 0.0, 3.0])).divisor
    4.0
    """
    if counts is None and decay is None:
        return RowWeights(None, float(n_rows), float(n_rows), n_rows, n_rows)
    repeats = np.ones(n_rows) if counts is None else counts
    values = repeats if decay is None else repeats * decay
    total = float(values.sum())
    overlap = float((values * decay).sum()) / total if total and decay is not None else 1.0
    rows = max(int(np.count_nonzero(repeats)), round(repeats.sum()))
    distinct = int(np.count_nonzero(values))
    return RowWeights(values, total, total / (overlap or 1.0), rows, distinct, counts, decay)
