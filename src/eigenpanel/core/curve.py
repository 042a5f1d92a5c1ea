"""The shapes of a yield curve's components, and what they leave of its levels."""

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.threads import own_threads

_NEGLIGIBLE = 0.1  # of a component's largest loading


def shapes_of(vectors: Array) -> tuple[Array, Flags]:
    """For up to three rows, by maturity: the signs to give them, and whether each has its shape.

    Level, slope and curvature change sign 0, 1 and 2 times (Lord and Pelsser, 2007), and a level
    moves most of the curve. Signed, they raise yields, steepen the curve and raise its belly.

    >>> shapes_of(np.array([[-0.5, -0.6, -0.6], [0.7, 0.0, -0.7], [0.1, 0.7, -0.7]]))
    (array([-1., -1., -1.]), array([ True,  True, False]))
    """
    flips, shaped = np.ones(len(vectors)), np.zeros(len(vectors), bool)
    for i, v in enumerate(vectors):
        signs = np.sign(v[np.abs(v) > _NEGLIGIBLE * np.abs(v).max()])
        flips[i] = -signs[0] if i else np.copysign(1, v.sum())
        shaped[i] = np.count_nonzero(np.diff(signs)) == i and (i > 0 or 2 * len(signs) > len(v))
    return flips, shaped


def level_residuals(Y: Array, vectors: Array) -> Array:
    """The least-squares residuals of y_t = mean + V f_t over the observed cells.

    Tenors that are quoted in different years have means that cannot be compared, so the mean is
    fitted too: with P_t the projection off V in row t's cells, (sum P_t) mean = sum P_t y_t.
    A row with no more yields than components is fitted exactly, and gets NaN.
    """
    seen = ~np.isnan(Y)
    patterns, which, counts = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    with own_threads():
        V = patterns[:, :, None] * vectors.T
        inverses = np.linalg.pinv(V, 1e-10)

        def projected(D: Array) -> Array:
            D = np.where(seen, D, 0)
            return D - np.einsum("tkp,tp->tk", inverses[which.ravel()], D) @ vectors * seen

        hats = np.tensordot(V * counts[:, None, None], inverses, ([0, 2], [0, 1]))
        values, axes = np.linalg.eigh(np.diag(seen.sum(axis=0)) - hats)
        fixed = values > 1e-10 * len(Y)  # a mean along V is taken up by the factors
        mean = axes[:, fixed] @ (projected(Y).sum(axis=0) @ axes[:, fixed] / values[fixed])
        residuals = projected(Y - mean)
    return np.where(seen & (seen.sum(axis=1) > len(vectors))[:, None], residuals, np.nan)
