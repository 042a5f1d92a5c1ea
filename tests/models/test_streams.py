import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, assert_exact, exact_least_squares, with_gaps
from sklearn.exceptions import NotFittedError

import eigenpanel as ep
from eigenpanel.core import memory
from eigenpanel.models import stream

X = pd.DataFrame(3 + Draws(0).F(130, 6, 2, 0.5), pd.date_range("2020", periods=130), list("abcdef"))
Y = X["a"] - X["b"] + Draws(1).N(130)
COUNTS = np.random.default_rng(2).integers(0, 3, 130)


def batches(size, *tables):
    starts = range(0, len(tables[0]), size)
    return [tuple(None if t is None else t[i : i + size] for t in tables) for i in starts]


def streamed(model, size, *tables):
    for arguments in batches(size, *tables):
        model.partial_fit(*arguments)
    return model


@pytest.mark.parametrize("size", [1, 5, 50, 600])
def test_hard_case_19_any_batch_size(size):
    pca = streamed(ep.PCA(3), size, Draws(19).F(600, 30, 10, 1))
    assert_allclose(pca.explained_variance_, [70.07607, 58.79566, 49.03952], atol=1e-5)


@pytest.mark.parametrize("size", [1, 7, 300])
def test_hard_case_1_large_offsets(size):
    draws = Draws(1)
    for data in (
        (100 + 0.01 * draws.F(2000, 8, 2, 0.3)).astype("float32"),
        1e8 + draws.F(2000, 8, 2, 0.3),
    ):
        pca = ep.PCA().fit_chunks(batches(size, data))
        assert pca.components_.dtype == data.dtype
        assert_exact(pca, data)


@pytest.mark.parametrize("seed", range(60))
def test_any_spectrum_shape_and_batching_is_exact(seed):
    draws = Draws(seed)
    pick = draws.generator.choice
    n, p = pick([8, 40, 300]), pick([3, 12, 50])
    rank = min(n - 1, p) // pick([1, 1, 2])
    data = draws.with_singular_values(n, p, np.geomspace(1, pick([0.1, 1e-4, 2e-6]), rank))
    data += pick([0, 10]) * draws.N(p)
    options = {"center": bool(pick([1, 1, 0])), "scale": bool(pick([0, 1]))}
    cuts = np.sort(draws.generator.integers(0, n, pick([1, 5, n])))
    pca = ep.PCA(pick([None, 1, 2]), **options).fit_chunks(np.split(data, cuts))
    assert_exact(pca, data, **options)
    whole = ep.PCA(pca.n_components, **options).fit(data)
    assert np.count_nonzero(pca.explained_variance_) == np.count_nonzero(whole.explained_variance_)


def test_a_bad_tick_and_a_change_of_level_cost_no_digits():
    data = Draws(3).F(600, 5, 2, 1)
    data[300:] += 1e5
    data[10, 2] = 3e6
    assert_exact(ep.PCA().fit_chunks(batches(100, data)), data)


@pytest.mark.parametrize("size", [1, 9, 64])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"half_life": 20},
        {"half_life": 9, "center": False, "scale": True},
        {"rotation": "varimax"},
    ],
)
@pytest.mark.parametrize("counts", [None, COUNTS])
def test_weights_and_half_lives_carry_across_chunks(size, options, counts):
    whole = ep.PCA(3, **options).fit(X, None, counts)
    pca = streamed(ep.PCA(3, **options), size, X, None, counts)
    assert_allclose(pca.explained_variance_, whole.explained_variance_, rtol=1e-10)
    assert_allclose(pca.transform(X), whole.transform(X), atol=1e-10)
    assert pca.findings() == whole.findings()


@pytest.mark.parametrize("rule", ["auto", "icp2", "parallel", "mle", 0.8])
@pytest.mark.parametrize("walks", [False, True])
@pytest.mark.filterwarnings("ignore:The .* rule stopped at its cap")
def test_rules_count_as_in_memory(rule, walks):
    data = Draws(4).F(200, 20, 3, 1)
    data = data.cumsum(axis=0) if walks else data
    for size in 1, 30:
        assert streamed(ep.PCA(rule), size, data).findings() == ep.PCA(rule).fit(data).findings()


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("k", [0, 2, None])
@pytest.mark.parametrize("rows", [5, 130])
def test_regression(size, k, rows):
    x, y = X[:rows], pd.DataFrame({"y": Y, "z": X["c"] ** 2})[:rows]
    pcr, whole = streamed(ep.PCR(k), size, x, y), ep.PCR(k).fit(x, y)
    assert_allclose(pcr.predict(X), whole.predict(X), atol=1e-10)
    assert_allclose(pcr.r2_path_, whole.r2_path_, atol=1e-12)


