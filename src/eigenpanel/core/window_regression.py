"""The regression of one target on the components of each window."""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.regression import collinear_columns, component_coefficients
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.window_fits import Batch


def window_regressions(batch: Batch) -> Array:
    """R-squared, the intercept and the slopes: (b, 2 + p). A slope left open is NaN."""
    fits, (b, k, p) = batch.refits, batch.refits.vectors.shape
    gamma = component_coefficients(fits.projections, np.sqrt(fits.squares))[:, :, 0]
    slopes, found = (
        np.einsum("bk,bkp->bp", gamma, fits.vectors) / fits.scale[:, :p],
        np.empty((b, 2)),
    )
    mean, total = fits.origin + fits.offset, fits.sum_squares[:, p]
    explained = np.einsum("bkq,bkq->b", fits.projections, fits.projections)
    found[:, 0] = np.minimum(explained / np.where(total > 0, total, np.nan), 1)
    found[:, 1] = mean[:, p] - np.einsum("bp,bp->b", slopes, mean[:, :p])
    found[~batch.members.any(axis=1)] = np.nan

    known, rank = fits.sum_squares[:, :p] > 0, np.count_nonzero(fits.squares, axis=1)
    for i in np.flatnonzero(rank < np.minimum(k, known.sum(axis=1))):
        scaling = Scaling(fits.origin[i], fits.offset[i], fits.scale[i], fits.sum_squares[i])
        spectrum = Spectrum(fits.squares[i], fits.vectors[i], 0.0, 0.0)
        known[i] &= ~collinear_columns(spectrum, scaling[:p])
    return np.hstack([found, np.where(known, slopes, np.nan)])
