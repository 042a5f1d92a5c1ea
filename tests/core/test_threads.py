import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws
from threadpoolctl import threadpool_info, threadpool_limits

import eigenpanel as ep

X = Draws(0).F(40_000, 30, 3, 1)


def eigenvalues(_=None):
    return ep.PCA(3).fit(X).explained_variance_


def settings():
    return {library["filepath"]: library["num_threads"] for library in threadpool_info()}


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_settings_are_left_as_found(limit):
    expected = eigenvalues()
    with threadpool_limits(limit):
        before = settings()
        with ThreadPoolExecutor(4) as pool:
            for values in pool.map(eigenvalues, range(16)):
                assert_allclose(values, expected, rtol=1e-13)
        with pytest.raises(ValueError, match="NaN"):
            ep.PCA(missing="error").fit(X).transform(np.r_[X, np.full((1, 30), np.nan)])
        assert settings() == before


def test_every_run_gives_the_same_bits():
    assert_array_equal([eigenvalues() for _ in range(5)], [eigenvalues()] * 5)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_threads():
    expected = eigenvalues()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.apply_async(eigenvalues).get(timeout=120), expected, rtol=1e-13)


def test_a_fit_after_the_main_thread_has_ended():
    script = "import atexit, numpy, eigenpanel as ep; X = numpy.random.rand(40_000, 30);"
    script += "fit = lambda: print(ep.PCA(3).fit(X).n_components_); fit(); atexit.register(fit)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"3", b"3"]
