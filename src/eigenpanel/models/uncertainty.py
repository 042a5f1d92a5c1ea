"""Work out a regression's `Inference` from the rows that it was fitted to."""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.projection import project
from eigenpanel.core.regression import component_coefficients, slope_terms
from eigenpanel.core.sandwich import (
    bootstrap_roots,
    long_run_scatter,
    newey_west_lags,
    robust_root,
)
from eigenpanel.core.threads import own_threads
from eigenpanel.data.order import time_order
from eigenpanel.errors import InputError, counted
from eigenpanel.models.inference import Inference, t_tests
from eigenpanel.models.regression import Regression
from eigenpanel.models.resampling import (
    Resampling,
    decompose_as_fitted,
    draws_sentence,
    other_data,
    refitter_for,
)
from eigenpanel.models.sample import Sample
from eigenpanel.models.stream import Stream, StreamSample


def infer(
    model: Regression, sample: Sample, method: str, lags: int | None, how: Resampling
) -> Inference:
    fitted = model.fitted
    complete = model.is_least_squares and method != "bootstrap"  # so that the fit has every term
    count = 0 if complete else min(sample.panel.shape)
    whole = decompose_as_fitted(sample, fitted, count, "inference", model.of_targets)
    scaling, total = fitted.scaling, fitted.weights.total
    (n, p), r, center = sample.panel.shape, fitted.spectrum.rank, int(fitted.settings.center)
    if (df := total - r - center) <= 0:
        raise InputError(
            f"{counted(r, 'component')} leave no degrees of freedom in {total:g} rows, so there "
            "are no standard errors. Use fewer components."
        )
    if method == "auto":
        method = "bootstrap" if r and not model.is_least_squares else "classical"

    # The columns of Q are orthonormal under the weights, and bread takes Q'y to the coefficients.
    bread = np.zeros((center + r, 1 + p))
    bread[:center, 0] = total**-0.5
    sigma = np.sqrt(fitted.spectrum.squares[:r, None])
    bread[center:, 1:] = fitted.spectrum.vectors[:r] / scaling.scale / sigma
    slopes, of_y = model.slopes, model.of_targets
    if isinstance(sample, StreamSample):
        if method != "classical":
            raise InputError(
                f"The {method} errors need all the rows at once. --errors classical does not, "
                "but takes the components as known."
            )
        # The rows of a root of [X Y] have the sums of squares of the centred rows themselves.
        R = sample.stream.digest.root
        residuals, w = R[:, p:] - R[:, :p] @ slopes.T, np.ones(len(R))
    else:
        X, Y = sample.values, sample.targets
        assert Y is not None
        Q = X[:0] if method == "classical" else project(X, scaling, bread[:, 1:].T, bread[:, 0])
        residuals = (Y - of_y.origin) - of_y.offset - project(X, scaling, slopes.T)
        w = np.ones(n) if sample.weights.values is None else sample.weights.values
    std = np.sqrt(np.einsum("i,iq->q", w, residuals**2) / df)
    left = (1 - model.r2_path[-1]) * of_y.sum_squares
    allowed = 1e-4 * of_y.sum_squares + 1e-20 * total * of_y.mean**2
    if not (abs(std**2 * df - left) <= allowed).all():
        raise other_data(fitted, "inference")  # the same values, but paired in another way

    detail = ""
    with own_threads():
        if method == "classical":
            roots = std[:, None, None] * bread
        elif method == "bootstrap":
            plan, block = how.plan(sample, Q[:, :4] * residuals[:, :1])
            roots = bootstrap_roots(refitter_for(sample, fitted, r), plan, whole)
            detail = f" to {draws_sentence(how.draws, block)}"
        elif method == "hc1":
            terms = (Q * (np.sqrt(w * total / df) * e)[:, None] for e in residuals.T)
            roots = np.array([robust_root(long_run_scatter(t, 0), bread) for t in terms])
        else:
            order, lags = (
                time_order(sample.panel.index),
                newey_west_lags(n) if lags is None else lags,
            )
            rows = slice(None) if order is None else order
            terms = ((Q * (w * e)[:, None])[rows] for e in residuals.T)
            roots = np.array([robust_root(long_run_scatter(t, lags), bread) for t in terms])
            detail = f", with {counted(lags, 'lag')}"
        intercepts = roots[:, :, :1] - roots[:, :, 1:] @ scaling.mean[:, None]
        errors = np.linalg.norm(np.concatenate([intercepts, roots[:, :, 1:]], axis=2), axis=1)
        on_scores = (roots[:, :, 1:] * scaling.scale) @ fitted.spectrum.vectors.T

    def public(per_target: Array) -> Array:
        return per_target[0] if model.one_target else per_target

    def with_intercept(b: Array) -> Array:
        return public(np.column_stack([of_y.mean - b @ scaling.mean, b])[:, 1 - center :])

    params, errors = with_intercept(slopes), public(errors[:, 1 - center :])
    return Inference(
        params,
        errors,
        *t_tests(params, errors, df, how.level),
        least_squares=with_intercept(slopes if complete else _all_slopes(whole)),
        component_std_errors=public(np.linalg.norm(on_scores, axis=1)),
        residual_std=np.asarray(public(std)),
        df_resid=df,
        method=method,
        level=how.level,
        _detail=detail,
        _model=model,
        _roots=roots,
    )


def infer_from_stream(model: Regression, stream: Stream, method: str) -> Inference:
    """Only classical errors follow from the sums that a stream keeps."""
    sample = stream.sample(model.fitted.settings)
    return infer(model, sample, method, None, Resampling(draws=0, level=0.95, block=None, seed=0))


def _all_slopes(found: Decomposition) -> Array:
    vectors = found.spectrum.vectors
    gamma = component_coefficients(found.projections, np.sqrt(found.spectrum.squares))
    return slope_terms(gamma, vectors, found.scaling.scale[: vectors.shape[1]]).sum(axis=0)
