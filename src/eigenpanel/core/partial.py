"""A few eigenpairs of a dense symmetric matrix, without the cost of the others.

S = Q T Q' with T tridiagonal. Only T's wanted eigenvectors are found and carried back.
"""

from functools import lru_cache
from threading import get_ident

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.lapack import bound

_REUSED_ORDER = 256  # up to here setting up is a fair part of the cost, and the arrays are small


class _Solver:
    def __init__(self, n: int, k: int) -> None:
        A, Z = self.A, self.Z = np.empty((n, n), order="F"), np.empty((n, k), order="F")
        self.T, self.copy = np.zeros((2, 2, n))  # each the diagonal, and the one beside it
        tau, work, whole = np.empty(n), np.empty(64 * (n + 65)), np.zeros((14, n), np.int64)
        self.reduce = bound("dsytrd", b"L", n, A, n, *self.T, tau, work, n * (8 if n < 200 else 16))
        if 12 * k >= n:  # all the eigenvalues cost less than bisecting for each of these
            self.values = self.copy[0, n - k :]
            blocks, ends = np.ones(k, np.intc), np.full(1, n, np.intc)
            self.steps = [
                bound("dsterf", n, *self.copy),
                bound("dstein", n, *self.T, k, self.values, blocks, ends, Z, n, work, *whole[:2]),
            ]
        else:
            values, unused = np.empty(n), np.zeros(1)
            self.values, wanted = values[:k], (unused, unused, n - k + 1, n)
            results = whole[0], values, Z, n, k, whole[1:3]
            spaces = work, len(work), whole[3:], 11 * n
            self.steps = [bound("dstemr", b"V", b"I", n, *self.copy, *wanted, *results, 0, *spaces)]
        # A small workspace selects the unblocked code, which is the faster one for a few vectors.
        room = k if k <= 24 else len(work)
        self.steps.append(bound("dormtr", b"L", b"L", b"N", n, k, A, n, tau, Z, n, work, room))

    def __call__(self, S: Array) -> tuple[Array, Array] | None:
        trace = float(S.trace()) or 1.0
        np.multiply(S, 1 / trace, out=self.A)
        self.reduce()
        self.copy[:] = self.T
        if any(step() for step in self.steps):
            return None
        return self.values[::-1] * trace, self.Z[:, ::-1].copy(order="F")


@lru_cache(maxsize=32)
def _reused(order: int, count: int, thread: int) -> _Solver:
    return _Solver(order, count)


def partial_eigenpairs(S: Array, count: int) -> tuple[Array, Array] | None:
    """As `top_eigenpairs`, from the lower triangle. None if LAPACK fails inside a tight cluster.

    Other threads can run meanwhile.
    """
    order = len(S)
    small = order <= _REUSED_ORDER
    return (_reused(order, count, get_ident()) if small else _Solver(order, count))(S)
