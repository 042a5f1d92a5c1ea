"""What a `PCR` has learned, in float64, and the same in sentences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Floats
from eigenpanel.core.decompose import possible_rank
from eigenpanel.core.regression import collinear_columns, component_coefficients, slope_terms
from eigenpanel.core.scaling import Scaling
from eigenpanel.data.panel import Panel
from eigenpanel.errors import counted, listing
from eigenpanel.models.chunks import Layout
from eigenpanel.models.fitted import Fitted
from eigenpanel.models.fitting import fit_sample
from eigenpanel.models.sample import Sample
from eigenpanel.models.sentences import caveats, choice_sentences, sample_sentence
from eigenpanel.models.validation import Validation, fit_validated


@dataclass(frozen=True, eq=False)
class Regression:
    fitted: Fitted
    of_targets: Scaling
    projections: Array  # u_i'y, for at least the components kept: (k or more, q)
    target_names: pd.Index | None
    one_target: bool  # whether y was a vector
    dtype: np.dtype[Any]  # of the results
    validation: Validation | None = None

    @property
    def count(self) -> int:
        return len(self.fitted.spectrum.squares)

    @property
    def gamma(self) -> Array:
        """The coefficients on the scores: (k, q)."""
        sigma = np.sqrt(self.fitted.spectrum.squares)
        return component_coefficients(self.projections[: self.count], sigma)

    @property
    def terms(self) -> Array:
        """What each component adds to the slopes: (k, q, p)."""
        return slope_terms(self.gamma, self.fitted.spectrum.vectors, self.fitted.scaling.scale)

    @cached_property
    def slopes(self) -> Array:
        return self.terms.sum(axis=0)

    @property
    def deviations(self) -> Array:
        """Of each column of X, in its own units."""
        scaling = self.fitted.scaling
        return np.sqrt(scaling.sum_squares / self.fitted.weights.divisor) * scaling.scale

    @property
    def r2_path(self) -> Array:
        """The u_i are orthonormal, so component i explains (u_i'y)^2 of y'y."""
        parts = np.vstack(
            [np.zeros(self.projections.shape[1]), self.projections[: self.count] ** 2]
        )
        totals = np.where(self.of_targets.varies, self.of_targets.sum_squares, np.inf)
        return np.minimum(parts.cumsum(axis=0) / totals, 1)

    @property
    def is_least_squares(self) -> bool:
        return self.fitted.spectrum.remainder == 0

    @property
    def target_labels(self) -> pd.Index:
        if self.target_names is not None:
            return self.target_names
        return pd.Index(["y"]) if self.one_target else pd.RangeIndex(self.projections.shape[1])

    @property
    def coefficient_labels(self) -> pd.Index:
        return pd.Index(["intercept", *self.fitted.column_labels], tupleize_cols=False)

    def by_target(self, labels: pd.Index, name: str | None = None) -> pd.Index:
        """`labels`, repeated for each of several targets."""
        if self.one_target:
            return labels
        levels = self.target_labels.to_flat_index(), labels
        return pd.MultiIndex.from_product(levels, names=["target", name])

    def predictions(self, panel: Panel) -> Floats:
        """mean(y) + (x - mean(x)) b, since intercept + x b cancels when the means are large."""
        slopes = self.slopes.T.astype(self.dtype, copy=False)
        return self.fitted.project(panel, slopes, self.of_targets.mean)

    @cached_property
    def _possible_rank(self) -> int:
        fitted = self.fitted
        return possible_rank(fitted.weights, fitted.scaling, center=fitted.settings.center)

    @cached_property
    def collinear(self) -> list[Any]:
        """The columns that depend on each other, if that leaves a kept component empty."""
        fitted = self.fitted
        if fitted.spectrum.rank >= min(self.count, self._possible_rank):
            return []
        return fitted.column_labels[collinear_columns(fitted.spectrum, fitted.scaling)].tolist()

    @property
    def collinear_notice(self) -> str | None:
        if not self.collinear:
            return None
        return (
            f"X is collinear: up to rounding it has rank {self.fitted.spectrum.rank}, not "
            f"{self._possible_rank}. The columns involved are {listing(self.collinear, 12)}. "
            "Many slopes fit equally well, and these are the ones of least norm."
        )

    def findings(self) -> list[str]:
        fitted = self.fitted
        complete = "No variance is left out, so this is ordinary least squares."
        r2 = ", ".join(f"{value:.1%}" for value in self.r2_path[-1])
        sentences = (
            f"Regression of {listing(self.target_labels)} on {counted(self.count, 'component')} of "
            f"{sample_sentence(fitted)}.",
            *choice_sentences(fitted),
            None if self.validation is None else self.validation.sentence,
            complete if self.is_least_squares else None,
            f"R-squared in sample is {r2}{'' if fitted.settings.center else ', uncentred'}.",
            *caveats(fitted),
            self.collinear_notice,
        )
        return list(filter(None, sentences))


def regress(
    sample: Sample, n_components: object, held_out: Validation | None, layout: Layout, y_dtype: Any
) -> Regression:
    fitted, found = (
        fit_sample(sample, n_components) if held_out is None else fit_validated(sample, held_out)
    )
    return Regression(
        fitted=fitted,
        of_targets=found.scaling[fitted.n_columns :],
        projections=found.projections,
        target_names=layout.target_names,
        one_target=layout.one_target,
        dtype=np.result_type(fitted.dtype, y_dtype),  # float32 only if the target is too
        validation=held_out,
    )
