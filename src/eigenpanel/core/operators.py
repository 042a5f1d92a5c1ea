"""The leading eigenpairs of fits that share their rows, from whichever side is cheaper.

Each fit's table is Z = W^(1/2) (X - mean) G, with its gains in G and a sum of squares of one.
"""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.lockstep import lockstep
from eigenpanel.core.shared import SharedRows


@dataclass(frozen=True, eq=False)
class Tables:
    shared: SharedRows
    offset: Array  # (b, P) of the means from the shared origin
    gain: Array  # (b, p)
    center: bool

    def products_times(self, v: Array, columns: slice) -> Array:
        """Z'W^(1/2) times the combination v of these centred columns of [X Y]."""
        u = np.zeros((len(v), self.shared.rows.shape[1]))
        u[:, 1:][:, columns] = v
        # The column of ones takes the mean off A u, so A'W A u needs no other centring.
        u[:, 0] = -np.vecdot(self.offset[:, columns], v)
        return self.shared.products_times(u)[:, 1 : 1 + self.gain.shape[1]] * self.gain

    def eigenpairs(
        self, count: int, guess: Array | None, *, rough: float
    ) -> tuple[Array, Array, Flags]:
        """Of Z'Z, as `lockstep` returns them."""
        shared, gain, p = self.shared, self.gain, self.gain.shape[1]
        plain = (gain == gain.max(axis=1, keepdims=True)).all(axis=0)
        if shared.patches is not None:
            plain[shared.patches.column - 1] = False
        if shared.common is None and len(shared.rows) < 1.5 * plain.sum():
            return self._by_rows(plain, count, guess, rough)

        def apply(q: Array) -> Array:
            return self.products_times(q * gain, slice(p))

        return lockstep(apply, gain > 0, count, guess=guess, rough=rough)

    def _by_rows(
        self, plain: Flags, count: int, guess: Array | None, rough: float
    ) -> tuple[Array, Array, Flags]:
        """From Z Z'. The `plain` columns are alike in every fit, so they share one Gram matrix."""
        shared, top = self.shared, self.gain.max(axis=1, keepdims=True)
        gram, others = shared.gram(1 + np.flatnonzero(plain)), np.flatnonzero(~plain)
        rest, roots = shared.of_columns(1 + others), np.sqrt(shared.weights)
        ratios = (self.gain[:, None, others] / np.maximum(top[:, None], 1e-300)) ** 2
        ones = self.center * roots / np.sqrt(np.vecdot(roots, roots).clip(1e-100))[:, None]
        roots *= top

        def centred(q: Array) -> Array:
            along = np.vecdot(q, ones)[..., None] * ones
            return np.subtract(q, along, out=along)

        def apply(q: Array) -> Array:
            t = centred(q)
            t *= roots
            found = t @ gram
            if len(others):
                found += rest.times(rest.transposed_times(t[:, None]) * ratios)[:, 0]
            found *= roots
            return centred(found)

        if guess is not None:
            start = np.zeros((len(top), 1, shared.rows.shape[1]))
            start[:, 0, 1 : 1 + len(plain)] = guess
            guess = centred(shared.times(start)[:, 0] * roots)
        values, U, good = lockstep(apply, roots > 0, count, guess=guess, rough=rough)
        U = (centred(U.swapaxes(0, 1)) * np.sqrt(shared.weights)).swapaxes(0, 1)
        V = shared.transposed_times(U)[:, :, 1 : 1 + len(plain)] * self.gain[:, None]
        V /= np.sqrt(np.vecdot(V, V).clip(1e-280))[:, :, None]  # v = Z'u / sigma
        return values, V, good
