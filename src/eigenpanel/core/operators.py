"""The leading eigenpairs of fits that share their rows, from whichever side is cheaper.

Each fit's table is Z = W^(1/2) (X - mean) G, with its gains in G and a sum of squares of one.
"""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.eigen import top_eigenpairs_of_stack
from eigenpanel.core.lockstep import lockstep
from eigenpanel.core.shared import SharedRows
from eigenpanel.core.threads import blocks


def lockstep_pays(count: int, shape: tuple[float, int], m: int, b: int, *, scale: bool) -> bool:
    """Whether it beats a dense solver, for b fits of this shape among m shared rows.

    The costs are measured, and given as flops for each fit.
    """
    n, p = shape
    by_rows = not scale and m < 1.5 * p
    product = 2 * m * m if by_rows else min(4 * m * p, 2 * p * p + 8 * (m - n) * p)
    steps, order = count**2 + 15, min(n, p)  # later components sit in the noise
    # Few fits leave each product at the speed of memory, and share the calls' overhead.
    step = product * (1 + 12 / b) + 12 * steps * (m if by_rows else p) + 2e6 / b
    return bool(steps * step < order**2 * (1300 + order + p * (scale and p > n)))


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
        plain = self._plain_columns()
        if shared.patches is not None:
            plain[shared.patches.column - 1] = False
        if shared.common is None and len(shared.rows) < 1.5 * plain.sum():
            return self._by_rows(plain, count, guess, rough)

        def apply(q: Array) -> Array:
            return self.products_times(q * gain, slice(p))

        return lockstep(apply, gain > 0, count, guess=guess, rough=rough)

    def dense_eigenpairs(self, count: int) -> tuple[Array, Array]:
        """The same from each fit's own Z Z', for few rows or many terms. Takes no patches."""
        shared, gain, (b, p) = self.shared, self.gain, self.gain.shape
        held = shared.weights > 0
        rows = np.argsort(~held, axis=1, kind="stable")[:, : max(held.sum(axis=1).max(), count)]
        roots = np.sqrt(np.take_along_axis(shared.weights, rows, axis=1))
        G, plain = np.zeros((b, rows.shape[1], rows.shape[1])), self._plain_columns()
        if 2 * plain.sum() > p:
            gram, others = shared.gram(1 + np.flatnonzero(plain)), np.flatnonzero(~plain)
            for out, own, top in zip(G, rows, gain.max(axis=1), strict=True):
                np.multiply(gram[own].take(own, axis=1), top**2, out=out)
            A, gain = shared.rows.take(1 + others, axis=1), gain[:, others]
        else:
            A = shared.rows[:, 1 : 1 + p]
        for part in blocks(range(b), rows.shape[1] * A.shape[1], 1) if A.size else ():
            B = A[rows[part]]
            B *= gain[part, None]
            G[part] += B @ B.swapaxes(1, 2)
        G *= roots[:, None]
        G *= roots[:, :, None]
        # Centring is P G P, as in `strips.gram_matrix`.
        s = self.center * roots / np.sqrt(np.vecdot(roots, roots).clip(1e-100))[:, None]
        t = (G @ s[:, :, None])[:, :, 0]
        t -= np.vecdot(s, t)[:, None] / 2 * s
        G -= np.stack([s, t], axis=2) @ np.stack([t, s], axis=1)
        values, U = top_eigenpairs_of_stack(G, count)
        U = (U - (U @ s[:, :, None]) * s[:, None]) * roots[:, None]
        spread = np.zeros((b, U.shape[1], len(shared.rows)))
        np.put_along_axis(spread, rows[:, None], U, axis=2)
        return values, self._right_vectors(spread)

    def _plain_columns(self) -> Flags:
        return (self.gain == self.gain.max(axis=1, keepdims=True)).all(axis=0)

    def _right_vectors(self, U: Array) -> Array:
        """v = Z'u / sigma, from centred u times the roots of the weights."""
        V = self.shared.transposed_times(U)[:, :, 1 : 1 + self.gain.shape[1]] * self.gain[:, None]
        V /= np.sqrt(np.vecdot(V, V).clip(1e-280))[:, :, None]
        return V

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
        return values, self._right_vectors(U), good
