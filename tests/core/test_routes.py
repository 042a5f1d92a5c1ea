"""Every route against a float64 SVD."""

import os

import dask
import drawn_cases
import numpy as np
import pytest
from oracles import Draws, assert_exact, svd_pca

import eigenpanel as ep
from eigenpanel.core import decompose, eigen, window_routes
from eigenpanel.models import products_sample
from eigenpanel.models.sample import Sample

CASES = int(os.environ.get("EIGENPANEL_TEST_CASES", 200))
STEPS = {
    "gram": (decompose, "gram_matrix"),
    "implicit": (decompose, "implicit_eigenpairs"),
    "mixed": (decompose, "mixed_eigenpairs"),
    "cholesky": (decompose, "root_by_cholesky"),
    "qr": (decompose, "root_by_qr"),
    "refined": (decompose, "refined_svd"),
    "lanczos": (eigen, "_by_lanczos"),
    "partial": (eigen, "partial_eigenpairs"),
}


@pytest.fixture
def taken(monkeypatch):
    """The steps that gave an answer, so that a test can tell that it reached its route."""
    names = set()

    def watch(name, step):
        def watched(*args, **kwargs):
            if (result := step(*args, **kwargs)) is not None:
                names.add(name)
            return result

        return watched

    for name, (module, attribute) in STEPS.items():
        monkeypatch.setattr(module, attribute, watch(name, getattr(module, attribute)))
    return names


ROUTES = {
    "tall": (lambda d: d.F(20_000, 30, 3, 1), None, set()),
    "tall, BLAS threads": (lambda d: d.F(2200, 420, 3, 1), None, set()),
    "partial": (lambda d: d.F(700, 120, 3, 1), 8, {"partial"}),
    "lanczos": (lambda d: d.F(1500, 400, 3, 1), 8, {"lanczos"}),
    "wide": (lambda d: d.F(40, 3000, 3, 1), None, {"gram"}),
    "wide lanczos": (lambda d: d.F(300, 2500, 3, 1), 6, {"gram", "lanczos"}),
    "root": (
        lambda d: d.with_singular_values(20_000, 12, np.geomspace(1, 2e-6, 12)),
        None,
        {"refined"},
    ),
    "root, BLAS threads": (
        lambda d: d.with_singular_values(401, 400, np.geomspace(1, 2e-6, 400)),
        None,
        {"refined"},
    ),
    "root of a few": (
        lambda d: d.with_singular_values(3000, 40, np.r_[1, np.geomspace(1e-4, 1e-6, 39)]),
        5,
        {"partial", "qr"},
    ),
    "wide root of a few": (
        lambda d: d.with_singular_values(41, 900, np.r_[1, np.geomspace(1e-4, 1e-6, 39)]),
        5,
        {"gram", "partial", "qr"},
    ),
    "wide root": (
        lambda d: d.with_singular_values(13, 900, np.geomspace(1, 2e-6, 12)),
        12,
        {"gram", "refined"},
    ),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("offset", "order"), [(0, "C"), (0, "F"), (1e4, "C")])
def test_route(route, scale, offset, order, taken):
    make, k, steps = ROUTES[route]
    X = make(Draws(0))
    X = np.array(X + offset * X.std(), order=order)
    X.flags.writeable = False
    assert_exact(ep.PCA(k, scale=scale).fit(X), X, scale=scale)
    assert taken == steps


@pytest.mark.parametrize("shape", [(400, 150), (151, 400)])
@pytest.mark.parametrize(("smallest", "route"), [(1e-4, "refined"), (1e-6, "qr")])
def test_least_squares_on_many_ill_conditioned_columns(shape, smallest, route, taken):
    """The normal equations do worst when the target lies along the first component."""
    X = Draws(4).with_singular_values(*shape, np.geomspace(1, smallest, 150))
    V = np.linalg.svd(X - X.mean(axis=0))[2]
    pcr = ep.PCR(None, scale=False).fit(X, X @ V[0])
    assert np.abs(pcr.coef_ - V[0]).max() < 1e-15 / smallest
    assert route in taken


def test_units_alone_need_no_second_pass(taken):
    X = Draws(1).F(5000, 10, 2, 1) * np.geomspace(1, 1e-5, 10)
    assert_exact(ep.PCA().fit(X), X)
    assert taken == {"cholesky"}


