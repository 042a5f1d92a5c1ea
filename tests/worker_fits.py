"""Fits of simulated data for threads and worker processes, which import them from here."""

import numpy as np
from numpy.testing import assert_allclose
from oracles import Draws, assert_exact, svd_pca, with_gaps
from threadpoolctl import threadpool_info

import eigenpanel as ep


def settings():
    return {library["filepath"]: library["num_threads"] for library in threadpool_info()}


def answers(seed):
    """From every kind of fit, with the thread settings that it found and left."""
    pca, draws, before = ep.PCA(3), Draws(seed), settings()  # PCA loads the libraries
    tall, wide = draws.F(6000, 30, 3, 1), draws.F(115, 200, 3, 1)
    y, holed = tall[:, 0] + draws.N(6000), with_gaps(wide, 0.002)
    for data in tall, wide:
        assert_exact(pca.fit(data), data)
    assert_exact(ep.PCA().fit_chunks(np.split(tall, 3)), tall)
    roll = ep.rolling_pca(tall[:400], 3, window=100)
    assert_allclose(roll.explained_variance[-1], svd_pca(tall[300:400])[0][:3], rtol=1e-8)
    found = (
        roll.scores[100:],
        ep.PCR().fit(tall, y).cv_mse_,
        ep.rolling_pca(holed, 2, window=100).explained_variance,
        ep.walk_forward(tall[:150], y[:150]).forecast,
        ep.backtest_risk(tall[:105], window=100).returns,
    )
    return np.concatenate([x.ravel() for x in found]), before, settings()
