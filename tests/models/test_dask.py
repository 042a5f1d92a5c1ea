import os
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from oracles import Draws, assert_exact

import eigenpanel as ep
from eigenpanel.models import products_sample

X = pd.DataFrame(3 + Draws(0).F(130, 6, 2, 0.5), pd.date_range("2020", periods=130), list("abcdef"))
Y = X["a"] - X["b"] + Draws(1).N(130)
COUNTS = np.arange(130) % 3 + 1


@pytest.mark.parametrize("chunks", [(500, 100), (333, 7), ((1, 0, 1999), 100), (60, 50)])
def test_hard_case_20_dask_equals_memory(chunks):
    pca = ep.PCA(5).fit(da.from_array(Draws(20).F(2000, 100, 3, 3), chunks))
    assert_allclose(
        pca.explained_variance_, [113.5635, 109.2178, 100.9096, 13.18631, 12.90272], rtol=1e-6
    )


@pytest.mark.parametrize("products", [False, True])
def test_hard_case_1_large_offsets(monkeypatch, products):
    monkeypatch.setattr(products_sample, "_MOST_COLUMNS", 10 if products else 100)
    draws = Draws(1)
    for data in (
        (100 + 0.01 * draws.F(900, 40, 2, 0.3)).astype("float32"),
        1e8 + draws.F(900, 40, 2, 0.3),
    ):
        lazy = da.from_array(data, (400, 25))
        assert_exact(pca := ep.PCA(2).fit(lazy), data)
        assert pca.transform(lazy).dtype == data.dtype


def test_lanczos_on_distributed_products(monkeypatch):
    monkeypatch.setattr(products_sample, "_MOST_COLUMNS", 50)
    monkeypatch.setattr(products_sample.Blocks, "segments", None)
    data = Draws(2).F(130, 200, 3, 1)
    lazy, y = da.from_array(data, (50, 64)), data[:, 0]
    pcr, expected = (ep.PCR(3).fit(table, y, COUNTS) for table in (lazy, data))
    assert_allclose(pcr.coef_, expected.coef_, atol=1e-10)
    assert_allclose(pcr.pca_.explained_variance_ratio_, expected.pca_.explained_variance_ratio_)


def test_fitting_is_one_pass_and_results_are_lazy():
    reads = []

    def block(i):
        reads.append(i)
        return X.to_numpy()[10 * i : 10 * i + 10]

    lazy = da.concatenate(
        [da.from_delayed(dask.delayed(block)(i), (10, 6), float) for i in range(13)]
    )
    pca = ep.PCA("auto", half_life=40).fit(lazy)
    scores = pca.transform(lazy)
    assert sorted(reads) == list(range(13))
    expected = ep.PCA("auto", half_life=40).fit_transform(X)
    pca.fit(X[:20] * 2)
    assert_allclose(scores.compute(), expected)


@pytest.mark.parametrize("k", ["cv", 2])
@pytest.mark.parametrize("form", ["array", "unknown lengths", "frame", "frame and arrays"])
def test_regression(k, form):
    frame = dd.from_pandas(X.assign(y=Y, w=COUNTS), npartitions=4)
    x, y, w = {
        "array": (da.from_array(X.to_numpy(), 33), da.from_array(Y.to_numpy(), 50), COUNTS),
        "unknown lengths": [frame[c].to_dask_array() for c in (list(X), "y", "w")],
        "frame": (frame[list(X)], frame["y"], frame["w"]),
        "frame and arrays": (frame[list(X)], Y, da.from_array(COUNTS)),
    }[form]
    whole = (X, Y) if "frame" in form else (X.to_numpy(), Y.to_numpy())
    pcr, expected = ep.PCR(k).fit(x, y, w), ep.PCR(k).fit(*whole, COUNTS)
    assert pcr.findings() == expected.findings()
    assert_allclose(pcr.predict(x).compute(), expected.predict(whole[0]))


