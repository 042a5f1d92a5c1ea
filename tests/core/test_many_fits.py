"""The solvers that work on many matrices at once, against LAPACK on each."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import Draws

from eigenpanel.core.lockstep import lockstep
from eigenpanel.core.reduction import reduced_eigenpairs
from eigenpanel.core.refits import Refitter
from eigenpanel.core.resampling import bootstrap_plan
from eigenpanel.core.weights import row_weights


def with_spectra(spectra, seed=0):
    Q = np.linalg.qr(Draws(seed).N((*spectra.shape, spectra.shape[1])))[0]
    return (Q * spectra[:, None]) @ Q.swapaxes(1, 2)


@pytest.mark.parametrize(("order", "count"), [(3, 3), (10, 4), (20, 20), (21, 5), (64, 6)])
def test_reduction_handles_ties_zeros_and_diagonal_matrices(order, count):
    spectra = -np.sort(-(Draws(order).N((80, order)) ** 2))
    spectra[1, 1], spectra[2, 1:], spectra[3], spectra[4] = spectra[1, 0], 0, 0, 1
    spectra[5], spectra[6, 1] = 0.1 ** np.arange(order), spectra[6, 0] * (1 - 1e-7)
    spectra[7:9] *= [[1e200], [1e-200]]
    S = with_spectra(spectra)
    S[9] = np.diag(spectra[9, ::-1])
    values, V = reduced_eigenpairs(S.copy(), count)
    size = np.maximum(spectra[:, :1], 1e-300)
    assert_allclose(values / size, spectra[:, :count] / size, atol=1e-13)
    assert_allclose((V @ S - values[:, :, None] * V) / size[:, :, None], 0, atol=1e-11)
    assert_allclose(V @ V.swapaxes(1, 2) - np.eye(count), 0, atol=1e-9)


@pytest.mark.parametrize("top", [3, 30, 3000])
def test_lockstep_is_right_or_says_so_in_every_fit(top):
    spectra = -np.sort(-Draws(top).generator.random((40, 150)))
    spectra[:, :3] = top, 2, 1.5
    for i in range(4):  # ties, which one start vector cannot see
        spectra[10 * i + 3, i + 1] = spectra[10 * i + 3, i]
    spectra /= spectra.sum(axis=1, keepdims=True)
    S = with_spectra(spectra)
    values, V, good = lockstep(lambda q: (S @ q[:, :, None])[:, :, 0], np.ones((40, 150), bool), 4)
    assert np.delete(good, [3, 13, 23, 33]).all()
    assert_allclose(values[good, :4], spectra[good, :4], rtol=1e-10)
    assert_allclose((V @ S - values[:, :, None] * V)[good, :4], 0, atol=1e-11)
    assert not good[33] or values[33, 4] == pytest.approx(values[33, 3], rel=1e-4)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [True, False])
def test_draws_of_a_wide_table_equal_fits_of_their_rows(center, scale, either_route):
    X, Y = 1 + Draws(0).F(60, 200, 3, 1), Draws(1).N((60, 2))
    X[:, 7] = 0.1
    refitter = Refitter(X, Y, 3, center, scale)
    plan = bootstrap_plan(X, Y, row_weights(60), 32, 1, None, 0)
    for found in refitter.run(plan, lambda refits: refits):
        for i, fit in enumerate(found.fits):
            right = refitter.from_rows(plan.weights(fit))
            assert_allclose(found.squares[i], right.spectrum.squares, rtol=1e-10)
            assert_allclose(found.vectors[i], right.spectrum.vectors, atol=1e-8)
            assert_allclose(found.projections[i], right.projections, atol=1e-7)
