"""Choose the number of components of a regression by its error on held-out rows."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.validation import Fold, fold_errors, one_error_rule, path_errors
from eigenpanel.errors import InputError
from eigenpanel.models.fitted import Choice, Fitted
from eigenpanel.models.fitting import fitted_of, require_variance, shown_with
from eigenpanel.models.folds import folds_for
from eigenpanel.models.sample import Sample, cleaned
from eigenpanel.models.targets import Paired


@dataclass(frozen=True, eq=False)
class Validation:
    count: int
    errors: Array  # (k + 1, q) pooled mean squares, from no component on
    standard_errors: Array  # of their differences from the best count's
    description: str

    @property
    def sentence(self) -> str:
        errors, count = np.sqrt(self.errors), self.count
        ours, means = (", ".join(f"{x:.4g}" for x in errors[k]) for k in (count, 0))
        beside = f", against {means} with no component" if count else ""
        return (
            f"Cross-validation ({self.description}) tried 0 to {len(errors) - 1} components and "
            f"chose {count}. The held-out root mean squared error is {ours}{beside}."
        )


def validate_rows(
    sample: Sample, data: Paired, cv: object, groups: object, cap: int | None
) -> Validation:
    kept = np.arange(data.given.shape[0]) if data.rows is None else data.rows
    kept = kept if sample.kept is None else kept[sample.kept]
    sample.moments()  # which notices gaps
    return _cross_validate(sample, *folds_for(cv, groups, data.given, kept), cap)


def fit_validated(sample: Sample, validation: Validation) -> tuple[Fitted, Decomposition]:
    sample.fill_gaps()
    found = sample.decompose(shown := shown_with(validation.count, sample, 15))
    require_variance(sample, found)
    return fitted_of(sample, found, Choice("folds", validation.count, shown)), found


def most_tried(cap: int | None, shape: tuple[int, int], fewest_rows: int, center: bool) -> int:
    """Without a `cap`, every count that the smallest training set has."""
    return min(shape[1], fewest_rows - center) if cap is None else min(cap, *shape)


def _cross_validate(
    sample: Sample, folds: list[Fold], description: str, cap: int | None
) -> Validation:
    (n, p), settings = sample.panel.shape, sample.settings
    w = np.ones(n) if sample.weights.values is None else sample.weights.values
    used = w > 0
    sizes = np.array([used[fold.rows].sum() for fold in folds], int)
    sizes = np.where([fold.removed for fold in folds], used.sum() - sizes, sizes)
    weights = np.array([w[fold.test].sum() for fold in folds])
    if not (usable := (sizes > 0) & (weights > 0)).any():
        raise InputError("cv gives no fold with rows both to train and to test on.")
    folds = [fold for fold, use in zip(folds, usable, strict=True) if use]
    most = most_tried(cap, (n, p), int(sizes[usable].min()), settings.center)
    if sample.observed is None and (
        settings.screen is None or settings.missing in ("drop", "error")
    ):
        refitter = Refitter(
            sample.panel.values, sample.targets, most, settings.center, settings.scale
        )
        errors = fold_errors(refitter, sample.weights, folds, sample.moments())
    else:
        errors = np.concatenate([_errors_with_gaps(sample, fold, most, w) for fold in folds])
    return Validation(*one_error_rule(errors, weights[usable]), description)


def _errors_with_gaps(sample: Sample, fold: Fold, count: int, w: Array) -> Array:
    """The screen, the fill and its rank come from the training rows alone."""
    assert sample.targets is not None
    panel, rows = sample.unscreened or sample.panel, fold.train(len(w))
    weights = sample.weights.of_rows(rows)
    train = Sample(panel.with_rows(rows), weights, sample.settings, sample.targets[rows])
    train = cleaned(train, strict=False)
    train.fill_gaps()
    found = train.decompose(min(train.panel.shape))
    X = fitted_of(train, found, None).completed(panel.with_rows(fold.test)).astype(np.float64)
    refits = Refits.blank(range(1), count, panel.shape[1], sample.targets.shape[1])
    refits.put(0, found, weights.divisor)
    return path_errors(refits, X[None], sample.targets[fold.test][None], w[fold.test][None])
