"""Least squares as a sum over the terms of the SVD: b = sum_i (u_i'y / sigma_i) v_i."""

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum


def component_coefficients(projections: Array, singular_values: Array) -> Array:
    """u_i'y / sigma_i, shape (k, q). A zero term gets zero, which gives the minimum-norm answer.

    >>> component_coefficients(np.array([[6.0], [0.0]]), np.array([2.0, 0.0]))
    array([[3.],
           [0.]])
    """
    sigma = singular_values[..., None]
    return np.divide(projections, sigma, out=np.zeros_like(projections), where=sigma > 0)


def slope_terms(coefficients: Array, vectors: Array, scale: Array) -> Array:
    """What each component adds to the slopes, in the units of the input: shape (k, q, p)."""
    return coefficients[:, :, None] * (vectors / scale)[:, None, :]


def slope_path(terms: Array) -> Array:
    """The slopes with 0, 1, ..., k components: shape (k + 1, q, p)."""
    path = np.zeros((len(terms) + 1, *terms.shape[1:]))
    if terms[:1].size < 500:
        np.cumsum(terms, axis=0, out=path[1:])
    else:  # `cumsum` walks down one column at a time
        for before, term, after in zip(path, terms, path[1:], strict=False):
            np.add(before, term, out=after)
    return path


def collinear_columns(spectrum: Spectrum, scaling: Scaling) -> Flags:
    """The columns that take part in a combination with no variance, whatever their units."""
    parts = np.abs(spectrum.vectors[spectrum.rank :]) * np.sqrt(scaling.sum_squares)
    return (parts > 1e-6 * parts.max(axis=1, keepdims=True)).any(axis=0)