def test_nearly_collinear_regressors_keep_their_digits():
    x = np.linspace(1, 2, 200)[:, None] ** np.arange(1, 7)
    y = x.sum(axis=1) + 1e-3 * Draws(5).N(200)
    pcr = ep.PCR(None).fit_chunks(batches(50, x, y))
    assert_allclose(pcr.coefficients(), exact_least_squares(x, y), rtol=1e-8)


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("size", [1, 17, 130])
def test_cross_validation_from_a_list_of_chunks(dated, size):
    x, y = (X, Y) if dated else (X.to_numpy(), Y.to_numpy())
    pcr, whole = (
        ep.PCR().fit_chunks(batches(size, x, y, COUNTS + 1)),
        ep.PCR().fit(x, y, COUNTS + 1),
    )
    assert_allclose(pcr.cv_mse_, whole.cv_mse_, rtol=1e-8)
    assert pcr.findings() == whole.findings()


def test_what_one_pass_cannot_do_names_the_alternative():
    assert not hasattr(ep.PCR(), "partial_fit") and hasattr(ep.PCR(2), "partial_fit")
    for call, message in (
        (lambda: ep.PCR().partial_fit(X, Y), "fit_chunks"),
        (lambda: ep.PCR().fit_chunks(iter(batches(50, X, Y))), "Pass a list"),
        (lambda: ep.PCR(cv="loo").fit_chunks(batches(50, X, Y)), "consecutive folds"),
        (lambda: ep.PCA().partial_fit(with_gaps(X, 0.1)), "missing='drop'"),
        (lambda: ep.PCA(screen=10).partial_fit(X), "in memory"),
        (lambda: ep.PCA("cv").partial_fit(X), "'auto'"),
        (lambda: ep.PCA().fit_chunks(X), "use fit"),
        (lambda: ep.PCA().fit_chunks("prices.csv"), "iterable of tables"),
        (lambda: ep.PCA().fit_chunks([]), "fewer than 2"),
    ):
        with pytest.raises(ep.InputError, match=message):
            call()


@pytest.mark.parametrize("size", [1, 20])
def test_dropping_rows_with_gaps(size):
    holed = X.mask(np.isnan(with_gaps(X, 0.05)))
    pca = streamed(ep.PCA(missing="drop", half_life=30), size, holed)
    assert_allclose(
        pca.explained_variance_, ep.PCA(missing="drop", half_life=30).fit(holed).explained_variance_
    )
    assert f"Dropped {len(X) - len(holed.dropna())} rows" in pca.summary()


def test_a_bad_chunk_leaves_the_model_as_it_was():
    pca = ep.PCA(2, half_life=50).partial_fit(X[:60])
    late = X[60:]
    for bad in (
        late.assign(a=np.inf),
        late.assign(a=late["a"].shift()),
        late.iloc[:, :5],
        X[50:],
        late * 1e200,
    ):
        with pytest.raises(ep.InputError):
            pca.partial_fit(bad)
    pca.partial_fit(late.iloc[::-1, ::-1]).partial_fit(late[:0])
    assert_allclose(pca.components_, ep.PCA(2, half_life=50).fit(X).components_)
    with pytest.raises(ep.InputError, match="cannot change in mid-stream"):
        pca.set_params(center=False).partial_fit(X)


