"""The largest eigenpairs of a symmetric operator, by Lanczos iteration with checked results."""

from collections.abc import Callable
from functools import lru_cache
from math import log10, sqrt

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dgemm, dgemv, dnrm2

from eigenpanel.core.arrays import EPS, Array
from eigenpanel.core.tridiagonal import tridiagonal_pairs

Operator = Callable[[Array], Array]

# A Ritz pair with residual r is off by at most r in value, and by r / gap in direction.
RESIDUAL = 1e-11
ROUGH = 1e-5  # what an operator in float32 can reach
MISS_CHANCE = 1e-6  # of overlooking a repeated eigenvalue, given that there is one


def expected_steps(count: int) -> int:
    """A generous estimate of the steps needed when the last eigenvalues sit in noise."""
    return 6 * count + 80


def lanczos(
    apply: Operator, order: int, count: int, max_steps: int, *, spare: int = 0
) -> tuple[Array, Array] | None:
    """The `count` largest eigenvalues, descending, and their eigenvectors as columns.

    `apply` multiplies by a positive semidefinite matrix of trace about one. The answer is None
    unless every residual is small and no eigenvalue was overlooked: use a dense solver then.
    With so many `spare` pairs after them, all are rough. They then span every eigenvector whose
    value lies above the last wanted one or near it.
    """
    tolerance, wanted, count = ROUGH if spare else RESIDUAL, count, count + spare
    max_steps = min(max_steps, order)
    starts = start_vectors(order)
    basis = np.empty((order, max_steps + 1), order="F")
    alpha, beta = np.zeros(max_steps), np.zeros(max_steps)
    q = previous = np.divide(starts[0], dnrm2(starts[0]), out=basis[:, 0])
    norm, due = 0.0, count + 4
    for done in range(1, max_steps + 1):
        w, alpha[done - 1] = _step(apply, q, previous, norm)
        beta[done - 1] = norm = dnrm2(w := _project_out(basis[:, :done], w))
        exhausted = norm <= 16 * EPS  # the basis spans an invariant subspace
        if done >= count and (exhausted or done in (due, max_steps)):
            # The smallest wanted pair nearly always converges last, so it is tested first.
            excess = _excess(*_ritz(alpha[:done], beta[:done], count - 1, count)[::2], tolerance)
            if excess <= 1:
                values, vectors, residuals = _ritz(alpha[:done], beta[:done], 0, 3 * count // 2)
                if (excess := _excess(values[:count], residuals[:count], tolerance)) <= 1:
                    vectors = dgemm(1.0, basis[:, :done], vectors)
                    if count > 1:
                        bound = _bound(values[:wanted], rough=spare > 0)
                        # Setting aside further, nearly converged pairs widens the gap to it.
                        aside = residuals <= 1e-4 * (bound - values)
                        aside[:count] = True
                        if not _all_found(apply, vectors[:, aside], bound, starts[1], max_steps):
                            return None
                    return values[:count], vectors[:, :count]
            # A run that has been slow so far gains about a digit every done / 20 steps.
            due = done + max(3, round(log10(min(excess, 1e12)) * done / 20))
        if exhausted:
            return None
        previous, q = q, np.divide(w, norm, out=basis[:, done])
    return None


@lru_cache(maxsize=4)
def start_vectors(order: int) -> Array:
    """Generic, but fixed, so that every run gives the same answer. They are not to be written."""
    return np.random.default_rng(0).standard_normal((2, order))


def _step(apply: Operator, q: Array, previous: Array, beta: float) -> tuple[Array, float]:
    """The three-term recurrence w = A q - alpha q - beta previous, and alpha."""
    w = daxpy(previous, apply(q), len(q), -beta)
    alpha = ddot(q, w)
    return daxpy(q, w, len(q), -alpha), alpha


def _project_out(basis: Array, w: Array) -> Array:
    """w - Q Q'w, in place."""
    # Positional arguments (beta, y, offx, incx, offy, incy, trans, overwrite_y): in this loop,
    # parsing keywords would take as long as the arithmetic.
    along = dgemv(1.0, basis, w, 0.0, None, 0, 1, 0, 1, 1)
    return dgemv(-1.0, basis, along, 1.0, w, 0, 1, 0, 1, 0, 1)


def _ritz(alpha: Array, beta: Array, first: int, stop: int) -> tuple[Array, Array, Array]:
    """Ritz values by rank from the top, their vectors in the basis, and their residual norms."""
    pairs = tridiagonal_pairs(alpha, beta[:-1], first, min(stop, len(alpha)))
    if pairs is None:
        return np.ones(1), np.ones((len(alpha), 1)), np.full(1, np.inf)
    return *pairs, beta[-1] * np.abs(pairs[1][-1])


def _excess(values: Array, residuals: Array, tolerance: float) -> float:
    """How many times too large the worst residual is."""
    return float((residuals / np.maximum(tolerance * values, EPS)).max())


def _bound(wanted: Array, *, rough: bool) -> float:
    """No eigenvalue above this may be overlooked. The margins allow for rounding.

    A copy of the last value would change nothing, but a rough run takes a near one for a copy.
    """
    return float(wanted[-1] * (1 - 1e-3) if rough else wanted[-2] * (1 - 1e-5))


def _all_found(apply: Operator, found: Array, bound: float, probe: Array, max_steps: int) -> bool:
    """Whether no eigenvalue above `bound` lies outside the span of the columns `found`.

    One start vector sees only one copy of a repeated eigenvalue, so look again from another.
    The j-th Lanczos vector is p_j(A) q_0 and has length one. If an eigenvalue mu >= bound lies
    above the roots of p_j, its eigenvector's part in q_0 is therefore at most 1 / p_j(bound).
    A random q_0 has so small a part with a chance of about sqrt(order) / p_j(bound).
    """
    found = np.asfortranarray(found)
    q = _project_out(found, probe.copy())
    q /= dnrm2(q)
    previous, beta, p, p_previous = q, 0.0, 1.0, 0.0
    enough = sqrt(len(q)) / MISS_CHANCE
    for _ in range(max_steps):
        w, alpha = _step(apply, q, previous, beta)
        numerator = (bound - alpha) * p - beta * p_previous
        if numerator <= 0:  # a sign change: p_j has a root, a Ritz value, above the bound
            return False
        beta = dnrm2(w := _project_out(found, w))
        if numerator >= enough * beta:
            return True
        previous, q, p_previous, p = q, w / beta, p, numerator / beta
    return False
