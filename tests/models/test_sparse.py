import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, assert_exact
from scipy import sparse

import eigenpanel as ep
from eigenpanel.core.sparse import Sparse


def simulated(n, p, seed=0):
    draws = Draws(seed)
    return draws.F(n, p, 3, 1) * (draws.generator.random((n, p)) < 0.05)


@pytest.mark.parametrize(
    ("n", "p", "k"), [(300, 40, None), (40, 300, 5), (900, 550, 4), (520, 800, 4)]
)
@pytest.mark.parametrize("options", [{}, {"scale": True}, {"center": False}])
@pytest.mark.filterwarnings("ignore:Constant columns")
def test_it_equals_the_dense_fit(n, p, k, options):
    dense = simulated(n, p)
    dense[:, 0] = 1e4 * ("center" not in options) + Draws(1).N(n)
    X, counts = sparse.csc_matrix(dense), np.arange(n) % 3 + 1.0
    before = X.data.copy()
    pca, expected = (ep.PCA(k, **options).fit(data, None, counts) for data in (X, dense))
    assert_allclose(pca.explained_variance_, expected.explained_variance_, rtol=1e-9)
    assert_allclose(pca.transform(X), expected.transform(dense), atol=1e-7)
    y = dense[:, :5].sum(axis=1)
    pcr, expected = (ep.PCR(k, **options).fit(data, y, counts) for data in (X, dense))
    assert_allclose(pcr.predict(X), expected.predict(dense), atol=1e-7)
    assert_array_equal(X.data, before)


def test_hard_case_1_large_offsets():
    draws = Draws(1)
    for data in (
        (100 + 0.01 * draws.F(2000, 8, 2, 0.3)).astype("float32"),
        1e8 + draws.F(2000, 8, 2, 0.3),
    ):
        pca = ep.PCA().fit(sparse.csr_array(data))
        assert_exact(pca, data)
        assert_allclose(pca.transform(sparse.coo_array(data)), pca.transform(data), atol=1e-7)


def test_exact_ties_of_one_hot_columns():
    levels = np.repeat(np.arange(600), [9] * 4 + [5] * 3 + [2] * 593)
    X = sparse.csr_array((np.ones(len(levels), int), (np.arange(len(levels)), levels)))
    assert_exact(ep.PCA(6).fit(X), X.toarray())


@pytest.mark.parametrize("shape", [(30_000, 2000), (2000, 30_000)])
def test_a_large_one_is_never_made_dense(monkeypatch, shape):
    largest, getitem = [0], Sparse.__getitem__
    monkeypatch.setattr(
        Sparse, "__getitem__", lambda *a: largest.append((B := getitem(*a)).size) or B
    )
    X = sparse.random_array(shape, density=0.01, random_state=np.random.default_rng(0))
    pca = ep.PCA(3).fit(X)
    assert_allclose(pca.transform(X).var(axis=0, ddof=1), pca.explained_variance_)
    assert sum(largest) < 0.1 * np.prod(shape)


def test_other_calls_take_sparse_input():
    dense = simulated(200, 12)
    X, y = sparse.csr_array(dense), dense[:, 0] + Draws(2).N(200)
    assert ep.select_components(X).by_rule == ep.select_components(dense).by_rule
    assert_allclose(ep.PCR().fit(X, y).cv_mse_, ep.PCR().fit(dense, y).cv_mse_)
    assert_allclose(
        ep.PCA(2).fit_chunks([X[:5], X[5:]]).score(X), ep.PCA(2).fit(dense).score(dense)
    )
