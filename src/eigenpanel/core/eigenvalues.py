"""All the eigenvalues and no eigenvectors, which is what counting needs."""

import numpy as np
from scipy.linalg import eigvalsh, svdvals

from eigenpanel.core.arrays import Array, Matrix
from eigenpanel.core.counting import Eigenvalues
from eigenpanel.core.moments import Moments, moments_of
from eigenpanel.core.scaling import Scaling, Standardized, standardized_moments
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.strips import gram_matrix
from eigenpanel.core.threads import threads_for
from eigenpanel.core.weights import RowWeights


def as_eigenvalues(squares: Array, weights: RowWeights, p: int, *, center: bool) -> Eigenvalues:
    """Descending `squares` of a table with p varying columns, cut to as many as can be non-zero."""
    degrees, squares = weights.degrees(center, p), np.maximum(squares, 0)
    if weights.distinct_rows <= p:  # repeating the rows of a wide table adds no dimension
        degrees = max(min(degrees, weights.distinct_rows - center), 1)
    m = min(int(degrees + 1e-9), p)
    return Eigenvalues(
        squares[:m], degrees, p, center, float(squares[m:].sum()) * weights.is_decayed
    )


def correlation_eigenvalues(
    X: Matrix,
    weights: RowWeights,
    *,
    center: bool,
    moments: Moments | None = None,
    rooted: bool = False,
) -> Eigenvalues:
    """`moments`, if at hand, are of X and perhaps further columns. They are left as they are.

    `rooted` is as in `decompose`.
    """
    n, p = X.shape
    with threads_for(max(n, p), min(n, p), full=False):
        moments = moments.copy() if moments else moments_of(X, weights.values, diagonal=n < p)
        scaling, scatter = standardized_moments(moments, weights, center=center, n_scaled=p)
        if scatter is None:
            own = scaling[:p].without_mean if rooted else scaling[:p]
            Z = Standardized(X, own, weights.roots, wide=True)
            S = gram_matrix(Z, center=center and not rooted)
        else:
            S = scatter[:p, :p]
        squares = eigvalsh(S, overwrite_a=True, check_finite=False, driver="evd")[::-1]
    return as_eigenvalues(squares, weights, int(scaling[:p].varies.sum()), center=center)


def correlation_eigenvalues_of(
    scaling: Scaling, spectrum: Spectrum, weights: RowWeights, *, center: bool
) -> Eigenvalues:
    """The same, from a spectrum that leaves nothing out."""
    live = scaling.varies
    root = (
        np.sqrt(spectrum.squares[:, None] / scaling.sum_squares[live]) * spectrum.vectors[:, live]
    )
    squares = np.pad(svdvals(root) ** 2, (0, len(live)))
    return as_eigenvalues(squares, weights, int(live.sum()), center=center)
