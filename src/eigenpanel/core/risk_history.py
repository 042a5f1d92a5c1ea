"""What each asset's own history says: its loadings, its specific variance, its recent variance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening

from eigenpanel.core.arrays import Array, Flags, Floats

STALE_RUN = 5  # so many returns of exactly zero in a row are a price that was not updated
MONTH = 21  # rows
SHORT = 10.0  # a history of this many rows counts as much as the typical asset's does
FLOOR = 1e-7  # of an asset's variance is always its own, which keeps C positive definite
_RECENCIES = np.arange(8) / 10


def stale_cells(X: Floats) -> Flags:
    """Runs of zeros, in the columns that have other values too."""
    stale = X == 0
    suspect = (stale.sum(axis=0) >= STALE_RUN) & (np.abs(X) > 0).any(axis=0)
    stale[:, ~suspect] = False
    stale[:, suspect] = binary_opening(stale[:, suspect], np.ones((STALE_RUN, 1)))
    return stale


@dataclass(frozen=True, eq=False)
class History:
    """Which cells were observed, and how much each row counts."""

    seen: Flags  # (n, p)
    w: Array  # (n,), summing to one

    def of_rows(self, rows: Flags) -> "History":
        return History(self.seen[rows], self.w[rows] / self.w[rows].sum())

    @cached_property
    def holed(self) -> Flags:
        return np.logical_not(self.seen.all(axis=0))

    @cached_property
    def shares(self) -> Array:
        """The weight of each column's observed cells."""
        return np.where(self.holed, np.einsum("i,ij->j", self.w, self.seen), 1)

    @cached_property
    def counts(self) -> Array:
        """Their effective number. Cells that have decayed count for less."""
        overlap = np.maximum(np.einsum("i,ij->j", self.w**2, self.seen), 1e-300)
        return np.minimum(self.shares**2 / overlap, self.shares / (self.w @ self.w))

    def mean_squares(self, E: Array) -> Array:
        """Over each column's observed cells. E is zero in the others."""
        return np.einsum("i,ij,ij->j", self.w, E, E) / np.maximum(self.shares, 1e-300)

    def cautious(self, mean_squares: Array, fitted: Array | int) -> Array:
        """Variances, raised towards the typical asset's where the history is short.

        `fitted` slopes have used up degrees of freedom. The typical asset's weight falls with the
        square of the rest, so that a bond fund is not long mistaken for a stock.
        """
        missing = 1 - self.shares
        freedom = np.maximum(self.counts - 1 - missing * fitted, 0)
        own = mean_squares * self.counts / np.maximum(freedom, 0.5)
        typical = np.median(own[self.counts >= self.counts.max() / 2])
        doubt = np.where(freedom > 0, missing / (1 + (freedom / SHORT) ** 2), self.holed)
        return own + doubt * np.maximum(typical - own, 0)


def regress(Y: Array, F: Array, history: History) -> tuple[Array, Array, Array, Array]:
    """The columns of Y, filled and centred, on factors F with identity covariance.

    Returns the loadings, the residuals (zero in gaps), the degrees of freedom that the loadings
    used, and the variance of the fit that doubt about them adds. A column with gaps is regressed
    on its observed cells, with the other assets' loadings as a prior (Vasicek, 1973) whose weight
    is the share of its history that is missing.
    """
    w, holed, (p, k) = history.w, history.holed, (Y.shape[1], F.shape[1])
    L = Y.T @ (F * w[:, None])
    E, used, doubt = Y - F @ L.T, np.full(p, float(k)), np.zeros(p)
    if not holed.any():
        return L, E, used, doubt
    seen, shares, trust = history.seen[:, holed], history.shares[holed], history.shares**2
    E *= history.seen
    noise = history.cautious(history.mean_squares(E), k)[holed]
    noise = np.maximum(noise, FLOOR * (L[holed] ** 2).sum(axis=1))
    mean = trust @ L / trust.sum()
    # The second term allows for a few assets whose loadings happen to agree.
    spread = trust @ (L - mean) ** 2 / trust.sum() + mean**2 / 10

    W = seen * w[:, None] / np.maximum(shares, 1e-300)
    D = Y[:, holed] - (F @ mean)[:, None]
    D -= np.einsum("ij,ij->j", W, D)
    centres = W.T @ F
    G = (W.T @ (F[:, :, None] * F[:, None]).reshape(len(F), k * k)).reshape(len(centres), k, k)
    G -= centres[:, :, None] * centres[:, None]
    precision = history.counts[holed] / np.maximum(noise, 1e-300)
    G *= precision[:, None, None]
    missing = np.maximum(1 - shares, 1e-9)
    posterior = np.linalg.inv(G + missing[:, None, None] * np.diag(1 / spread))
    steps = np.einsum("jab,jb->ja", posterior, (W * D).T @ F * precision[:, None])
    L[holed] = mean + steps
    E[:, holed] = (D - F @ steps.T + (centres * steps).sum(axis=1)) * seen
    used[holed] = np.einsum("jab,jba->j", posterior, G)
    doubt[holed] = missing * np.einsum("jaa->j", posterior)
    return L, E, used, doubt


def recent_variances(Y: Array, history: History) -> tuple[float, Array]:
    """The recency b, and each asset's variance now as a multiple of its long-run variance.

    The variance now is 1 - b of the long-run one and b of a recent one, in which each month counts
    half as much as the next. b is what best foretold, month by month within the sample, which
    assets would be the more volatile. It is near zero if volatility does not cluster.
    """
    n, p = Y.shape
    if (months := n // MONTH) < 4:
        return 0.0, np.ones(p)
    squares = np.where(history.seen, Y * Y, 0)
    level = squares.sum(axis=0) / np.maximum(history.seen.sum(axis=0), 1)
    squares = np.divide(squares, level, out=np.ones((n, p)), where=history.seen & (level > 0))
    monthly = squares[n % MONTH :].reshape(months, MONTH, p).mean(axis=1) + 0.01
    recent, total, loss = monthly[0], monthly[0], np.zeros(len(_RECENCIES))
    for month, outcome in enumerate(monthly[1:], start=1):
        if month >= 3:
            forecasts = total / month + _RECENCIES[:, None] * (recent - total / month)
            loss += np.log(outcome / forecasts).var(axis=1)
        recent, total = (recent + outcome) / 2, total + outcome
    b = float(_RECENCIES[loss.argmin()])
    return b, 1 + b * (recent / (total / months) - 1)
