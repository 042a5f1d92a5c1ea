"""Principal component regression, with least squares as its all-component case."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags

from eigenpanel.core.arrays import Array, Floats
from eigenpanel.core.decompose import possible_rank
from eigenpanel.core.regression import component_coefficients, slope_path, slope_terms
from eigenpanel.data.align import aligned, as_columns
from eigenpanel.data.cells import refuse_underflow, require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.panel import Panel
from eigenpanel.errors import DataWarning, InputError, counted, listing
from eigenpanel.models.fitted import fitted_state, set_input_attributes
from eigenpanel.models.fitting import fit_panel
from eigenpanel.models.options import Settings, counts_of, weights_for
from eigenpanel.models.pca import pca_of
from eigenpanel.models.result import Summary, summarize
from eigenpanel.models.sentences import caveats, choice_sentences, sample_sentence


class PCR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Regress a target on the leading principal components of X.

    With Z = U D V' the SVD of the centred and scaled X, the slopes with m components are the sum
    over i <= m of (u_i'y / sigma_i) v_i. With all components that is ordinary least squares.

    Parameters
    ----------
    n_components : None, int or float
        All of them, a count (0 predicts the mean), or the share of X's variance to exceed.
    center : bool
        Fit an intercept.
    scale : bool
        Standardise the columns before finding the components. Slopes are in X's units either way.

    Attributes
    ----------
    coef_ : (n_features,)
        Slopes in the units of X. With several targets, (n_targets, n_features).
    intercept_ : float
        With several targets, (n_targets,).
    component_coef_ : (n_components,)
        u_i'y / sigma_i, the coefficients on the scores. Dropping components does not change the
        rest. With several targets, (n_targets, n_components).
    coef_path_, intercept_path_, r2_path_
        Row k holds the slopes, intercept and in-sample R-squared with k components, from k = 0 to
        `n_components_`. Without an intercept, R-squared is of the uncentred sum of squares.
    rank_ : int
        How many of the components have any variance. If that is fewer than were asked for, the
        slopes are those of least norm.
    pca_ : PCA
        The fitted components.
    n_components_, n_samples_, n_features_in_, feature_names_in_
        As in `PCA`.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [0.0, 1.0, 2.0, 3.0], "b": [1.0, 0.0, 2.0, 5.0]})
    >>> pcr = PCR(n_components=2).fit(X, 1 + 2 * X["a"] - X["b"])
    >>> pcr.coefficients().round(6)
    intercept    1.0
    a            2.0
    b           -1.0
    Name: y, dtype: float64
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        center: bool = True,
        scale: bool = True,
        missing: str = "auto",
        screen: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.scale = scale
        self.missing = missing
        self.screen = screen

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Fit to X and y, whose rows are matched by label. `sample_weight` counts rows."""
        settings = Settings.checked(self.center, self.scale, self.missing, self.screen)
        panel = as_panel(X)
        targets, one_target, y_dtype = _targets_for(y, panel)
        weights = weights_for(targets, sample_weight)
        Y = np.asarray(targets.values, np.float64)
        fitted, found = fit_panel(panel, weights, self.n_components, settings, Y)
        spectrum, of_targets = fitted.spectrum, found.scaling[fitted.n_columns :]
        if not of_targets.varies.all():
            refuse_underflow(targets, ~of_targets.varies)

        gamma = component_coefficients(found.projections, np.sqrt(spectrum.squares))
        path = slope_path(slope_terms(gamma, spectrum.vectors, fitted.scaling.scale))
        intercepts = of_targets.mean - np.einsum("kqp,p->kq", path, fitted.scaling.mean)
        # The u_i are orthonormal, so component i explains (u_i'y)^2 of y'y.
        explained = np.vstack([np.zeros(Y.shape[1]), found.projections**2]).cumsum(axis=0)
        r2 = explained / np.where(of_targets.varies, of_targets.sum_squares, np.inf)

        dtype = np.result_type(fitted.dtype, y_dtype)  # float32 only if the target is too

        def public(per_target: Array) -> Floats:
            return (per_target[:, 0] if one_target else per_target).astype(dtype, copy=False)

        set_input_attributes(self, fitted)
        self._targets = (
            targets.columns if targets.columns is not None or not one_target else pd.Index(["y"])
        )
        self._target_mean = of_targets.mean
        self.pca_ = pca_of(fitted)
        self.n_components_, self.rank_ = len(gamma), spectrum.rank
        self.component_coef_ = public(gamma).T
        self.coef_path_, self.intercept_path_ = public(path), public(intercepts)
        self.r2_path_ = public(np.minimum(r2, 1))
        self.coef_, self.intercept_ = self.coef_path_[-1].copy(), self.intercept_path_[-1].copy()
        possible = possible_rank(fitted.weights, fitted.scaling, center=self.center)
        if self.rank_ < min(self.n_components_, possible):
            warnings.warn(
                f"X is collinear: up to rounding it has rank {self.rank_}, not {possible}. "
                "Many slopes fit equally well, and these are the ones of least norm.",
                DataWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: object) -> Floats:
        """The fitted value of each row: (n_samples,), or (n_samples, n_targets)."""
        return self._predictions(fitted_state(self).matched(X, "PCR"))

    def _predictions(self, panel: Panel) -> Floats:
        # mean(y) + (x - mean(x)) b, since intercept + x b cancels when the means are large.
        values = fitted_state(self).project(panel, np.atleast_2d(self.coef_).T)
        values += self._target_mean
        return values[:, 0] if self.coef_.ndim == 1 else values

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """R-squared of the predictions for X. Rows are matched by label."""
        from sklearn.metrics import r2_score  # slow to import, and a fit does not need it

        targets, predictions = self._paired(X, y)
        counts = counts_of(sample_weight, targets)
        return float(r2_score(targets.values, predictions, sample_weight=counts))

    def outcomes(self, X: object, y: object) -> tuple[Floats, Floats]:
        """y in the row order of X, and the predictions for X, both shaped as by `predict`."""
        targets, predictions = self._paired(X, y)
        return targets.values[:].reshape(predictions.shape).copy(), predictions

    def _paired(self, X: object, y: object) -> tuple[Panel, Floats]:
        panel = fitted_state(self).matched(X, "PCR")
        targets, _, _ = _targets_for(y, panel)
        if targets.shape[1] != len(self._target_mean):
            expected = counted(len(self._target_mean), "target")
            raise InputError(f"The model has {expected}, but y has {targets.shape[1]}.")
        if targets.shape[1] > 1 and targets.columns is not None and self._targets is not None:
            targets = targets.with_columns(self._targets)
        return targets, self._predictions(panel)

    def coefficients(self) -> pd.Series | pd.DataFrame:
        """The intercept, then the slopes, by name. Several targets give one column each."""
        labels = pd.Index(["intercept", *fitted_state(self).column_labels], tupleize_cols=False)
        values = np.column_stack([self.intercept_, np.atleast_2d(self.coef_)]).T
        table = pd.DataFrame(values, labels, self._target_labels)
        return table.iloc[:, 0] if self.coef_.ndim == 1 else table

    def expansion(self) -> pd.DataFrame:
        """The terms (u_i'y / sigma_i) v_i in the units of X, one row per component.

        The first m rows add up to the slopes with m components.
        """
        fitted = fitted_state(self)
        gamma = np.atleast_2d(self.component_coef_).T.astype(np.float64)
        terms = slope_terms(gamma, fitted.spectrum.vectors, fitted.scaling.scale)
        rows = terms.swapaxes(0, 1).reshape(-1, fitted.n_columns).astype(self.coef_.dtype)
        return pd.DataFrame(rows, self._term_labels, fitted.column_labels)

    def component_table(self) -> pd.DataFrame:
        """Per component: sigma_i, u_i'y, their ratio, its shares of X and of y, and R-squared."""
        labels, n_targets = self._term_labels, len(self._target_labels)
        sigma, gamma = np.tile(self.pca_.singular_values_, n_targets), self.component_coef_.ravel()
        columns = {
            "singular_value": sigma,
            "projection": gamma * sigma,
            "coefficient": gamma,
            "x_share": np.tile(self.pca_.explained_variance_ratio_, n_targets),
            "y_share": np.diff(self.r2_path_, axis=0).T.ravel(),
            "r2": self.r2_path_[1:].T.ravel(),
        }
        return pd.DataFrame(columns, labels)

    def findings(self) -> list[str]:
        """The fit in a few sentences."""
        fitted, count = fitted_state(self), self.n_components_
        complete = count > 0 and fitted.spectrum.remainder == 0
        r2 = ", ".join(f"{value:.1%}" for value in np.atleast_1d(self.r2_path_[-1]))
        return [
            f"Regression of {listing(self._target_labels)} on {counted(count, 'component')} of "
            f"{sample_sentence(fitted)}.",
            *choice_sentences(fitted),
            *(["No variance is left out, so this is ordinary least squares."] if complete else []),
            f"R-squared in sample is {r2}{'' if fitted.settings.center else ', uncentred'}.",
            *caveats(fitted),
        ]

    def summary(self) -> Summary:
        """The findings, the coefficients and the components, as text."""
        return summarize(self.findings(), pd.DataFrame(self.coefficients()), self.component_table())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Components are chosen without looking at y, so the leading few may well miss it.
        tags.regressor_tags.poor_score = self.n_components is not None
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    @property
    def _target_labels(self) -> pd.Index:
        return pd.RangeIndex(len(self._target_mean)) if self._targets is None else self._targets

    @property
    def _term_labels(self) -> pd.Index:
        components = fitted_state(self).component_labels
        if self.coef_.ndim == 1:
            return components
        targets = self._target_labels.to_flat_index()
        return pd.MultiIndex.from_product([targets, components], names=["target", "component"])


def _targets_for(y: object, panel: Panel) -> tuple[Panel, bool, np.dtype[Any]]:
    """y in float64 and in the row order of X, whether it was a vector, and its precision."""
    if y is None:
        raise InputError("PCR requires y to be passed, but the target y is None.")
    given, one_target = as_columns(y, "y")
    targets = aligned(given, panel, "y")
    require_finite(targets, "y")
    return targets, one_target, given.values.dtype