@pytest.mark.parametrize(("shape", "order"), [((1300, 1000), "C"), ((1000, 1300), "F")])
def test_large_data(shape, order, taken):
    draws = Draws(2)
    X = np.array(draws.F(*shape, 3, 1) + 0.3, order=order)
    assert_exact(ep.PCA(3).fit(X), X)
    w = draws.generator.integers(1, 3, len(X))
    weighted = ep.PCA(3, scale=True).fit(X, sample_weight=w)
    assert_exact(weighted, X.repeat(w, axis=0), scale=True)
    assert_exact(ep.PCA(3).fit(X + 1e6), X + 1e6)
    assert taken == {"implicit"}
    assert_exact(ep.PCA(5).fit(X), X)  # the last two sit in the noise
    assert "lanczos" in taken


def test_a_shortcut_does_not_cost_a_fit_its_scatter(monkeypatch):
    monkeypatch.setattr(decompose, "mixed_pays", lambda *_: True)
    X = Draws(6).F(1100, 100, 3, 1)
    assert_exact(ep.PCA(3).fit(X[:1000]).partial_fit(X[1000:]), X)


@pytest.fixture
def always_mixed(monkeypatch):
    monkeypatch.setattr(decompose, "mixed_pays", lambda *_: True)


@pytest.mark.usefixtures("always_mixed")
@pytest.mark.parametrize(("shape", "order"), [((700, 300), "C"), ((300, 700), "F")])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (0.5, 1e100), (1e5, 1e-100)])
def test_float32_product_is_corrected(shape, order, offset, unit, taken):
    draws = Draws(5)
    X = np.array((draws.F(*shape, 3, 1) + offset) * unit, order=order)
    assert_exact(pca := ep.PCA(9).fit(X), X)
    others = svd_pca(X)[0][9:] / unit**2 * (len(X) - 1)
    assert pca._fitted.spectrum.remainder_norm / unit**2 == pytest.approx(np.linalg.norm(others))
    w, y = draws.generator.integers(0, 3, len(X)), X[:, 0] + X[:, 1]
    pcr, rows = ep.PCR(6).fit(X, y, w), X.repeat(w, axis=0)
    assert_exact(pcr.pca_, rows, scale=True)
    Z, y = (v - v.mean(axis=0) for v in (rows, y.repeat(w)))
    V = np.linalg.svd(Z / Z.std(axis=0), full_matrices=False)[2][:6] / Z.std(axis=0)
    slopes = np.linalg.lstsq(Z @ V.T, y)[0] @ V
    np.testing.assert_allclose(pcr.coef_, slopes, rtol=0, atol=1e-8 * np.abs(slopes).max())
    assert taken == {"mixed"}


@pytest.mark.usefixtures("always_mixed")
@pytest.mark.parametrize("gap", [0, 1e-9, 1e-7, 1e-6, 1e-5, 1e-3])
@pytest.mark.parametrize("first", [3, 100, 1e4])
@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_what_float32_cannot_tell_apart(gap, first, count):
    values = np.r_[first, 2, 1 + 2 * gap, 1 + gap, 1, np.linspace(0.7, 0.1, 115)]
    X = Draws(count).with_singular_values(200, 120, values)
    assert_exact(ep.PCA(count).fit(X), X)


@pytest.mark.parametrize("shape", [(3000, 40), (40, 3000)])
@pytest.mark.parametrize("noise", [1e-3, 1e-7, 1e-10])
def test_tiny_noise_variance_keeps_its_digits(shape, noise):
    X = Draws(3).F(*shape, 3, noise)
    expected = svd_pca(X)[0][3:].sum() / (shape[1] - 3)
    assert ep.PCA(3).fit(X).noise_variance_ == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.filterwarnings("ignore::eigenpanel.DataWarning")
@pytest.mark.parametrize("seed", sorted({*range(CASES), 1049, 1552, 2370, 5774, 5962}))
def test_drawn_at_random(seed, monkeypatch):
    """Seed 1552 draws a tight cluster, and 2370 a target that the components all but miss.

    The other named seeds draw wide data whose mean could leak into the smallest components.
    """
    case = drawn_cases.draw(seed)
    if seed % 2:  # or so few windows would seldom take it
        monkeypatch.setattr(window_routes, "lockstep_pays", lambda *_, **__: True)
    if seed % 4 == 1:  # or only far larger tables would
        monkeypatch.setattr(Sample, "keeps_scatter", False)
        monkeypatch.setattr(
            decompose, "mixed_pays", lambda X, k: isinstance(X, np.ndarray) and min(X.shape) > 4 * k
        )
    with dask.config.set(scheduler="synchronous"):
        drawn_cases.check_components(case)
        drawn_cases.check_mostly_zeros(case)
        drawn_cases.check_regressions(case)
        drawn_cases.check_folds(case)
        drawn_cases.check_windows(case)
        monkeypatch.setattr(products_sample, "_MOST_COLUMNS", 0)
        drawn_cases.check_products(case)
