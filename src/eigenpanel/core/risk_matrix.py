"""A covariance held as a few columns and a diagonal, and what a portfolio manager asks of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.memory import require_memory
from eigenpanel.core.spectrum import sign_flips
from eigenpanel.core.threads import own_threads


@dataclass(frozen=True, eq=False)
class RiskMatrix:
    """C = R R' + diag(diagonal). Only `dense` and `inverse` form anything p x p.

    >>> C = RiskMatrix(np.array([[1.0], [1.0]]), np.array([1.0, 3.0]), n_factors=1)
    >>> C.dense().tolist(), C.min_variance().round(12).tolist()
    ([[2.0, 1.0], [1.0, 4.0]], [0.75, 0.25])
    """

    root: Array  # (p, r): loadings on unit-variance factors, then the links between specific parts
    diagonal: Array  # (p,), positive
    n_factors: int

    @property
    def loadings(self) -> Array:
        return self.root[:, : self.n_factors]

    @property
    def specific(self) -> Array:
        links = self.root[:, self.n_factors :]
        return np.einsum("ij,ij->i", links, links) + self.diagonal

    @property
    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.root, self.root) + self.diagonal

    @cached_property
    def _inner(self) -> Array:
        """The Cholesky factor of I + R'D^-1 R."""
        with own_threads():
            A = self.root / np.sqrt(self.diagonal)[:, None]
            return cholesky(np.eye(A.shape[1]) + A.T @ A, lower=True, check_finite=False)

    @property
    def log_det(self) -> float:
        return float(np.log(self.diagonal).sum() + 2 * np.log(self._inner.diagonal()).sum())

    def times(self, W: Array) -> Array:
        """C W, for a vector or for columns."""
        with own_threads():
            return self.root @ (self.root.T @ W) + (self.diagonal * W.T).T

    def solve(self, B: Array) -> Array:
        """C^-1 B by Woodbury's identity. It cancels where D is tiny, so it is refined once."""

        def rough(B: Array) -> Array:
            inner = cho_solve((self._inner, True), self.root.T @ (B.T / self.diagonal).T)
            return ((B - self.root @ inner).T / self.diagonal).T

        with own_threads():
            X = rough(B)
            return X + rough(B - self.times(X))

    def _require_squares(self, copies: int) -> None:
        p, remedy = len(self.diagonal), "risk, hedge and min_variance_weights do without it."
        require_memory(copies * p * p, f"A matrix of {p:,} x {p:,} assets", remedy)

    def dense(self) -> Array:
        self._require_squares(1)
        with own_threads():
            C: Array = self.root @ self.root.T
        C[np.diag_indices_from(C)] += self.diagonal
        return C

    def inverse(self) -> Array:
        self._require_squares(6)
        K = self.solve(np.eye(len(self.diagonal)))
        return (K + K.T) / 2

    def min_variance(self, among: Flags | None = None) -> Array:
        """C^-1 1 / 1'C^-1 1, of the assets `among`. The others get none."""
        if among is None or among.all():
            w = self.solve(np.ones(len(self.diagonal)))
            return w / w.sum()
        w = np.zeros(len(among))
        w[among] = RiskMatrix(self.root[among], self.diagonal[among], self.n_factors).min_variance()
        return w

    def columns(self, chosen: np.ndarray) -> Array:
        """C[:, chosen]."""
        picks = np.zeros((len(self.diagonal), len(chosen)))
        picks[chosen, np.arange(len(chosen))] = 1
        return self.times(picks)

    def expected_given(self, chosen: np.ndarray, returns: Array) -> Array:
        """The conditional mean of all returns, given the `chosen` entries of `returns`."""
        G = self.columns(chosen)
        with own_threads():
            return G @ np.linalg.solve(G[chosen], returns[chosen])


def with_eigenportfolios(C: RiskMatrix) -> tuple[RiskMatrix, Array]:
    """The same C with its factors turned, and portfolios W that track them, with W'L = I.

    The least-variance such portfolios are C^-1 L (L'C^-1 L)^-1. Turning L so that L'C^-1 L is
    diagonal makes them uncorrelated. Factors are ordered by their share of the assets' variances.
    """
    with own_threads():
        L, KL = C.loadings, C.solve(C.loadings)
        strengths, turn = np.linalg.eigh(L.T @ KL)
        L, W = L @ turn, KL @ turn / strengths
    Z = L / np.sqrt(C.variances)[:, None]
    order, flips = np.argsort(-(Z**2).sum(axis=0)), sign_flips(Z.T)
    root = np.hstack([(L * flips)[:, order], C.root[:, C.n_factors :]])
    return RiskMatrix(root, C.diagonal, C.n_factors), (W * flips)[:, order]


def hedge_trades(C: RiskMatrix, w: Array, chosen: np.ndarray, neutral: np.ndarray) -> Array | None:
    """The trades h in `chosen` that leave least variance and no exposure to the factors `neutral`.

    None if those assets cannot cancel those factors.
    """
    G = C.columns(chosen)
    with own_threads():
        R, L = cholesky(G[chosen], lower=True), C.loadings[:, neutral]
        h = -cho_solve((R, True), G.T @ w)
        if not len(neutral):
            return h
        # Lagrange: h moves along G^-1 A until A'h = -L'w. A'G^-1 A lies between 0 and I.
        along = cho_solve((R, True), A := L[chosen])
        if np.linalg.eigvalsh(reach := A.T @ along)[0] < 1e-10:
            return None
        return h - along @ np.linalg.solve(reach, L.T @ w + A.T @ h)
