"""The published rules that turn eigenvalues into a number of components."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from eigenpanel.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Eigenvalues:
    """All m = min(degrees, p) of them, descending, in any units."""

    values: Array
    degrees: float  # the effective number of rows, less one if they are centred
    p: int  # the columns that vary
    center: bool = True
    beyond: float = 0.0  # the sum of any more, as rows with little weight give

    @property
    def n(self) -> float:
        return self.degrees + self.center

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.values))

    @property
    def total(self) -> float:
        return float(self.values.sum()) + self.beyond

    @property
    def tails(self) -> Array:
        """Entry k is what k components leave unexplained."""
        return self.values[::-1].cumsum()[::-1] + self.beyond


def count_for_share(eigenvalues: Array, share: float) -> int:
    """The fewest components that explain more than `share` of the sum of all `eigenvalues`.

    >>> count_for_share(np.array([6.0, 3.0, 1.0]), 0.8)
    2
    """
    cumulative = np.cumsum(eigenvalues)
    short = int(np.searchsorted(cumulative, share * cumulative[-1], side="right"))
    return min(short + 1, len(eigenvalues))


def count_by_kaiser(e: Eigenvalues) -> int:
    """Those above a column's mean variance, which is one for correlations (Kaiser, 1960)."""
    return int(np.count_nonzero(e.values > e.total / e.p * (1 + 1e-10)))


def count_by_edge(e: Eigenvalues) -> int:
    """Those above the Marchenko-Pastur edge for white noise with the columns' mean variance."""
    edge = e.total / e.p * (1 + np.sqrt(e.p / e.degrees)) ** 2
    return int(np.count_nonzero(e.values > edge))


def count_by_gavish_donoho(e: Eigenvalues) -> int:
    """The optimal hard threshold for an unknown noise level (Gavish and Donoho, 2014).

    For the aspect ratio b it is the median eigenvalue, over the Marchenko-Pastur median, times
    2 (b + 1) + 8 b / (b + 1 + sqrt(b^2 + 14 b + 1)).
    """
    b = min(e.p / e.degrees, e.degrees / e.p)
    factor = 2 * (b + 1) + 8 * b / (b + 1 + np.sqrt(b * b + 14 * b + 1))
    # With x = 1 + b - 2 sqrt(b) cos(t), the law has a smooth density in t: sin(t)^2 / x.
    t = (np.arange(2000) + 0.5) * np.pi / 2000
    x = 1 + b - 2 * np.sqrt(b) * np.cos(t)
    density = np.sin(t) ** 2 / x
    median = np.interp(density.sum() / 2, density.cumsum() - density / 2, x)
    return int(np.count_nonzero(e.values > factor * np.median(e.values) / median))


def count_by_bai_ng(e: Eigenvalues, cap: int, version: int) -> int:
    """The k that minimises log V(k) + k penalty, for V(k) the residual (Bai and Ng, 2002)."""
    both, least = 1 / e.n + 1 / e.p, min(e.n, e.p)
    penalty = (-both * np.log(both), both * np.log(least), np.log(least) / least)[version - 1]
    return int(np.argmin(np.log(e.tails[: cap + 1]) + penalty * np.arange(cap + 1)))


def count_by_ratio(e: Eigenvalues, cap: int, *, growth: bool) -> int:
    """The largest ratio of neighbours, or of their growth rates (Ahn and Horenstein, 2013).

    Their mock eigenvalue, the sum over log m, comes first so that zero can win.
    """
    values = np.append(e.total / np.log(len(e.values)), e.values)
    if growth:  # log(V(k-1) / V(k)) = log(1 + l_k / V(k))
        values = np.log1p(values[: cap + 2] / e.tails[: cap + 2])
    return int(np.argmax(values[: cap + 1] / values[1 : cap + 2]))


def count_by_onatski(e: Eigenvalues, cap: int) -> int:
    """The last gap of at least twice the slope at the edge of the noise (Onatski, 2010).

    Noise eigenvalues near the edge fall on a line in j^(2/3). The slope comes from the five after
    the count, which starts at the cap and is revised until it settles.
    """
    gaps, count, tried = -np.diff(e.values[: cap + 1]), cap, set()
    while count not in tried:
        tried.add(count)
        slope = np.polyfit(np.arange(count, count + 5) ** (2 / 3), e.values[count : count + 5], 1)[
            0
        ]
        wide = np.flatnonzero(gaps >= max(-2 * slope, 1e-10 * e.values[0]))
        count = int(wide[-1]) + 1 if len(wide) else 0
    return count


def count_by_minka(eigenvalues: Array, n: float) -> int:
    """The count from 1 to p - 1 with the most evidence, given all p eigenvalues of n rows.

    This is the Laplace approximation of Minka (2000), Automatic Choice of Dimensionality for PCA.
    With v the mean of the eigenvalues after the k-th and m = p k - k (k + 1) / 2, it is

        log p(U) - n/2 (sum_{i<=k} log l_i + (p - k) log v)
                 + (m + k)/2 log 2 pi - 1/2 log |A| - k/2 log n,

    where |A| is the product over i <= k and j > i of n (l_i - l_j) (1/h_j - 1/h_i), and h_j is
    l_j for j <= k and v after that.
    """
    p = len(eigenvalues)
    if (rank := int(np.count_nonzero(eigenvalues))) < p or p == 1:
        return rank  # v = 0 there, so the evidence is infinite
    values = eigenvalues / eigenvalues[0]
    evidence, log_prior, log_pairs = {}, 0.0, 0.0
    for k in range(1, p):
        kept, newest, noise = values[:k], values[k - 1], values[k:].mean()
        half = (p - k + 1) / 2
        log_prior += gammaln(half) - half * np.log(np.pi) - np.log(2)
        # An exact tie would make |A| zero. It gets the gap that sampling would have opened.
        gaps = np.abs(np.delete(values, k - 1) - newest)
        tied = gaps <= 1e-12 * newest
        gaps[tied] = newest / np.sqrt(n)
        log_pairs += np.log(gaps).sum() - np.log(kept[:-1] * newest).sum()
        if tied[k - 1]:  # no count may part equal eigenvalues
            continue
        m = p * k - k * (k + 1) / 2
        log_det = log_pairs + (p - k) * np.log(1 / noise - 1 / kept).sum() + m * np.log(n)
        log_likelihood = -n / 2 * (np.log(kept).sum() + (p - k) * np.log(noise))
        volume = (m + k) / 2 * np.log(2 * np.pi) - log_det / 2 - k / 2 * np.log(n)
        evidence[k] = log_prior + log_likelihood + volume
    return max(evidence, key=evidence.__getitem__, default=1)
