"""The default count of factors, from the eigenvalues of the correlation matrix.

The constants were fitted to simulated panels of many kinds. `benchmarks/counting.py` scores them.
"""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.counting import Eigenvalues

_ZERO = 1e-13  # of the total
_SHORTEST_FLOOR = 4
_CLIFF = 5.0  # a drop by this factor, late in the spectrum, is not left to chance


def count_automatically(e: Eigenvalues) -> int:
    """The last eigenvalue that stands clear of all the smaller ones.

    >>> count_automatically(Eigenvalues(np.array([5.1, 2.9, 0.6, 0.5, 0.5, 0.4]), 199, 6))
    2
    """
    return max(_counts(e))


def _counts(e: Eigenvalues) -> tuple[int, int]:
    """The count by gaps in the spectrum, and the count by size alone."""
    m = len(e.values)
    if m < 2:
        return 0, 0
    values = np.maximum(e.values / e.total, _ZERO) * e.p
    if (kept := _before_cliff(values, e)) == m:
        # A thirtieth of the total, beyond one column's own part, is shared whatever the others do.
        large = values > (1 + e.p / 30) * (1 + 1.15 * np.sqrt(e.p / e.degrees)) ** 2
        return _last_clear(values, e), int(large.sum())
    # Either all before the cliff are factors, with next to no noise. Or a few columns or rows are
    # redundant, such as a total, and the others are factors on a floor of noise as usual.
    tall, rest = e.p == m, values[:kept]
    if kept < 0.3 * m:
        return kept, 0
    by_gaps, by_size = _counts(Eigenvalues(rest, *((e.degrees, kept) if tall else (kept, e.p))))
    many_vanish = kept <= (0.75 if tall else 0.5) * m
    if by_gaps and (kept - by_gaps >= _SHORTEST_FLOOR or not many_vanish):
        return by_gaps, by_size
    no_floor = rest.var() / rest.mean() ** 2 > 0.3 + kept / max(e.degrees, e.p)
    return kept if many_vanish or no_floor else 0, by_size


def _before_cliff(values: Array, e: Eigenvalues) -> int:
    """How many eigenvalues come before a sheer drop in the later half, or all of them."""
    m, longer = len(values), max(e.degrees, e.p)
    if (rank := int(np.count_nonzero(values > _ZERO * e.p))) < m:
        return rank
    k = np.arange(max(2, m // 2) + 1, m)
    # The smallest eigenvalues of nearly square noise are far apart by chance. So is a lone one
    # when a column has little noise of its own.
    chance = 100 / ((m - k) * (longer - k)) + 3 / (m - k) ** 2
    drop = np.log(values[k - 1] / values[k] / _CLIFF) - chance
    return int(k[drop.argmax()]) if (drop > 0).any() else m


def _last_clear(values: Array, e: Eigenvalues) -> int:
    m = len(values)
    k = np.arange(1, min(m - 1, max(2, m // 2)) + 1)
    top, r = values[k - 1], m - k
    # The r smaller ones are taken as noise: their mean, and their spread relative to it.
    mean = (values[::-1].cumsum()[::-1][k] + e.beyond / e.total * e.p) / r
    spread = np.sqrt(np.maximum((values**2)[::-1].cumsum()[::-1][k] / r / mean**2 - 1, 0))
    white = np.sqrt(r / np.maximum(max(e.degrees, e.p) - k, r))  # the spread of white noise
    wobble = white / r ** (2 / 3)  # the scale on which its largest eigenvalue varies
    gap = np.log(top / values[k])
    largest_gap = np.append(0, np.maximum.accumulate(gap)[:-1])  # of those before

    # Noise that is unequal or correlated spreads wider than white noise, and its edge lies further
    # out. Near neighbours above push the noise down, and with it the mean, so they raise the edge.
    wide = white + 1.9 * np.maximum(spread - white, 0)
    crowding = 2.8 * top * np.cumsum(1 / top) * white / r
    # After strong factors, what they leave of each column is unequal, so the margin is wider.
    margin = np.where(k == 1, 2, 2.4 * np.minimum(largest_gap, 1.3) - 1.4)
    edge = (1 + wide) ** 2 * (1 + crowding) + margin * wobble * (1 + white) ** (4 / 3)
    beyond_one_column = top > 1 + 0.3 * np.sqrt(e.p / e.degrees)
    above_edge = (top > edge * mean) & beyond_one_column
    # With few columns even a small eigenvalue may be a factor, if a deep drop follows it.
    before_drop = (gap > 1 + 6 * wobble) & (gap > largest_gap / 2)
    return int((k * (above_edge | before_drop)).max())
