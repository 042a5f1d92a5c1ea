"""Count factors by how well they predict held-out cells (Wold, 1978)."""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.gaps import Observed
from eigenpanel.core.lowrank import fill_low_rank

_FOLDS = 8
_PATIENCE = 3  # further counts to try after the best so far


def holdout_errors(data: Observed, cap: int, *, scale: bool, seed: int) -> Array:
    """The squared error of filling random cells with 0, 1, ... factors, over that of 0.

    Each observed cell is held out once. The search ends at `cap`, or once the error keeps rising.
    """
    X, units = data.X, data.units
    fold_of = np.random.default_rng(seed).permuted(np.indices(X.shape).sum(0) % _FOLDS, axis=0)
    unit = np.where(units.varies, units.deviation, np.inf) if scale else units.deviation.max()
    starts: list[Array | None] = [None] * _FOLDS
    errors: list[float] = []
    while len(errors) <= min(cap, _PATIENCE + int(np.argmin(errors or [0]))):
        error = 0.0
        for fold, start in enumerate(starts):
            rest = Observed(np.where(fold_of == fold, np.nan, X), data.weights, data.center)
            fill = fill_low_rank(rest, len(errors), scale=scale, start=start, rough=1e-3)
            starts[fold] = fill.values
            error += float(data.w @ np.nansum(((fill.values - X) / unit) ** 2, axis=1))
        errors.append(error)
    return np.array(errors) / errors[0]
