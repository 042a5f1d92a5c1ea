"""The root route, for ill-conditioned data: the SVD of a triangular R with R'R = Z'Z.

Z'Z squares the condition number of Z. R has the singular values of Z itself.
"""

import numpy as np
from scipy.linalg import solve_triangular, svd
from scipy.linalg.lapack import dgejsv, dgeqrt, dpocon, dpotrf

from eigenpanel.core.arrays import EPS, Array
from eigenpanel.core.products import product, product_parts
from eigenpanel.core.scaling import Standardized
from eigenpanel.core.threads import blocks, on_own_threads

_PRODUCT_ERROR = 1e-14  # at most, in an eigenvalue of Z'Z, as a fraction of the largest
# Above this fraction they are therefore good to 1e-9. Below it the root route takes over.
RESOLVED = 1e-5


def root_by_qr(Z: Standardized, basis: Array | None = None) -> Array:
    """The root of Z, or of Z times `basis`. That of [R; next strip] is the root so far."""
    width = Z.order if basis is None else basis.shape[1]

    def of_part(part: range) -> Array:
        R: Array = np.empty((0, width))
        for rows in blocks(part, Z.order, max(128, 4 * width)):
            R = _pooled([R, Z.strip(rows) if basis is None else product(Z.strip(rows), basis)])
        return R

    roots = product_parts(of_part, Z.length, Z.order)
    return roots[0] if len(roots) == 1 else _pooled(roots)


def _pooled(stack: list[Array]) -> Array:
    A = np.concatenate(stack)
    if on_own_threads():
        return np.asarray(np.linalg.qr(A, mode="r"))
    return np.triu(dgeqrt(min(32, *A.shape), A)[0][: A.shape[1]])


def refined_svd(Z: Standardized, squares: Array, vectors: Array) -> tuple[Array, Array, Array]:
    """The singular values, V' and rounding errors, from all eigenpairs of the product.

    The pairs that the product resolves stand. The span W of the others is right too, even though
    they are not: an error E in the product moves the singular values of Z W by only |E| / sigma,
    with sigma the last resolved one. So the root of Z W, often a few columns, gives the rest.
    """
    resolved = int(np.count_nonzero(squares >= RESOLVED * squares[0]))
    large, W = np.sqrt(squares[:resolved]), np.asfortranarray(vectors[:, resolved:])
    _, small, turn, _ = svd_of_root(root_by_qr(Z, W), Z.length, graded=False)
    sigma, Vt = np.r_[large, small], np.vstack([vectors[:, :resolved].T, product(turn, W.T)])
    order = np.argsort(-sigma, kind="stable")  # a tie at the cut may round either way
    return sigma[order], Vt[order], np.full(len(sigma), _PRODUCT_ERROR * squares[0] / large[-1])


def corrected_projections(Z: Standardized, Y: Array, W: Array) -> Array:
    """U'Y, for a U = Z W whose columns are orthonormal only to within some small d.

    One step of iterative refinement leaves the least-squares fit an error of d^2 in place of d.
    """
    found = np.zeros((W.shape[1], Y.shape[1]))
    for _ in range(2):
        slopes, cross = product(W, found), np.zeros((Z.order, Y.shape[1]))
        for rows in blocks(range(Z.length), Z.order):
            B = Z.strip(rows)
            cross += product(B.T, Y[rows] - product(B, slopes))
        found += product(W.T, cross)
    return found


def root_by_cholesky(S: Array, p: int) -> Array | None:
    """The first p rows of the root of S, if only the columns' units make S ill-conditioned.

    Cholesky's errors are relative to each column's own size (Demmel and Veselic, 1992), so it
    is exact when the correlation matrix is well-conditioned. That saves a second pass.
    """
    norms = np.sqrt(S.diagonal()[:p])
    divisors = np.where(norms > 0, norms, 1.0)
    C = np.triu(S[:p, :p].T).T
    C *= 1 / divisors
    C *= 1 / divisors[:, None]
    C.flat[:: p + 1] = 1
    sizes = np.abs(C)
    norm = float((sizes.sum(axis=0) + sizes.sum(axis=1)).max()) - 1
    L, info = dpotrf(C, lower=1, overwrite_a=1)
    if info or dpocon(L, norm, uplo="L")[0] < RESOLVED:
        return None
    if len(S) == p:
        return L.T * norms
    beside = solve_triangular(L, (S[p:, :p] / divisors).T, lower=True, check_finite=False)
    return np.concatenate([L.T * norms, beside], axis=1)


def svd_of_root(R: Array, length: int, *, graded: bool) -> tuple[Array, Array, Array, Array]:
    """U, the singular values, V', and the size of each value's rounding error.

    An ordinary SVD errs by eps times the largest value, which wipes out a column in tiny units.
    With `graded`, such a matrix gets Jacobi's method, whose errors follow each column's size.
    """
    error = 8 * EPS * np.sqrt(length)  # rounding in the QR pass adds up like a random walk
    norms = np.linalg.norm(R, axis=0)
    if graded and norms[norms > 0].min() < 1e-5 * norms.max():
        # joba=0 is 'C': accuracy must not depend on column scaling. jobp=0: no perturbation.
        values, left, right, work, _, info = dgejsv(R, joba=0, jobp=0)
        if not info:
            reach = np.linalg.norm(right.T * norms, axis=1)
            return left, values * (work[0] / work[1]), right.T, error * reach
    U, sigma, Vt = svd(R, full_matrices=False, check_finite=False)
    return U, sigma, Vt, np.full(len(sigma), error * sigma[0])
