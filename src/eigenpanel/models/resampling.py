"""The bootstrap of a sample, as `PCA.bootstrap` and `PCR.inference` share it."""

from dataclasses import dataclass, replace

import numpy as np

from eigenpanel.core.arrays import Floats
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.gaps import Fill, Observed, Units
from eigenpanel.core.plans import Recounted
from eigenpanel.core.refits import Refitter
from eigenpanel.core.resampling import block_length, bootstrap_plan
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.order import is_dated, time_order
from eigenpanel.errors import InputError, counted
from eigenpanel.models.fitted import Fitted
from eigenpanel.models.options import fraction, whole_number
from eigenpanel.models.sample import Sample

_FEWEST_ROWS = 10  # below this, too many draws hold just one or two distinct rows


@dataclass(frozen=True)
class Resampling:
    draws: int
    level: float
    block: int | None
    seed: int

    @staticmethod
    def checked(draws: object, level: object, block: object, seed: object) -> "Resampling":
        return Resampling(
            whole_number("draws", draws, 20),
            fraction("level", level),
            None if block is None else whole_number("block", block, 1),
            whole_number("seed", seed, 0),
        )

    def plan(self, sample: Sample, influence: Floats) -> tuple[Recounted, int]:
        """The draws and their block length, which suits the means of the `influence` columns."""
        order, w = time_order(sample.panel.index, strict=self.block != 1), sample.weights.values
        if (n := sample.weights.distinct_rows) < _FEWEST_ROWS:
            raise InputError(f"A bootstrap needs at least {_FEWEST_ROWS} rows, not {n}.")
        if (block := self.block) is None:
            rows = np.arange(len(influence)) if order is None else order
            rows = rows if w is None else rows[w[rows] > 0]
            block = block_length(influence[rows]) if is_dated(sample.panel.index) else 1
        elif 2 * block > n:
            raise InputError(
                f"block={block} is more than half of the {n:,} rows. Use a shorter one."
            )
        X, Y = sample.values, sample.targets
        return bootstrap_plan(X, Y, sample.weights, self.draws, block, order, self.seed), block


def draws_sentence(draws: int, block: int) -> str:
    unit = "single rows" if block == 1 else f"blocks of {block:,} rows"
    return f"{draws:,} bootstrap draws of {unit}"


def refitter_for(sample: Sample, fitted: Fitted, count: int) -> Refitter:
    """Gaps are filled afresh in each refit, as they were in the fit."""
    settings, data = sample.settings, sample.observed

    def refill(weights: RowWeights) -> Decomposition:
        assert data is not None and weights.values is not None
        rows = np.flatnonzero(weights.values)
        weights = weights.of_rows(rows)
        again = replace(
            sample,
            panel=sample.panel.with_rows(rows),
            weights=weights,
            settings=replace(settings, missing=sample.fill_method or settings.missing),
            targets=None if sample.targets is None else sample.targets[rows],
            observed=Observed(data.X[rows], weights, settings.center),
            guess=None if sample.fill is None else sample.fill.values[rows],
        )
        again.fill_gaps(fitted.fill_rank, rough=1e-3)
        return again.decompose(count)

    custom = None if data is None else refill
    return Refitter(sample.values, sample.targets, count, settings.center, settings.scale, custom)


def decompose_as_fitted(
    sample: Sample, fitted: Fitted, count: int, call: str, targets: Scaling | None = None
) -> Decomposition:
    """Intervals are about the fit, so other rows or weights would give wrong ones silently."""
    if (
        (filled := fitted.filled) is not None
        and sample.observed is not None
        and not filled.by_moments
    ):
        sample.fill = Fill(filled.filler.filled(sample.observed.X), filled.filler, 0, True)
    else:
        sample.fill_gaps(fitted.fill_rank)
    found, p, total = sample.decompose(count), fitted.n_columns, fitted.weights.total
    tolerance = 1e-6 if sample.observed is None and fitted.dtype == np.float64 else 1e-3
    for ours, theirs in (fitted.scaling, found.scaling[:p]), (targets, found.scaling[p:]):
        if ours is not None:
            a, b = Units.of(ours, total), Units.of(theirs, total)
            moved = np.maximum(
                abs(b.mean - a.mean) - 1e-12 * abs(a.mean), abs(b.deviation - a.deviation)
            )
            same = (moved <= tolerance * a.deviation).all()
            if not (same and abs(sample.weights.total - total) <= tolerance * total):
                raise other_data(fitted, call)
    return found


def other_data(fitted: Fitted, call: str) -> InputError:
    return InputError(
        f"{call} needs the {counted(fitted.n_rows, 'row')} and the weights that the model was "
        "fitted to, but these data differ. Pass the same ones, or fit again."
    )
