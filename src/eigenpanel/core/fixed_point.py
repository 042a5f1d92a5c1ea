"""Slow iterations made fast, by Anderson's extrapolation from the last few steps."""

from collections.abc import Callable

import numpy as np

from eigenpanel.core.arrays import Array, Flags

_MEMORY = 13
_LOCKSTEP_MEMORY = 6


def fixed_point(
    step: Callable[[Array], Array], x: Array, tolerance: float, max_steps: int
) -> tuple[Array, int, bool]:
    """Solve x = step(x). Returns x, the steps taken, and whether no entry moves by `tolerance`.

    The next trial mixes the last results with the weights that best cancel their moves (Walker and
    Ni, 2011). A trial that doubles the move is dropped for a plain step.

    >>> x, steps, _ = fixed_point(lambda x: 0.999 * x + 0.002, np.zeros(1), 1e-12, 50)
    >>> x.round(6), steps
    (array([2.]), 3)
    """
    results, moves = list[Array](), list[Array]()
    last_size = np.inf
    for steps in range(1, max_steps + 1):
        result = step(x)
        size = float(np.linalg.norm(move := result - x))
        if np.abs(move).max() <= tolerance:
            return result, steps, True
        if len(results) > 1 and not size <= 2 * last_size:
            x, results, moves = results[-1], [], []
            continue
        results, moves = [*results[-_MEMORY:], result], [*moves[-_MEMORY:], move]
        x, last_size = _extrapolated(np.array([results]), np.array([moves]))[0], size
    return results[-1] if results else x, max_steps, False


class Extrapolation:
    """The last few steps of b iterations of n numbers, which run in lockstep."""

    def __init__(self, b: int, n: int) -> None:
        self._results, self._moves = np.empty((2, b, 0, n))

    def trials(self, x: Array, move: Array, going: Flags) -> Array:
        """Record that x (b, n) would `move`. Returns the next x of those that are `going`."""
        self._results, self._moves = (
            np.concatenate([past[:, -_LOCKSTEP_MEMORY:], now[:, None]], axis=1)
            for past, now in ((self._results, x + move), (self._moves, move))
        )
        return _extrapolated(self._results[going], self._moves[going])


def _extrapolated(results: Array, moves: Array) -> Array:
    """The next trial of each of b iterations, from their last results and moves: (b, steps, n)."""
    result, move = results[:, -1], moves[:, -1]
    changes = move[:, None] - moves[:, :-1]
    sizes = np.sqrt(np.vecdot(changes, changes))[:, :, None].clip(1e-300)
    changes /= sizes
    gram = changes @ changes.swapaxes(1, 2) + 1e-12 * np.eye(sizes.shape[1])
    mix = np.linalg.solve(gram, changes @ move[:, :, None]) / sizes
    step = move - (mix.swapaxes(1, 2) @ (result[:, None] - results[:, :-1]))[:, 0]
    # A trial that goes against the step is heading for a point that plain steps would leave.
    return result - move + np.where(np.vecdot(step, move)[:, None] > 0, step, -step)
