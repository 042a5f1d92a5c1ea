"""The Gaussian model behind PCA (Tipping and Bishop, 1999).

Along each of the k components it has that component's variance; along the other p - k
directions, their mean variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from eigenpanel.core.arrays import Array, Floats, Matrix
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.products import pass_cost
from eigenpanel.core.scaling import Scaling, Standardized
from eigenpanel.core.threads import blocks, in_parts


@dataclass(frozen=True, eq=False)
class Gaussian:
    scaling: Scaling
    vectors: Array  # (k, p)
    variances: Array  # (k,)
    noise: float  # zero if k = p

    @property
    def n_others(self) -> int:
        return self.vectors.shape[1] - len(self.vectors)

    @property
    def is_singular(self) -> bool:
        return not self.variances.all() or (self.n_others > 0 and self.noise == 0)

    def covariance(self, dtype: DTypeLike) -> Floats:
        """In the units of the input."""
        return self._matrix(self.variances, self.noise, self.scaling.scale, dtype)

    def precision(self, dtype: DTypeLike) -> Floats:
        """The inverse covariance has the same eigenvectors and the reciprocal eigenvalues."""
        rest = 1 / self.noise if self.n_others else 0.0
        return self._matrix(1 / self.variances, rest, 1 / self.scaling.scale, dtype)

    def _matrix(self, along: Array, rest: float, units: Array, dtype: DTypeLike) -> Floats:
        # V diag(along) V' + rest (I - V V')
        B = self.vectors * units
        B *= np.sqrt(np.abs(excess := along - rest))[:, None]
        matrix: Floats = np.asarray(B.T * np.sign(excess), dtype) @ np.asarray(B, dtype)
        matrix.ravel()[:: len(units) + 1] += rest * units * units
        return matrix

    def log_density(self, X: Matrix) -> Array:
        """Of each row, in the units of the input. Nothing p x p is formed."""
        (n, p), scaling = X.shape, self.scaling
        # A new row may move a column that was constant, so no column is masked here.
        unmasked = Scaling(scaling.origin, scaling.offset, scaling.scale, np.ones(p))
        Z, distances = Standardized(X, unmasked, None, wide=False), np.empty(n)

        def of_part(part: range) -> None:
            for rows in blocks(part, p):
                B = Z.strip(rows)
                if not np.isfinite(B).all():
                    raise NotFiniteError
                scores = B @ self.vectors.T
                distances[rows] = scores**2 @ (1 / self.variances)
                if self.n_others:
                    B -= scores @ self.vectors
                    distances[rows] += np.einsum("ij,ij->i", B, B) / self.noise

        in_parts(of_part, n, pass_cost(n, p, 4 * len(self.vectors)))
        log_det = float(np.log(self.variances).sum() + 2 * np.log(scaling.scale).sum())
        if self.n_others:
            log_det += self.n_others * np.log(self.noise)
        return -(distances + log_det + p * float(np.log(2 * np.pi))) / 2
