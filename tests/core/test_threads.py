import multiprocessing
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws
from threadpoolctl import threadpool_limits
from worker_fits import answers, settings

import eigenpanel as ep

X = Draws(0).F(40_000, 30, 3, 1)


def eigenvalues(_=None):
    return ep.PCA(3).fit(X).explained_variance_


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


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_fits_inside_joblib_workers(backend):
    expected = [answers(seed)[0] for seed in range(2)]
    inner = {"inner_max_num_threads": 2} if backend == "loky" else {}
    with threadpool_limits(2), joblib.parallel_config(backend, n_jobs=2, **inner):
        before, filters = settings(), list(warnings.filters)
        results = joblib.Parallel()(joblib.delayed(answers)(seed % 2) for seed in range(4))
        assert settings() == before and warnings.filters == filters
    for seed, (found, theirs, left) in enumerate(results):
        assert_allclose(found, expected[seed % 2], rtol=1e-9, atol=1e-11)
        if backend == "loky":  # a thread also sees the limit of a fit that another is running
            assert left == theirs and set(left.values()) == {2}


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
