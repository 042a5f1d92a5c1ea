"""What a refit would cost, so that a report can bound its work and still be reproducible.

The unit is about a nanosecond of one core. The terms were fitted to timings of tall, wide and gappy
panels, and are good to a factor of three or so.
"""

from eigenpanel.models.fitted import Fitted

_BUDGET = 2e9
_FEWEST_DRAWS, _MOST_DRAWS = 50, 300


def affordable_draws(fitted: Fitted) -> int:
    """How many bootstrap draws fit the budget, or 0 if they would be too few for an interval."""
    cells, m = fitted.n_rows * fitted.n_columns, min(fitted.n_rows, fitted.n_columns)
    draw = 2e5 + 30 * fitted.n_rows + cells * (5 + m / 40) + _fill(fitted) / 4
    draws = min(int(_BUDGET / draw) // 10 * 10, _MOST_DRAWS)
    return draws if draws >= _FEWEST_DRAWS else 0


def can_afford_every_rule(fitted: Fitted) -> bool:
    cells, m = fitted.n_rows * fitted.n_columns, min(fitted.n_rows, fitted.n_columns)
    return cells * (30 + m / 4) + 2 * m**3 + 4 * _fill(fitted) <= _BUDGET


def _fill(fitted: Fitted) -> float:
    if (filled := fitted.filled) is None:
        return 0
    # A Gaussian step is cheaper than its full rank suggests: rows with the same gaps are merged.
    rank = fitted.n_columns / 3 if filled.rank is None else filled.rank
    return 1e7 + fitted.n_rows * fitted.n_columns * (rank + 10) * max(filled.steps, 10)
