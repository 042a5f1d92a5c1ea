"""Lanczos iteration for many operators in lockstep, so that each step is one matrix product.

The tests are those of `lanczos`, and every operator must pass them.
"""

from collections.abc import Callable
from math import log10, sqrt

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags
from eigenpanel.core.lanczos import MISS_CHANCE, RESIDUAL, expected_steps, start_vectors
from eigenpanel.core.sturm import many_tridiagonal_pairs

Operators = Callable[[Array], Array]  # row i of the (b, order) argument goes to the i-th


def lockstep(
    apply: Operators, live: Flags, count: int, *, guess: Array | None = None, rough: float = 0
) -> tuple[Array, Array, Flags]:
    """Values (b, count + 1), vectors (b, count + 1, order), and which operators' can be trusted.

    Each operator is semidefinite with trace one, and zero outside its `live` (b, order) entries.
    The last pair is only an estimate, though a close one if it lies near the one before.
    `guess` nearly lies in their span. A `rough` run stops at that residual, and ignores ties.
    """
    b, order = live.shape
    most, tolerance = min(2 * expected_steps(count), order), rough or RESIDUAL
    first, probe = start_vectors(order)
    q = previous = _unit(first * live if guess is None else guess.copy())[0]
    basis, (alpha, beta) = np.empty((b, 4 * count + 12, order)), np.zeros((2, most, b))

    def ritz(fits: slice) -> tuple[Array, Array, Array, Array]:
        """Values, vectors in the basis, residuals, and how many times too large each worst is."""
        values, Y = many_tridiagonal_pairs(alpha[:done, fits], beta[: done - 1, fits], wanted)
        residuals = beta[done - 1, fits, None] * np.abs(Y[:, :, -1])
        excess = (residuals / np.maximum(tolerance * values, EPS))[:, :count].max(axis=1)
        return values, Y, residuals, excess

    wanted = count + (1 if rough else 3)
    due, scout = min(2 * count + 4, most), b // 2
    for done in range(1, most + 1):
        if done > basis.shape[1]:
            basis = np.concatenate([basis, basis], axis=1)
        basis[:, done - 1] = q
        w, alpha[done - 1] = _step(apply, q, previous, beta[done - 2])
        previous, (q, beta[done - 1]) = q, _unit(_project_out(basis[:, :done], w))
        if done < due:
            continue
        # One operator says when testing them all is worthwhile: the slowest, once that is known.
        worst = 20 * ritz(slice(scout, scout + 1))[3][0]
        if worst <= 1 or done == most:
            values, Y, residuals, excess = ritz(slice(None))
            if (worst := excess[scout := int(excess.argmax())]) <= 1:
                break
        due = min(done + max(1, round(log10(min(worst, 1e12)) * done / 20)), most)
    vectors, good = Y.copy() @ basis[:, :done], (excess <= 1) & (values[:, 0] > 0)
    if not rough:
        bound = good * values[:, count - 1] * (1 - 1e-5)
        # Setting further pairs aside shortens the search. One with the residual r can hide only
        # r^2 / (bound - value) of an eigenvalue above the bound, which the margin allows for.
        aside = residuals**2 <= 1e-6 * bound[:, None] * np.abs(bound[:, None] - values)
        aside &= (np.arange(wanted) < count) | (values < bound[:, None])
        good &= _all_found(apply, vectors * aside[:, :, None], bound, probe * live, most)
    return values[:, : count + 1], vectors[:, : count + 1], good


def _unit(w: Array) -> tuple[Array, Array]:
    """Unit rows, in place, and their former lengths. A row of mere rounding becomes zero."""
    norms = np.sqrt(np.vecdot(w, w))
    norms[norms <= 16 * EPS] = 0
    w *= ((norms > 0) / np.maximum(norms, EPS))[:, None]
    return w, norms


def _step(apply: Operators, q: Array, previous: Array, beta: Array) -> tuple[Array, Array]:
    w = apply(q)
    alpha = np.vecdot(q, w)
    w -= alpha[:, None] * q
    w -= beta[:, None] * previous
    return w, alpha


def _project_out(basis: Array, w: Array) -> Array:
    w -= ((basis @ w[:, :, None]).swapaxes(1, 2) @ basis)[:, 0]
    return w


def _all_found(apply: Operators, found: Array, bound: Array, probe: Array, most: int) -> Flags:
    """Whether a second start shows no eigenvalue above `bound` outside the vectors found.

    As in `lanczos`, the evidence is the size of the Lanczos polynomials p_j at the bound.
    """
    q = previous = _unit(_project_out(found, probe))[0]
    enough, b = sqrt(q.shape[1]) / MISS_CHANCE, len(q)
    beta, p, p_previous = np.zeros(b), np.ones(b), np.zeros(b)
    passed, undecided = np.zeros(b, bool), np.ones(b, bool)
    for _ in range(most):
        w, alpha = _step(apply, q, previous, beta)
        numerator = (bound - alpha) * p - beta * p_previous
        previous, (q, beta) = q, _unit(_project_out(found, w))
        undecided &= numerator > 0
        passed |= undecided & (numerator >= enough * beta)
        if not (undecided := undecided & ~passed).any():
            break
        p_previous, p = p, undecided * numerator / np.maximum(beta, EPS)
    return passed
