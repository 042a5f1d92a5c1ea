"""Principal component analysis."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from eigenpanel.core.arrays import Array, Floats
from eigenpanel.core.gaussian import Gaussian
from eigenpanel.core.noise import noise_band
from eigenpanel.core.projection import reconstruct
from eigenpanel.core.rotation import rotate
from eigenpanel.data.cells import naming_bad_cells, require_finite
from eigenpanel.data.convert import as_panel, is_dask
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted
from eigenpanel.models.bootstrap import Bootstrap, bootstrap_pca
from eigenpanel.models.chunks import Layout, Rule, chunk_of
from eigenpanel.models.distributed import Blocks, map_rows, result_dtype
from eigenpanel.models.fitted import Fitted, fitted_state, set_input_attributes
from eigenpanel.models.fitting import fit_sample, warn_about
from eigenpanel.models.notebook import Summarized
from eigenpanel.models.options import (
    Settings,
    choice,
    counts_of,
    fraction,
    require_flags,
    weights_for,
    whole_number,
)
from eigenpanel.models.outliers import Outliers, find_outliers
from eigenpanel.models.products_sample import ProductsSample, needs_products
from eigenpanel.models.resampling import Resampling
from eigenpanel.models.sample import on_sample
from eigenpanel.models.sentences import (
    caveats,
    choice_sentences,
    dominance_sentences,
    sample_sentence,
)
from eigenpanel.models.stream import Stream
from eigenpanel.models.streaming import (
    Streaming,
    Summarised,
    feed,
    ready_sample,
    rule_for,
    stream_after_fit,
)
from eigenpanel.names import ROTATIONS, RULES


class PCA(Summarized, Streaming, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Exact principal components, with the interface of scikit-learn's `PCA`.

    Parameters
    ----------
    n_components : None, int, float or str
        All of them, a count, the share of the variance to exceed, "auto" for as many as stand
        clear of the noise, or the name of another rule of `select_components`.
    center : bool
        Subtract the column means. Otherwise shares are of the uncentred sum of squares.
    scale : bool
        Divide each column by its standard deviation, which gives PCA of the correlation matrix.
        Without centring, divide by its root mean square.
    whiten : bool
        Give the scores variance one. Components with no variance score zero.
    rotation : None, "varimax" or "promax"
        Turn the components so that each series loads on few. Promax lets the scores correlate.
    missing : "auto", "lowrank", "gaussian", "drop" or "error"
        Fill gaps from a few factors or by Gaussian EM, drop their rows, or refuse them. "auto" is
        Gaussian for up to 50 columns with five times as many rows, and otherwise low-rank.
    screen : float, optional
        Treat a cell this many interquartile ranges from its column's median as missing.
    half_life : float, optional
        Weigh a row by 0.5 ** (age / half_life), with age in rows before the latest date.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer, random_state
        Accepted for scikit-learn's sake. The answer is exact and the input is left alone,
        whatever they say.

    Attributes
    ----------
    components_ : (n_components, n_features)
        Unit rows, each with its largest entry positive. They are orthogonal unless rotated.
    explained_variance_, explained_variance_ratio_, singular_values_ : (n_components,)
        Variances have the divisor n - 1, or sum(sample_weight) - 1.
    mean_, scale_ : (n_features,)
        What is subtracted, then divided by: zeros and ones where that is switched off.
    noise_variance_ : float
        The mean variance of the n_features - n_components directions left out.
    component_correlation_ : (n_components, n_components)
        Of the scores, after a rotation.
    n_filled_, fill_rank_
        How many cells were filled, and the rank of a low-rank fill or else None.
    n_components_, n_samples_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> X = pd.DataFrame({"2Y": [1.0, -1.0, 2.0, -2.0], "10Y": [2.0, -2.0, 1.0, -1.0]})
    >>> PCA().fit(X).variance_table().round(3)
               variance    std  share  cumulative
    component
    PC1           6.000  2.449    0.9         0.9
    PC2           0.667  0.816    0.1         1.0
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        center: bool = True,
        scale: bool = False,
        whiten: bool = False,
        rotation: str | None = None,
        missing: str = "auto",
        screen: float | None = None,
        half_life: float | None = None,
        copy: bool = True,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.scale = scale
        self.whiten = whiten
        self.rotation = rotation
        self.missing = missing
        self.screen = screen
        self.half_life = half_life
        self.copy = copy
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """Fit to X, one row per observation. `sample_weight` counts rows; `y` is ignored."""
        if is_dask(X):
            return self._fit_dask(Blocks.of(X, None, sample_weight))
        return self._fit(as_panel(X), sample_weight)

    def partial_fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """Add rows to those seen so far. The decomposition waits until a result is asked for."""
        self._add(X, None, sample_weight)
        return self

    def fit_chunks(self, chunks: Iterable[Any] | Summarised) -> Self:
        """Fit afresh in one pass. Each chunk is X, or a tuple of `partial_fit`'s arguments."""
        return self._solve(*feed(chunks, self._rule()))

    def fit_transform(self, X: object, y: object = None, sample_weight: object = None) -> Floats:
        """Fit to X and return its scores."""
        if is_dask(X):
            return self.fit(X, y, sample_weight).transform(X)
        panel = as_panel(X)
        return self._fit(panel, sample_weight)._scores(panel)

    def _settings(self) -> Settings:
        require_flags(whiten=self.whiten)
        if self.rotation is not None:
            choice("rotation", self.rotation, ROTATIONS)
        return Settings.checked(self.center, self.scale, self.missing, self.screen)

    def _fit(self, panel: Panel, sample_weight: object) -> Self:
        settings, weights = self._settings(), weights_for(panel, sample_weight, self.half_life)
        fitted, _ = on_sample(lambda s: fit_sample(s, self.n_components), panel, weights, settings)
        return self._finish(fitted, None)

    def _fit_dask(self, blocks: Blocks) -> Self:
        if not needs_products(blocks, rule := self._rule(), self.n_components):
            return self._solve(*blocks.segments(rule))
        sample = ProductsSample.of(blocks, rule, self._settings())
        return self._finish(fit_sample(sample, self.n_components)[0], None)

    def _rule(self) -> Rule:
        return rule_for("PCA", self.n_components, self._settings(), self.half_life)

    def _resumed(self, rule: Rule, chunk: tuple[object, object, object]) -> Stream:
        fitted = fitted_state(self)
        chunk_of(
            *chunk, rule, layout := Layout(fitted.columns, fitted.n_columns, fitted.date_column)
        )
        return stream_after_fit(fitted, rule, layout, None)

    def _solve(self, stream: Stream | None) -> Self:
        sample = ready_sample(stream, self._settings())
        return self._finish(fit_sample(sample, self.n_components)[0], stream)

    def _finish(self, fitted: Fitted, stream: Stream | None) -> Self:
        warn_about(fitted)
        self._adopt(fitted)
        self._stream, self._stale = stream, False  # last, since other threads may be reading
        return self

    def _adopt(self, fitted: Fitted) -> Self:
        spectrum, dtype = fitted.spectrum, fitted.dtype
        vectors, squares, explained = spectrum.vectors, spectrum.squares, spectrum.squares
        self.__dict__.pop("component_correlation_", None)
        self._rotated = rotate(spectrum, self.rotation.lower()) if self.rotation else None
        if (turned := self._rotated) is not None:
            vectors, squares, explained = turned.vectors, turned.squares, turned.explained
            self.component_correlation_ = turned.correlation.astype(dtype)
        set_input_attributes(self, fitted)
        self.n_components_ = self._n_features_out = len(squares)
        self.components_ = vectors.astype(dtype, copy=False)
        self.explained_variance_ = (squares / fitted.weights.divisor).astype(dtype, copy=False)
        self.explained_variance_ratio_ = (explained / spectrum.total).astype(dtype)
        self.singular_values_ = np.sqrt(squares).astype(dtype, copy=False)
        self.mean_ = fitted.scaling.mean.astype(dtype, copy=False)
        self.scale_ = fitted.scaling.scale.astype(dtype)
        self.noise_variance_ = dtype.type(fitted.noise_variance)
        return self

    def extended(self) -> "PCA":
        """This fit, unrotated, with the next few components after those that a rule kept."""
        other = pca_of(fitted_state(self).with_extension)
        return other.set_params(whiten=self.whiten, half_life=self.half_life)

    def transform(self, X: object) -> Floats:
        """The scores of the rows of X, shape (n_samples, n_components)."""
        if is_dask(X):
            frozen, dtype = self._frozen(), result_dtype(X, fitted_state(self).dtype)
            return map_rows(X, frozen._transform, dtype, self.n_components_)
        return self._transform(X)

    def _transform(self, X: object) -> Floats:
        return self._scores(fitted_state(self).matched(X, "PCA"))

    def _scores(self, panel: Panel) -> Floats:
        fitted = fitted_state(self)
        W = (
            self.components_
            if self._rotated is None
            else self._rotated.weights.astype(fitted.dtype)
        )
        W = W / self.scale_ if fitted.settings.scale else W
        if self.whiten:
            deviations = np.sqrt(self.explained_variance_)[:, None]
            W = np.divide(W, deviations, out=np.zeros_like(W), where=deviations > 0)
        return fitted.project(panel, W.T)

    def inverse_transform(self, X: Any) -> Floats:
        """The rows, in the units of the input, that have the scores X."""
        fitted = fitted_state(self)
        if self.n_components_ == 0 and np.shape(X)[1:] == (0,):
            return np.tile(self.mean_, (np.shape(X)[0], 1))
        panel = as_panel(X)
        if panel.columns is not None:
            for labels in fitted.component_labels, pd.Index(self.get_feature_names_out()):
                if panel.columns.isin(labels).any():
                    panel = panel.with_columns(labels)
        if panel.shape[1] != self.n_components_:
            raise InputError(
                f"X has {counted(panel.shape[1], 'column')} of scores, but the model has "
                f"{counted(self.n_components_, 'component')}."
            )
        require_finite(panel, "X")
        return self._rows(panel.values[:])

    def _rows(self, scores: Floats) -> Floats:
        W = self.components_ * self.scale_
        if self.whiten:
            W *= np.sqrt(self.explained_variance_)[:, None]
        return reconstruct(scores, W, self.mean_)

    def scores(self, X: object) -> pd.DataFrame:
        """`transform(X)` as a table, with the row labels of X and columns PC1, PC2, ..."""
        fitted = fitted_state(self)
        panel = fitted.matched(X, "PCA")
        return pd.DataFrame(self._scores(panel), panel.index, fitted.component_labels, copy=False)

    def reconstruct(self, X: object) -> pd.DataFrame:
        """The part of X that the components explain, in its units and with its labels."""
        fitted = fitted_state(self)
        panel = fitted.matched(X, "PCA")
        rows = self._rows(self._scores(panel))
        return pd.DataFrame(rows, panel.index, fitted.column_labels, copy=False)

    def impute(self, X: object) -> pd.DataFrame:
        """X with each gap, or screened cell, filled from the observed cells of its own row."""
        fitted = fitted_state(self)
        panel = fitted.matched(X, "PCA")
        return pd.DataFrame(fitted.completed(panel), panel.index, fitted.column_labels, copy=False)

    def loadings(self, kind: Literal["vector", "scaled", "correlation"] = "vector") -> pd.DataFrame:
        """One row per series and one column per component.

        "vector" gives unit eigenvectors. "scaled" multiplies each by its component's standard
        deviation. "correlation" gives the correlation of each series with each score.
        """
        fitted = fitted_state(self)
        if kind not in ("vector", "scaled", "correlation"):
            raise InputError(f"kind must be 'vector', 'scaled' or 'correlation', not {kind!r}.")
        values = self.components_.T.copy()
        if kind == "scaled":
            values *= np.sqrt(self.explained_variance_)
        elif kind == "correlation":  # cov(z_j, score_i) = lambda_i v_ij
            norms = np.sqrt(fitted.scaling.sum_squares)
            values *= self.singular_values_ / np.where(norms > 0, norms, np.inf)[:, None]
            if self._rotated is not None:
                values = values @ self.component_correlation_
        return pd.DataFrame(values, fitted.column_labels, fitted.component_labels, copy=False)

    def variance_table(self) -> pd.DataFrame:
        """Each component's variance, standard deviation, share of the total and running share."""
        labels = fitted_state(self).component_labels
        variance, share = self.explained_variance_, self.explained_variance_ratio_
        columns = {"variance": variance, "std": np.sqrt(variance), "share": share}
        return pd.DataFrame({**columns, "cumulative": share.cumsum()}, labels)

    def series_shares(self, count: int | None = None) -> pd.Series:
        """The share of each series' variance that the components explain, in its observed cells.

        With `count`, the share that so many unrotated components explain, gaps filled.
        """
        fitted = fitted_state(self)
        if count is not None:
            spectrum = fitted.spectrum.leading(whole_number("count", count, 1))
            fitted = replace(fitted, spectrum=spectrum, filled=None)
        return pd.Series(fitted.series_shares, fitted.column_labels, name="share")

    def drivers(self, count: int = 5) -> pd.DataFrame:
        """Each component's `count` largest loadings, and their squares, which sum to one in all."""
        count, loadings = whole_number("count", count, 1), self.loadings()
        rows = np.argsort(-np.abs(self.components_), axis=1, kind="stable")[:, :count]
        loading = np.take_along_axis(self.components_, rows, axis=1).ravel()
        labels = (
            loadings.columns.repeat(rows.shape[1]),
            loadings.index.to_flat_index()[rows.ravel()],
        )
        index = pd.MultiIndex.from_arrays(labels, names=["component", "series"])
        return pd.DataFrame({"loading": loading, "contribution": loading**2}, index)

    def noise_shares(self, count: int | None = None) -> pd.Series:
        """The shares that the first `count` components get from chance alone.

        They are means over seeded, simulated samples of independent Gaussian columns, with the
        rows, variances and gaps of the fit.
        """
        fitted = fitted_state(self)
        labels, means = fitted.component_labels[:count], fitted.noise.shares().mean(axis=0)
        return pd.Series(np.pad(means, (0, len(labels)))[: len(labels)], labels, name="noise_share")

    def noise_band(self) -> pd.DataFrame:
        """The 5th and 95th percentiles of those simulated shares, for each component."""
        fitted = fitted_state(self)
        labels, band = fitted.component_labels, noise_band(fitted.noise.shares())
        band = np.pad(band, ((0, len(labels)), (0, 0)))[: len(labels)]
        return pd.DataFrame(band, labels, ["noise_low", "noise_high"])

    def outliers(self, X: object, *, level: float = 0.99) -> Outliers:
        """Hotelling's T-squared and the residual Q of each row, with their limits at `level`."""
        fitted = fitted_state(self)
        return find_outliers(fitted, fitted.matched(X, "PCA"), fraction("level", level))

    def bootstrap(
        self,
        X: object,
        sample_weight: object = None,
        *,
        draws: int = 500,
        level: float = 0.95,
        block: int | None = None,
        seed: int = 0,
    ) -> Bootstrap:
        """Intervals for the variances, shares and loadings, from refits to resampled rows of X.

        X and `sample_weight` are those of the fit. Dated rows are resampled in blocks, whose
        length comes from the data unless `block` gives it.
        """
        panel = fitted_state(self).matched(X, "PCA")
        weights = weights_for(panel, sample_weight, self.half_life)
        plan = Resampling.checked(draws, level, block, seed)
        return bootstrap_pca(fitted_state(self), self.rotation, panel, weights, plan)

    def findings(self) -> list[str]:
        """The fit in a few sentences."""
        fitted, count = fitted_state(self), self.n_components_
        whole = "variance" if fitted.settings.center else "sum of squares"
        shares = self.explained_variance_ratio_
        first = [f"{share:.1%}" for share in shares[:3]]
        if count > 3:
            found = f"The first three of {count:,} components explain"
        else:
            found = f"{counted(count, 'component')} {'explains' if count == 1 else 'explain'}"
        parts = f" ({' + '.join(first)})" if count > 1 else ""
        explained = f"{found} {shares[:3].sum():.1%} of the {whole}{parts}."
        turned = f", rotated by {self.rotation}" if self.rotation else ""
        return [
            f"PCA of {sample_sentence(fitted)}{turned}.",
            *choice_sentences(fitted),
            *([explained] if count or fitted.choice is None else []),
            *dominance_sentences(fitted),
            *caveats(fitted),
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.variance_table(), self.loadings()]

    def get_covariance(self) -> Floats:
        """The model's covariance in the units of the input: the components plus even noise."""
        return self._gaussian().covariance(self.mean_.dtype)

    def get_precision(self) -> Floats:
        """The inverse of `get_covariance()`."""
        return self._regular_gaussian().precision(self.mean_.dtype)

    def score_samples(self, X: object) -> Floats:
        """The log-likelihood of each row under the Gaussian with the model's covariance."""
        return self._log_density(fitted_state(self).matched(X, "PCA"))

    def score(self, X: object, y: object = None, sample_weight: object = None) -> float:
        """The mean log-likelihood of the rows of X."""
        panel = fitted_state(self).matched(X, "PCA")
        return float(np.average(self._log_density(panel), weights=counts_of(sample_weight, panel)))

    def _log_density(self, panel: Panel) -> Floats:
        with naming_bad_cells(panel):
            density: Array = self._regular_gaussian().log_density(panel.values)
        return density.astype(np.result_type(panel.values.dtype, self.mean_.dtype), copy=False)

    def _gaussian(self) -> Gaussian:
        fitted = fitted_state(self)
        return Gaussian(
            fitted.scaling, fitted.spectrum.vectors, fitted.variances, fitted.noise_variance
        )

    def _regular_gaussian(self) -> Gaussian:
        if (model := self._gaussian()).is_singular:
            rank = fitted_state(self).spectrum.rank
            raise InputError(
                f"The data have rank {rank}, so this model's covariance is singular and has no "
                f"inverse or likelihood. Keep fewer than {counted(rank, 'component')}."
            )
        return model

    def get_feature_names_out(self, input_features: Iterable[object] | None = None) -> np.ndarray:
        """pca0, pca1, ... `input_features` may include the date column, which is not a feature."""
        if input_features is not None:
            date_column = fitted_state(self).date_column
            input_features = [name for name in input_features if name != date_column]
        return super().get_feature_names_out(input_features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags


def pca_of(fitted: Fitted) -> PCA:
    """The estimator that would have made this fit."""
    rule = fitted.choice and fitted.choice.rule
    wanted = rule if rule in RULES else len(fitted.spectrum.squares)
    return PCA(wanted, **vars(fitted.settings))._adopt(fitted)
