"""Principal component regression, with least squares as its all-component case."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags

from eigenpanel.core.arrays import Array, Floats
from eigenpanel.core.regression import slope_path
from eigenpanel.data.cells import refuse_underflow
from eigenpanel.data.convert import as_panel, is_dask
from eigenpanel.errors import NotOfferedError
from eigenpanel.models.chunks import Layout, Rule, chunk_of, matched_targets
from eigenpanel.models.distributed import Blocks, has_dates, map_rows, result_dtype
from eigenpanel.models.fitted import fitted_state, set_input_attributes
from eigenpanel.models.fitting import warn_about
from eigenpanel.models.folds import consecutive_borders
from eigenpanel.models.inference import Inference
from eigenpanel.models.notebook import Summarized
from eigenpanel.models.options import Settings, choice, counts_of, whole_number
from eigenpanel.models.pca import pca_of
from eigenpanel.models.products_sample import ProductsSample, needs_products
from eigenpanel.models.regression import Regression, regress
from eigenpanel.models.resampling import Resampling
from eigenpanel.models.sample import Sample, on_sample
from eigenpanel.models.segments import count_rows, require_consecutive, validate_segments
from eigenpanel.models.stream import Stream, merge_streams
from eigenpanel.models.streaming import (
    Segments,
    Streaming,
    Summarised,
    feed,
    ready_sample,
    rule_for,
    stream_after_fit,
)
from eigenpanel.models.targets import Paired, paired
from eigenpanel.models.uncertainty import infer
from eigenpanel.models.validation import Validation, validate_rows
from eigenpanel.names import ERRORS


class PCR(Summarized, Streaming, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Regress a target on the leading principal components of X.

    With Z = U D V' the SVD of the centred and scaled X, the slopes with m components are the sum
    over i <= m of (u_i'y / sigma_i) v_i. With all components that is ordinary least squares.

    Parameters
    ----------
    n_components : "cv", None, int, float or str
        The fewest that predict held-out rows within a standard error of the best; all of them; a
        count (0 predicts the mean); the share of X's variance to exceed; or a rule as in `PCA`.
    center : bool
        Fit an intercept.
    scale : bool
        Standardise the columns before finding the components. Slopes are in X's units either way.
    cv : None, int, "loo", a scikit-learn splitter, or pairs of training and test positions
        A number of consecutive folds, 10 by default. For dated rows they train on the past only.
    max_components : int, optional
        The most that cross-validation tries. By default, all that every fold has.
    missing, screen
        As in `PCA`, for X. Rows without a target are dropped, unless missing="error".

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
    cv_mse_, cv_se_
        After cross-validation, row k holds the pooled held-out error with k components, from
        k = 0, and the standard error of its difference from the best.
    rank_, collinear_columns_
        How many of the components have any variance. If that is fewer than were asked for, the
        slopes are those of least norm, and these columns depend on each other.
    pca_ : PCA
        The fitted components.
    n_components_, n_samples_, n_features_in_, feature_names_in_, n_filled_, fill_rank_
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
        n_components: int | float | str | None = "cv",
        *,
        center: bool = True,
        scale: bool = True,
        cv: Any = None,
        max_components: int | None = None,
        missing: str = "auto",
        screen: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.scale = scale
        self.cv = cv
        self.max_components = max_components
        self.missing = missing
        self.screen = screen

    def fit(
        self, X: object, y: object, sample_weight: object = None, groups: object = None
    ) -> Self:
        """Fit to X and y, whose rows are matched by label.

        `sample_weight` counts rows. Cross-validation keeps the rows of each of `groups` together.
        """
        if is_dask(X):
            return self._fit_dask(X, y, sample_weight, groups)
        settings = self._settings()
        data = paired(as_panel(X), y, gaps=settings.missing != "error")
        layout = Layout(None, 0, None, data.targets.columns, data.targets.shape[1], data.one_target)

        def work(sample: Sample) -> Regression:
            held_out = (
                validate_rows(sample, data, self.cv, groups, self._cap) if self._validates else None
            )
            return regress(sample, self.n_components, held_out, layout, data.dtype)

        state = on_sample(work, data.panel, data.weights(sample_weight), settings, data.Y)
        if not state.of_targets.varies.all():
            refuse_underflow(data.targets, ~state.of_targets.varies)
        if data.note:
            state = replace(
                state, fitted=replace(state.fitted, notes=(data.note, *state.fitted.notes))
            )
        return self._finish(state, None, data.note)

    @property
    def partial_fit(self) -> Callable[..., Self]:
        """`partial_fit(X, y, sample_weight=None)` adds rows to those seen so far.

        It is not offered with a cross-validated count, whose folds depend on the rows to come.
        """
        if self._validates:
            raise NotOfferedError(
                "partial_fit cannot cross-validate the count. Give n_components a number or "
                "'auto', or pass a list of all the chunks to fit_chunks."
            )
        return self._partial_fit

    def _partial_fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        self._add(X, y, sample_weight)
        return self

    def fit_chunks(self, chunks: Iterable[Any] | Summarised) -> Self:
        """Fit afresh to tuples (X, y) or (X, y, sample_weight).

        A cross-validated count reads them twice, first to count the rows, so not from a generator.
        """
        rule = self._rule()
        if not self._validates:
            return self._solve(feed(chunks, rule)[0])
        require_consecutive(self.cv, None)
        n, dated = count_rows(chunks, rule)
        return self._solve_folds(n, dated, lambda borders, _: feed(chunks, rule, borders))

    def _fit_dask(self, X: object, y: object, sample_weight: object, groups: object) -> Self:
        rule, blocks = self._rule(), Blocks.of(X, y, sample_weight, counted=self._validates)
        if self._validates:
            require_consecutive(self.cv, groups)

            def summarise(borders: list[int], dropped: bool) -> Segments:
                return (blocks.usable(rule) if dropped else blocks).segments(rule, borders)

            return self._solve_folds(sum(blocks.lengths or []), has_dates(X), summarise)
        if not needs_products(blocks, rule, self.n_components):
            return self._solve(blocks.segments(rule)[0])
        sample = ProductsSample.of(blocks, rule, self._settings())
        return self._finish(
            regress(sample, self.n_components, None, sample.layout, np.float64), None
        )

    def _solve_folds(
        self, n: int, dated: bool, summarise: Callable[[list[int], bool], Segments]
    ) -> Self:
        """If the pass drops some of the n rows, or finds dates after all, the folds are recut."""
        borders, description = consecutive_borders(self.cv, max(n, 2), dated=dated)
        stream = reduce(merge_streams, segments := summarise(borders, False))
        if stream and (stream.digest.n_rows, stream.span is not None) != (n, dated):
            kept, dated = stream.digest.n_rows, stream.span is not None
            borders, description = consecutive_borders(self.cv, max(kept, 2), dated=dated)
            stream = reduce(merge_streams, segments := summarise(borders, kept < n))
        sample = ready_sample(stream, self._settings())
        return self._solve(
            stream, validate_segments(sample, segments, dated, description, self._cap)
        )

    def _solve(self, stream: Stream | None, held_out: Validation | None = None) -> Self:
        sample = ready_sample(stream, self._settings())
        layout, dtype = (
            sample.stream.layout,
            np.float32 if sample.stream.all_single[1] else np.float64,
        )
        return self._finish(regress(sample, self.n_components, held_out, layout, dtype), stream)

    def _resumed(self, rule: Rule, chunk: tuple[object, object, object]) -> Stream:
        state = regression_of(self)
        fitted, targets = state.fitted, (state.target_names, len(state.slopes), state.one_target)
        layout = Layout(fitted.columns, fitted.n_columns, fitted.date_column, *targets)
        chunk_of(*chunk, rule, layout)
        return stream_after_fit(fitted, rule, layout, state.of_targets)

    def _settings(self) -> Settings:
        return Settings.checked(self.center, self.scale, self.missing, self.screen)

    def _rule(self) -> Rule:
        return rule_for("PCR", self.n_components, self._settings(), None)

    @property
    def _validates(self) -> bool:
        return isinstance(self.n_components, str) and self.n_components.lower() == "cv"

    @property
    def _cap(self) -> int | None:
        cap = self.max_components
        return None if cap is None else whole_number("max_components", cap, 0)

    def _finish(self, state: Regression, stream: Stream | None, note: str | None = None) -> Self:
        warn_about(state.fitted, note, state.collinear_notice)
        self._adopt(state)
        self._stream, self._stale = stream, False  # last, since other threads may be reading
        return self

    def _adopt(self, state: Regression) -> Self:
        def public(per_target: Array) -> Floats:
            values = per_target[:, 0] if state.one_target else per_target
            return values.astype(state.dtype, copy=False)

        fitted, path = state.fitted, slope_path(state.terms)
        intercepts = state.of_targets.mean - np.einsum("kqp,p->kq", path, fitted.scaling.mean)
        set_input_attributes(self, fitted)
        self._regression, self.pca_ = state, pca_of(fitted)
        self.n_components_, self.rank_ = state.count, fitted.spectrum.rank
        self.component_coef_ = public(state.gamma).T
        self.coef_path_, self.intercept_path_ = public(path), public(intercepts)
        self.r2_path_ = public(state.r2_path)
        self.coef_, self.intercept_ = self.coef_path_[-1].copy(), self.intercept_path_[-1].copy()
        self.collinear_columns_ = np.fromiter(state.collinear, object)
        for name in "cv_mse_", "cv_se_":
            self.__dict__.pop(name, None)
        if (found := state.validation) is not None:
            self.cv_mse_, self.cv_se_ = public(found.errors), public(found.standard_errors)
        return self

    def extended(self) -> "PCR":
        """This fit with the next few components after those that were chosen."""
        state = regression_of(self)
        return pcr_of(replace(state, fitted=state.fitted.with_extension, validation=None))

    def predict(self, X: object) -> Floats:
        """The fitted value of each row: (n_samples,), or (n_samples, n_targets)."""
        state = regression_of(self)
        if is_dask(X):
            shape = () if state.one_target else (len(state.slopes),)
            return map_rows(X, self._frozen().predict, result_dtype(X, state.dtype), *shape)
        values = state.predictions(state.fitted.matched(X, "PCR"))
        return values[:, 0] if state.one_target else values

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """R-squared of the predictions for the rows of X that have a target, matched by label."""
        from sklearn.metrics import r2_score  # slow to import, and a fit does not need it

        data = self._paired(X, y)
        counts = counts_of(sample_weight, data.given)
        counts = counts if counts is None or data.rows is None else counts[data.rows]
        predictions = self._regression.predictions(data.panel)
        return float(r2_score(data.Y, predictions, sample_weight=counts))

    def outcomes(self, X: object, y: object) -> tuple[Floats, Floats]:
        """y in the row order of X, and the predictions for X, both shaped as by `predict`."""
        data, columns = self._paired(X, y), 0 if self._regression.one_target else slice(None)
        return data.Y[:, columns].copy(), self._regression.predictions(data.panel)[:, columns]

    def residuals(self, X: object, y: object) -> pd.Series | pd.DataFrame:
        """y less its prediction, with the row labels of X."""
        data = self._paired(X, y)
        return self._labelled(data.Y - self._regression.predictions(data.panel), data.targets.index)

    def _labelled(self, values: Floats, index: pd.Index | None) -> pd.Series | pd.DataFrame:
        table = pd.DataFrame(values, index, self._regression.target_labels)
        return table.iloc[:, 0] if self._regression.one_target else table

    def _paired(self, X: object, y: object) -> Paired:
        state = regression_of(self)
        gaps = state.fitted.settings.missing != "error"
        data = paired(state.fitted.matched(X, "PCR"), y, gaps=gaps)
        targets = matched_targets(data.targets, state.target_names, len(state.slopes))
        return replace(data, targets=targets)

    def inference(
        self,
        X: object,
        y: object,
        method: str = "auto",
        sample_weight: object = None,
        *,
        level: float = 0.95,
        lags: int | None = None,
        draws: int = 500,
        block: int | None = None,
        seed: int = 0,
    ) -> Inference:
        """Standard errors, tests and intervals. X, y and `sample_weight` are those of the fit.

        "classical", "hc1" and "hac" (Newey-West, with `lags`) take the components as known.
        "bootstrap" refits them to resampled rows, as `PCA.bootstrap` does. "auto" is classical
        for least squares, and the bootstrap if components were dropped.
        """
        data, method = self._paired(X, y), choice("method", method, ERRORS)
        lags = None if lags is None else whole_number("lags", lags, 0)
        how, state = Resampling.checked(draws, level, block, seed), self._regression

        def work(sample: Sample) -> Inference:
            return infer(state, sample, method, lags, how)

        return on_sample(
            work, data.panel, data.weights(sample_weight), state.fitted.settings, data.Y
        )

    def coefficients(self) -> pd.Series | pd.DataFrame:
        """The intercept, then the slopes, by name. Several targets give one column each."""
        labels = regression_of(self).coefficient_labels
        return self._labelled(
            np.column_stack([self.intercept_, np.atleast_2d(self.coef_)]).T, labels
        )

    def expansion(self) -> pd.DataFrame:
        """The terms (u_i'y / sigma_i) v_i in the units of X, one row per component.

        The first m rows add up to the slopes with m components.
        """
        state = regression_of(self)
        rows = state.terms.swapaxes(0, 1).reshape(-1, state.fitted.n_columns).astype(state.dtype)
        return pd.DataFrame(rows, self._term_labels, state.fitted.column_labels)

    def component_table(self) -> pd.DataFrame:
        """Per component: sigma_i, u_i'y, their ratio, its shares of X and of y, and R-squared."""
        labels, n_targets = self._term_labels, len(self._regression.slopes)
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
        return regression_of(self).findings()

    def _tables(self) -> list[pd.DataFrame]:
        return [pd.DataFrame(self.coefficients()), self.component_table()]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Components are chosen without looking at y, so the leading few may well miss it.
        tags.regressor_tags.poor_score = self.n_components not in (None, "cv")
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    @property
    def _term_labels(self) -> pd.Index:
        state = regression_of(self)
        return state.by_target(state.fitted.component_labels, "component")


def regression_of(pcr: PCR) -> Regression:
    fitted_state(pcr)
    return pcr._regression


def pcr_of(state: Regression) -> PCR:
    """The estimator that would have made this fit."""
    return PCR(state.count, **vars(state.fitted.settings))._adopt(state)
