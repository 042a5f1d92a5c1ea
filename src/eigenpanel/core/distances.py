"""How far rows lie from a fit, along its components and off them, and how far is too far."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtri, fdtri

from eigenpanel.core.arrays import Array, Flags, Floats, Positions
from eigenpanel.core.products import pass_cost
from eigenpanel.core.scaling import Scaling, Standardized
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.threads import blocks, in_parts

_CULPRITS = 3


def row_distances(
    X: Floats, seen: Flags, scaling: Scaling, spectrum: Spectrum, divisor: float
) -> tuple[Array, Array, Positions]:
    """T-squared, Q, and for each the observed columns that add most to it (or -1), largest first.

    Column j adds z_j (V L^-1 V'z)_j to T-squared, and its squared residual to Q.
    """
    (n, p), k = X.shape, spectrum.rank
    V, variances = spectrum.vectors[:k], spectrum.squares[:k] / divisor
    # A new row may move a column that was constant, so no column is masked here.
    Z = Standardized(X, replace(scaling, sum_squares=np.ones(p)), None, wide=False)
    t2, q, culprits = np.empty(n), np.empty(n), np.full((2, n, _CULPRITS), -1)

    def of_part(part: range) -> None:
        for rows in blocks(part, p, 16):
            B = Z.strip(rows)
            scores = B @ V.T
            along, off = B * ((scores / variances) @ V), (B - scores @ V) ** 2 * seen[rows]
            t2[rows], q[rows] = along.sum(axis=1), off.sum(axis=1)
            for found, parts in zip(culprits[:, rows], (along * seen[rows], off), strict=True):
                each = np.arange(len(parts))
                for place in found.T:
                    top = parts.argmax(axis=1)
                    place[:] = np.where(parts[each, top] > 0, top, -1)
                    parts[each, top] = 0

    in_parts(of_part, n, pass_cost(n, p, 6 * k + 40))
    return t2, q, culprits


def t2_limit(k: int, degrees: int, level: float) -> float:
    """For a new row: k (n - 1)(n + 1) / (n (n - k)) times the F(k, n - k) quantile."""
    if not k:
        return 0.0
    n, rest = degrees + 1, max(degrees + 1 - k, 1)
    return float(k * (n - 1) * (n + 1) / (n * rest) * fdtri(k, rest, level))


def q_limit(
    spectrum: Spectrum,
    divisor: float,
    degrees: int,
    level: float,
    dtype: np.dtype[Any],
    mean: float | None = None,
) -> float:
    """Q is about a scaled chi-squared variable with the same mean and variance (Box, 1954).

    Those are the sum of the variances left out, unless `mean` is given, and twice the sum of their
    squares. Sampling alone spreads the estimated variances, which is taken off here.
    """
    k, others = spectrum.rank, max(spectrum.vectors.shape[1] - spectrum.rank, 1)
    rounding = 100 * float(np.finfo(dtype).eps) ** 1.5 * spectrum.total / divisor
    if not spectrum.remainder:
        return rounding
    unevenness = (spectrum.remainder_norm / spectrum.remainder) ** 2 - 1 / max(degrees - k, 1)
    freedom = 1 / np.clip(unevenness, 1 / others, 1)
    mean = spectrum.remainder / divisor if mean is None else mean
    return max(float(mean / freedom * chdtri(freedom, 1 - level)), rounding)
