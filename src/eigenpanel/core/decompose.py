"""One spectrum, by the cheapest route that is exact for the data at hand.

Every route finds eigenpairs on the short side of the standardized data Z: those of the scatter
Z'Z if it is tall, of the Gram matrix ZZ' if it is wide. If they span too far to be trusted, the
root route does the work again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from math import hypot

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags, Matrix, side_by_side
from eigenpanel.core.counting import count_for_share
from eigenpanel.core.eigen import is_few, norm_beyond, top_eigenpairs
from eigenpanel.core.implicit import Products, implicit_eigenpairs, may_pay
from eigenpanel.core.mixed import mixed_eigenpairs, mixed_pays
from eigenpanel.core.moments import Moments, moments_of
from eigenpanel.core.products import product, require_product_memory
from eigenpanel.core.root import (
    RESOLVED,
    corrected_projections,
    refined_svd,
    root_by_cholesky,
    root_by_qr,
    svd_of_root,
)
from eigenpanel.core.scaling import Scaling, Standardized, standardized_moments
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.spectrum import Leading, Spectrum, complete_basis, orthonormalize, sign_flips
from eigenpanel.core.strips import combine_rows, gram_matrix, residual_squares
from eigenpanel.core.threads import blocks, threads_for
from eigenpanel.core.weights import RowWeights

_COSTLY_ROOT = 100  # columns


@dataclass(frozen=True, eq=False)
class Decomposition:
    scaling: Scaling  # of the p columns, then of the q targets, which are never scaled
    spectrum: Spectrum
    projections: Array  # (k, q): u_i'y for each centred, weighted target y
    scatter: Array | None = None  # of the standardized [X Y], if the route formed it


@dataclass(frozen=True, eq=False)
class _Job:
    X: Matrix
    Y: Array | None
    weights: RowWeights
    wanted: int | float
    center: bool
    scale: bool
    single: Flags | bool
    moments: Moments | None
    doubt: Array | float = 0.0
    rooted: bool = False  # whether [X Y] is a root of the scatter, already centred and weighted
    formed: bool = False

    @property
    def projects(self) -> bool:
        """Whether wide data are still to be centred."""
        return self.center and not self.rooted

    @property
    def wide(self) -> bool:
        n, p = self.X.shape
        return n < p

    @property
    def joint(self) -> Matrix:
        return self.X if self.Y is None else side_by_side(self.X, self.Y)

    def view(self, X: Matrix, scaling: Scaling, wide: bool) -> Standardized:
        scaling = scaling.without_mean if self.rooted else scaling
        return Standardized(X, scaling, self.weights.roots, wide)


@dataclass(frozen=True, eq=False)
class _Terms:
    """The non-zero terms that a route found."""

    squares: Array  # (r,)
    vectors: Array  # (order, r): V for tall data, U for wide data
    remainder: float | None = None  # where the route knows it without subtracting
    projections: Array | None = None  # (r, q), where the route has them already
    remainder_norm: float = 0.0


def decompose(
    X: Matrix,
    weights: RowWeights,
    wanted: int | float,
    *,
    center: bool = True,
    scale: bool = False,
    targets: Array | None = None,
    single: Flags | bool = False,
    moments: Moments | None = None,
    doubt: Array | float = 0.0,
    rooted: bool = False,
    formed: bool = False,
) -> Decomposition:
    """The leading terms of the SVD of X, centred, scaled and weighted. X is not modified.

    `wanted` is a count, or the share of the sum of squares to exceed. `targets` is (n, q).
    `single` marks the columns that have been through float32, if X itself is float64.
    `doubt` is each column's error from filling, over its spread. Smaller terms count as zero.
    `moments` of [X targets], diagonal if X is wide, save a pass. They are consumed.
    If `rooted`, [X targets] is not the rows but a root of those moments' scatter.
    `formed` asks for the scatter of dense, tall data, even where a shortcut would be faster.
    Wide data must not be `SideBySide`. Raises `NotFiniteError` on NaN, infinity or overflow.

    >>> from eigenpanel.core.weights import row_weights
    >>> X = np.array([[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    >>> spectrum = decompose(X, row_weights(4), 1).spectrum
    >>> spectrum.squares, spectrum.remainder
    (array([8.]), 2.0)
    """
    order, length = sorted(X.shape)
    few = is_few(wanted, order)
    if not few:
        require_product_memory(order, X.shape, copies=5 + length / order * (X.shape[0] == order))
    with threads_for(length, order, full=not few):
        return _solve(
            _Job(X, targets, weights, wanted, center, scale, single, moments, doubt, rooted, formed)
        )


def _solve(job: _Job) -> Decomposition:
    X, targets, wanted = job.X, job.Y, job.wanted
    shortcuts = _shortcuts(job)
    scaling, scatter = _first_pass(job, diagonal=job.wide or bool(shortcuts))
    Z = job.view(X, scaling if targets is None else scaling[: X.shape[1]], job.wide)
    most = min(possible_rank(job.weights, Z.scaling, center=job.center), Z.order)
    if wanted == 0 or most == 0:
        nothing = _Terms(np.empty(0), np.empty((Z.order, 0)))
        if scatter is not None:
            norm = norm_beyond(scatter[: Z.order, : Z.order], nothing.squares)
            nothing = replace(nothing, remainder_norm=norm)
        return _assemble(job, scaling, Z, nothing, scatter)

    count = min(wanted, most) if isinstance(wanted, int) else most
    if leading := next(filter(None, (route(Z, count) for route in shortcuts)), None):
        pairs = leading.values, leading.vectors
    else:
        if job.wide:
            S = gram_matrix(Z, center=job.projects)
        else:
            scatter = _first_pass(job, diagonal=False)[1] if scatter is None else scatter
            assert scatter is not None
            S = scatter[: Z.order, : Z.order]
        pairs = top_eigenpairs(S, count if is_few(wanted, Z.order) else Z.order)
    squares, vectors = pairs
    if not isinstance(wanted, int):
        count = count_for_share(np.maximum(squares[:most], 0), wanted)

    if squares[count - 1] < RESOLVED * squares[0]:
        terms = _by_root(job, scaling, Z, scatter, pairs, count)
    else:
        squares, vectors, projections = squares[:count], vectors[:, :count], None
        if targets is not None and not job.wide:  # u_i'y = v_i'Z'y / sigma_i
            projections = product(_cross(job, scaling, Z, scatter), vectors).T
            projections /= np.sqrt(squares)[:, None]
        if count == most:
            terms = _Terms(squares, vectors, 0.0, projections)
        else:
            norm = leading.norm_beyond if leading else norm_beyond(S, squares)
            terms = _Terms(squares, vectors, None, projections, norm)
    return _assemble(job, scaling, Z, terms, scatter)


def _shortcuts(job: _Job) -> list[Callable[[Standardized, int], Leading | None]]:
    """The routes to try, in turn, before the product is formed in float64."""
    asked = job.formed and not isinstance(job.X, Sparse)
    formed = (asked or job.moments is not None) and not job.wide
    if formed or job.rooted or not isinstance(job.wanted, int) or not job.wanted:
        return []
    routes = (may_pay, implicit_eigenpairs), (mixed_pays, mixed_eigenpairs)
    return [route for pays, route in routes if pays(job.X, job.wanted)]


def _cross(job: _Job, scaling: Scaling, Z: Standardized, scatter: Array | None) -> Array:
    """Y'Z, for tall data."""
    if scatter is not None:
        return scatter[Z.order :, : Z.order]
    Y = _centred_targets(job, scaling)
    if isinstance(Z.X, Sparse):
        return np.array([*map(Products(Z).backward, Y.T)])
    strips = blocks(range(Z.length), Z.order, 32)
    return reduce(np.add, (np.einsum("iq,ip->qp", Y[rows], Z.strip(rows)) for rows in strips))


def _first_pass(job: _Job, *, diagonal: bool) -> tuple[Scaling, Array | None]:
    """The scaling of [X Y] and, unless `diagonal`, its standardized scatter."""
    moments = job.moments or moments_of(job.joint, job.weights.values, diagonal=diagonal)
    n_scaled = job.X.shape[1] if job.scale else 0
    return standardized_moments(moments, job.weights, center=job.center, n_scaled=n_scaled)


def possible_rank(weights: RowWeights, scaling: Scaling, *, center: bool) -> int:
    """The rank that the shape allows. Terms beyond it are known to be zero."""
    return min(weights.distinct_rows - center, int(scaling.varies.sum()))


def _by_root(
    job: _Job,
    scaling: Scaling,
    Z: Standardized,
    scatter: Array | None,
    rough: tuple[Array, Array],
    count: int,
) -> _Terms:
    order, length, projections = Z.order, max(Z.length, job.weights.distinct_rows), None
    require_product_memory(order, job.X.shape, copies=12)
    # Regression needs the small components' directions to the last digit. It keeps to a whole root
    # unless that is costly and the eigenvalues span little more than the product resolves.
    mild = order >= _COSTLY_ROOT and rough[0][count - 1 if job.wide else -1] > 1e-9 * rough[0][0]
    refinable = len(rough[0]) == order and (job.Y is None or mild)
    second_pass_is_cheap = refinable and Z.length < 20 * order
    R = None if scatter is None or second_pass_is_cheap else root_by_cholesky(scatter, order)
    if R is None and refinable:
        sigma, Vt, error = refined_svd(Z, *rough)
        if job.Y is not None and not job.wide:
            projections = corrected_projections(Z, _centred_targets(job, scaling), Vt.T / sigma)
    else:
        if R is None:
            R = root_by_qr(Z if job.wide else job.view(job.joint, scaling, wide=False))
        joint = R.shape[1] > order  # the root of [X Y] is [R Q'Y], which gives U'Y without U
        U, sigma, Vt, error = svd_of_root(R[:, :order], length, graded=joint)
        projections = product(U.T, R[:, order:]) if joint else None

    # A term is zero if rounding explains it: ours, or that of the data when they were stored.
    # Terms above `promised` are reported as they are in any case.
    single = job.single | (job.X.dtype == np.float32)
    means = scaling.mean[: job.X.shape[1]]
    sizes = Z.scaling.sum_squares + job.weights.total * (means * Z.scaling.gain) ** 2
    sizes *= np.where(single, float(np.finfo(np.float32).eps), EPS) ** 2
    sizes += job.doubt**2 * Z.scaling.sum_squares
    stored = 4 * np.sqrt(sizes.sum() / order if job.wide else (Vt**2 * sizes).sum(axis=1))
    promised = sigma[0] * (1e-3 if np.any(single) or np.any(job.doubt) else 1e-6)
    real = np.flatnonzero(sigma > np.minimum(error + stored, promised))
    real = real[: possible_rank(job.weights, Z.scaling, center=job.center)]

    kept, rest = real[:count], sigma[real[count:]] ** 2
    projections = None if projections is None else projections[kept]
    return _Terms(sigma[kept] ** 2, Vt[kept].T, float(rest.sum()), projections, hypot(*rest))


def _assemble(
    job: _Job, scaling: Scaling, Z: Standardized, terms: _Terms, scatter: Array | None
) -> Decomposition:
    """Go over to the columns' side, add the zero terms that were asked for, and fix the signs."""
    p, rank = job.X.shape[1], len(terms.squares)
    count = job.wanted if isinstance(job.wanted, int) else rank
    squares, vectors = np.zeros(count), np.empty((count, p))
    squares[:rank] = terms.squares
    if job.wide:
        _right_vectors(Z, terms, out=vectors[:rank], center=job.projects)
    else:
        vectors[:rank] = terms.vectors.T
    varies = Z.scaling.varies
    if not varies.all():
        vectors[:, ~varies] = 0
    if rank < count:
        complete_basis(vectors, rank, varies)
    flips = sign_flips(vectors)[:, None]
    vectors *= flips

    projections = np.zeros((count, 0 if job.Y is None else job.Y.shape[1]))
    if job.Y is not None and rank:
        found = terms.projections
        if found is None:
            found = product(terms.vectors.T, _centred_targets(job, scaling))
        projections[:rank] = found * flips[:rank]
    spectrum = Spectrum(squares, vectors, _remainder(Z, terms), terms.remainder_norm)
    return Decomposition(scaling, spectrum, projections, scatter)


def _centred_targets(job: _Job, scaling: Scaling) -> Array:
    assert job.Y is not None
    return job.view(job.Y, scaling[job.X.shape[1] :], wide=False).strip(slice(None))


def _right_vectors(Z: Standardized, terms: _Terms, out: Array, *, center: bool) -> None:
    """v_i' = u_i'Z / sigma_i."""
    if not len(out):
        return
    weights = (terms.vectors / np.sqrt(terms.squares)).T
    if isinstance(Z.X, Sparse):
        out[:] = [*map(Products(Z).backward, weights)]
    else:
        combine_rows(Z, weights, out, center=center)
    if terms.squares[-1] < RESOLVED * terms.squares[0]:
        orthonormalize(out)  # dividing by a small sigma has magnified the parts along earlier ones


def _remainder(Z: Standardized, terms: _Terms) -> float:
    if terms.remainder is not None:
        return terms.remainder
    total = float(Z.scaling.sum_squares.sum())
    remainder = total - float(terms.squares.sum())
    if remainder >= RESOLVED * total:
        return remainder
    remainder = residual_squares(Z, terms.vectors)  # the subtraction has cancelled
    return remainder if remainder > (1e3 * EPS) ** 2 * total else 0.0