def test_it_decomposes_only_when_asked_and_stays_the_same_size(monkeypatch):
    calls, decompose = [], stream.decompose
    monkeypatch.setattr(stream, "decompose", lambda *a, **k: calls.append(1) or decompose(*a, **k))
    pca = ep.PCA(2).partial_fit(X[:1])
    with pytest.raises(NotFittedError, match="fewer than 2"):
        pca.transform(X)
    size = len(pickle.dumps(pca.partial_fit(X)))
    assert len(pickle.dumps(streamed(pca, 10, X))) <= size + 8
    assert not calls and pca.n_samples_ == 261
    assert pca.components_.shape == pca.loadings().T.shape and len(calls) == 1
    assert_array_equal(pca.fit(X).components_, ep.PCA(2).fit(X).components_)


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"center": False}, {"half_life": 25}])
def test_partial_fit_continues_a_fit(options):
    pca = ep.PCA(2, **options).fit(X[:70], None, COUNTS[:70] + 1).partial_fit(X[70:])
    whole = ep.PCA(2, **options).fit(X, None, np.r_[COUNTS[:70] + 1, np.ones(60)])
    assert_allclose(pca.explained_variance_, whole.explained_variance_, rtol=1e-10)
    options.pop("half_life", None)
    pcr = ep.PCR(2, **options).fit(X[:70], Y[:70]).partial_fit(X[70:], Y[70:])
    assert_allclose(pcr.coefficients(), ep.PCR(2, **options).fit(X, Y).coefficients())


def test_a_fit_without_its_moments_is_not_silently_restarted():
    wide = Draws(6).N((20, 100))
    assert_exact(ep.PCA().fit(wide[:10]).partial_fit(wide[10:]), wide)
    for first in wide[:10], with_gaps(X, 0.1):
        pca = ep.PCA(2).fit(first)
        with pytest.raises(ep.InputError, match="cannot continue"):
            pca.partial_fit(np.nan_to_num(first))


def test_a_job_too_large_for_memory_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    huge = np.broadcast_to(1.0, (200_000, 100_000))
    for call in ep.PCA(5).fit, ep.PCA().fit, ep.PCA(5).partial_fit, ep.PCA(5, screen=10).fit:
        with pytest.raises(
            ep.InputError, match=r"needs about [\d,.]+ GB of memory, but 1.0 GB is free"
        ):
            call(huge)


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("size", [1, 17, 130])
@pytest.mark.parametrize("missing", ["auto", "drop"])
@pytest.mark.filterwarnings("ignore:Dropped")
def test_folds_are_cut_among_the_rows_that_are_left(dated, size, missing):
    x, y = X.mask(np.isnan(with_gaps(X, 0.02 * (missing == "drop")))), Y.copy()
    x.iloc[[0, *range(30, 52), -1]] = y.iloc[[7, 90, 91]] = np.nan
    x, y = (x, y) if dated else (x.to_numpy(), y.to_numpy())
    pcr = ep.PCR(missing=missing).fit_chunks(batches(size, x, y))
    whole = ep.PCR(missing=missing).fit(x, y)
    assert_allclose(pcr.cv_mse_, whole.cv_mse_, rtol=1e-8)
    assert f"Dropped {130 - whole.n_samples_} rows" in pcr.summary()


def test_arrow_batches_keep_their_labels():
    first = pa.Table.from_pandas(X[:60]).to_batches(25)
    later = pa.RecordBatch.from_pandas(X.iloc[60:, ::-1], preserve_index=False)
    pca = ep.PCA(2).fit_chunks([*first, later])
    pd.testing.assert_frame_equal(pca.loadings(), ep.PCA(2).fit(X).loadings())


def test_centring_cannot_start_after_a_fit_without_it():
    pca = ep.PCA(2, center=False).fit(X[:60]).set_params(center=True)
    with pytest.raises(ep.InputError, match="cannot change in mid-stream"):
        pca.partial_fit(X[60:])


def test_a_result_can_be_read_while_another_thread_adopts_it(monkeypatch):
    pca, adopt, found = ep.PCA(2).partial_fit(X), ep.PCA._adopt, []

    def interrupted(self, fitted):
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as pool:
            found.append(pool.submit(pca.transform, X).result())
        return adopt(self, fitted)

    monkeypatch.setattr(ep.PCA, "_adopt", interrupted)
    assert_array_equal(pca.transform(X), found[0])


def test_random_walks_are_noticed_after_a_holiday_or_a_short_first_fit():
    walks = Draws(4).F(200, 6, 1, 1).cumsum(axis=0)
    holed, right = np.insert(walks, 50, np.nan, axis=0), ep.PCA("auto").fit(walks).n_components_
    resumed = ep.PCA("auto").fit(walks[:7]).partial_fit(walks[7:])
    for pca in streamed(ep.PCA("auto"), 1, holed), resumed:
        assert pca.n_components_ == right == 1 and "random walks" in pca.summary()
