"""Bootstrap draws as row weights, the length of their blocks, and intervals from them."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from eigenpanel.core.arrays import Array, Floats, Matrix, Positions
from eigenpanel.core.plans import Recounted, Selection, padded
from eigenpanel.core.weights import RowWeights


def bootstrap_plan(
    X: Matrix,
    Y: Array | None,
    weights: RowWeights,
    draws: int,
    block: int,
    order: Positions | None,
    seed: int,
) -> Recounted:
    """Draw rows with replacement, in runs of `block` that wrap around. `order` sorts them in time.

    Weights count rows, so single rows are drawn from the table with each row repeated.
    """
    n, counts = X.shape[0], weights.counts
    used = np.arange(n) if order is None else order
    used = used if weights.values is None else used[weights.values[used] > 0]
    m = len(used)

    def draw(number: int) -> tuple[Positions, Array]:
        generator = np.random.default_rng([seed, number])
        if block == 1 and counts is not None:
            drawn = generator.multinomial(round(total := counts.sum()), counts / total)
            repeats = np.divide(drawn, counts, out=np.zeros(n), where=drawn > 0)
        else:
            starts = generator.integers(m, size=-(-m // block))
            rows = (starts[:, None] + np.arange(block)).ravel()[:m] % m
            repeats = np.bincount(used[rows], minlength=n).astype(float)
        return (rows := np.flatnonzero(repeats)), repeats[rows]

    def select(fits: range) -> Selection:
        rows, repeats = zip(*map(draw, fits), strict=True)
        return padded(rows, repeats)

    return Recounted(X, Y, weights, draws, select, n)


def block_length(series: Floats) -> int:
    """A block that is long enough for the means of these columns, whose rows are in time order.

    It is the plug-in rule of Politis and White (2004), for the most persistent column, and at
    least the cube root of the number of rows.
    """
    n = len(series)
    most = int(min(3 * np.sqrt(n), n / 3))
    lengths, reach = [n ** (1 / 3)], min(int(np.sqrt(n)) + 10, n - 1)
    for x in (series - series.mean(axis=0)).T if reach > 10 else ():
        if not (size := np.abs(x).max()):
            continue
        points = next_fast_len(n + reach)
        covariances = irfft(np.abs(rfft(x / size, points)) ** 2, points)[: reach + 1]
        rho = covariances[1:] / covariances[0]
        # The window spans twice the lags before the first five in a row that look like zero.
        quiet = np.convolve(np.abs(rho) < 2 * np.sqrt(np.log10(n) / n), np.ones(5), "valid") == 5
        lags = np.arange(1, min(2 * max(1, int(np.append(quiet, True).argmax())), reach) + 1)
        terms = np.minimum(1, 2 * (1 - lags / len(lags))) * rho[: len(lags)]
        ratio = 2 * (lags * terms).sum() / max(1 + 2 * terms.sum(), 0.5)
        lengths.append((1.5 * ratio**2 * n) ** (1 / 3))
    return max(1, min(round(max(lengths)), most))


def basic_interval(estimate: Array, draws: Array, level: float) -> Array:
    """The draws' percentiles, mirrored about the estimate, which corrects for bias: (..., 2)."""
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.stack([2 * estimate - high, 2 * estimate - low], axis=-1)
