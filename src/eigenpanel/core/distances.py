"""How far rows lie from a fit, along its components and off them, and how far is too far."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, fdtri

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


def t2_limit(k: int, degrees: float, level: float, *, own: bool) -> float:
    """By the beta distribution for the fit's `own` rows, and by F(k, n - k) for new ones."""
    n, rest = degrees + 1, degrees - k
    if not k or (own and rest <= 0):
        return np.inf if k else 0.0
    if own:
        return float(degrees**2 / n * betaincinv(k / 2, rest / 2, level))
    return float(k * degrees * (n + 1) / (n * max(rest + 1, 1)) * fdtri(k, max(rest + 1, 1), level))


def q_limits(
    spectrum: Spectrum, mean: float, degrees: float, level: float, parts: Array, *, own: bool
) -> Array:
    """For rows that show these `parts` of a complete row's residual, whose variance is `mean`.

    Q is about a scaled chi-squared variable with the same mean and variance (Box, 1954): the sum
    of the variances left out, and twice the sum of their squares. Sampling alone spreads those,
    which is taken off here. The fit leans towards its own rows and away from new ones by k / n.
    """
    k, others = spectrum.rank, spectrum.vectors.shape[1] - spectrum.rank
    if not spectrum.remainder or degrees <= k:
        return np.full(len(parts), np.inf if others and degrees <= k else 0.0)
    unevenness = (spectrum.remainder_norm / spectrum.remainder) ** 2 - 1 / (degrees - k)
    freedom = 1 / np.clip(unevenness, 1 / others, 1)
    mean *= degrees / (degrees + 1) if own else (degrees + k + 1) / (degrees - k)
    own_freedom = np.maximum(freedom * parts, 1)
    return mean * parts * fdtri(own_freedom, 1e9 if own else freedom * (degrees - k), level)