@pytest.mark.parametrize("form", ["frame", "dates as text", "dates with the target", "array"])
@pytest.mark.parametrize("holidays", [[], [0, *range(30, 70), 129]])
@pytest.mark.filterwarnings("ignore:Dropped")
def test_folds_are_those_of_memory(form, holidays):
    x = X.set_axis(X.index.strftime("%Y-%m-%d")) if "text" in form else X.copy()
    x.iloc[holidays] = np.nan
    y = Y if "target" in form else Y.to_numpy()
    if form in ("frame", "dates as text"):
        lazy = dd.from_pandas(x, npartitions=5)
    else:
        lazy = da.from_array(x := x.to_numpy(), 20)
    assert_allclose(ep.PCR().fit(lazy, y).cv_mse_, ep.PCR().fit(x, y).cv_mse_, rtol=1e-8)


@pytest.mark.parametrize("k", ["cv", 2])
def test_columns_of_one_parquet_folder_keep_their_rows_together(tmp_path, k):
    dd.from_pandas(X.assign(y=Y, w=COUNTS), npartitions=8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    pcr, right = ep.PCR(k).fit(frame[list(X)], frame["y"], frame["w"]), ep.PCR(k).fit(X, Y, COUNTS)
    assert_allclose(pcr.predict(frame[list(X)]).compute(), right.predict(X))
    pca, right = ep.PCA().fit(frame[["a", "b"]], None, frame["w"]), ep.PCA()
    assert_allclose(pca.components_, right.fit(X[["a", "b"]], None, COUNTS).components_)


def test_a_target_in_other_pieces_is_matched_to_the_rows():
    lazy, right = dd.from_pandas(X, npartitions=4), ep.PCR(2).fit(X, Y).coef_
    for x, y in (
        (lazy, dd.from_pandas(Y, npartitions=3)),
        (lazy, da.from_array(Y.to_numpy(), 40)),
        (X[::-1], dd.from_pandas(Y, npartitions=3)),
    ):
        assert_allclose(ep.PCR(2).fit(x, y).coef_, right)


@pytest.mark.parametrize("missing", ["auto", "drop"])
@pytest.mark.filterwarnings("ignore:Dropped")
def test_products_drop_the_rows_that_memory_does(monkeypatch, missing):
    monkeypatch.setattr(products_sample, "_MOST_COLUMNS", 50)
    monkeypatch.setattr(products_sample.Blocks, "segments", None)
    data = Draws(2).F(130, 60, 2, 1)
    y = data[:, 0].copy()
    data[45:101] = y[3] = data[7, : int(missing == "drop")] = np.nan
    pcr, right = (ep.PCR(2, missing=missing).fit(x, y) for x in (da.from_array(data, 50), data))
    assert_allclose(pcr.coefficients(), right.coefficients(), atol=1e-10)
    assert f"Dropped {130 - right.n_samples_} rows" in pcr.summary()


def test_refusals():
    lazy = da.from_array(X.to_numpy(), 50)
    with pytest.raises(ep.InputError, match="have 100 rows but X has 130"):
        ep.PCR(2).fit(lazy, Y[:100])
    with pytest.raises(ep.InputError, match="missing='drop'"):
        ep.PCA(2).fit(da.where(lazy > 7, np.nan, lazy))
    with pytest.raises(ep.InputError, match=r"compute\(\)"):
        ep.PCA(2).fit(lazy).bootstrap(lazy)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    data, marker = 1e8 + Draws(3).F(4000, 20, 3, 1), str(tmp_path / "stopped")

    def stop_once(block, block_id=None):
        if block_id[0] == 9 and not Path(marker).exists():
            Path(marker).write_text(str(os.getpid()))
            os._exit(1)
        return block

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        workers = set(client.run(os.getpid).values())
        lazy = da.from_array(data, (200, 20))
        healthy = ep.PCA(3).fit(lazy)
        pca = ep.PCA(3).fit(lazy.map_blocks(stop_once, meta=data[:0]))
        scores = pca.transform(lazy).compute()
    assert len(workers) == 2 and int(Path(marker).read_text()) in workers
    assert_exact(pca, data)
    assert_allclose(pca.components_, healthy.components_, atol=1e-14)
    assert_allclose(scores, pca.transform(data))
