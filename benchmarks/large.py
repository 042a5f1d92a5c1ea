"""Streams, sparse matrices, Dask, and files that need not fit in memory."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import (
    Row,
    extra_bytes,
    nearby,
    print_cells,
    print_header,
    relative_error,
    seconds,
    simulated_returns,
)
from interfaces import COMMAND, csv_row
from scipy import sparse
from sklearn.decomposition import PCA, IncrementalPCA

import eigenpanel as ep


def large_rows(seed: int) -> Iterator[Row]:
    yield from _stream_rows(seed)
    yield csv_row(1_000_000, seed, 3)
    yield _sparse_row(seed)
    if find_spec("dask_ml") is None:
        print("The Dask rows do not run, for lack of dask-ml.", file=sys.stderr)
    else:
        yield from _dask_rows(seed)


def _exact(X: np.ndarray, k: int) -> np.ndarray:
    return np.linalg.eigvalsh(np.cov(X.T))[::-1][:k]


def _row(work: str, peer: str, ours, theirs, target: float, right: np.ndarray) -> Row:
    errors = (relative_error(fit().explained_variance_, right) for fit in (ours, theirs))
    return Row(work, peer, *seconds(ours, theirs), target, *errors)


def _stream_rows(seed: int) -> Iterator[Row]:
    n, p = nearby(seed, 1_000_000, 100)
    X, k = simulated_returns(n, p, seed), 10
    right = _exact(X, k)

    def streamed(model, size: int):
        for chunk in np.array_split(X, n // size):
            model.partial_fit(chunk)
        assert len(model.components_) == k  # which is when ours decomposes
        return model

    for size in 10_000, 1000:
        yield _row(
            f"Stream {n:,} x {p}, k = {k}, chunks of {size:,}",
            "IncrementalPCA",
            lambda size=size: streamed(ep.PCA(k), size),
            lambda size=size: streamed(IncrementalPCA(k), size),
            15,
            right,
        )


def _sparse_row(seed: int) -> Row:
    (n, p), k, generator = nearby(seed, 100_000, 20_000), 10, np.random.default_rng(seed)
    X = sparse.random_array((n, p), density=0.001, format="csr", rng=generator)
    theirs = partial(PCA(k, svd_solver="arpack", random_state=0).fit, X)
    work = f"Sparse {n:,} x {p:,} at 0.1%, k = {k}"
    ours = partial(ep.PCA(k).fit, X)
    return _row(work, "scikit-learn ARPACK", ours, theirs, 1, theirs().explained_variance_)


def _dask_rows(seed: int) -> Iterator[Row]:
    import dask.array
    import dask_ml.decomposition

    for shape in (1_000_000, 100), (100_000, 500):
        (n, p), k = nearby(seed, *shape), 10
        lazy = dask.array.from_array(X := simulated_returns(n, p, seed), (n // 20, p), name=False)
        ours = partial(ep.PCA(k).fit, lazy)
        theirs = partial(dask_ml.decomposition.PCA(k, svd_solver="full").fit, lazy)
        yield _row(f"Dask {n:,} x {p}, k = {k}", "dask-ml, exact", ours, theirs, 3, _exact(X, k))


def print_large_memory(seed: int) -> None:
    """It writes 4 GB to the temporary folder."""
    print_header("File", "Rows", "Time", "Time per GB", "Peak resident memory", "Limit", "Error")
    X, k = simulated_returns(100_000, 100, seed).round(7), 5
    with tempfile.TemporaryDirectory() as folder:
        file, written = Path(folder, "returns.csv"), 0
        for copies in 10, 20, 38:
            _append(file, X, range(written, copies))
            n, written, size = copies * len(X), copies, file.stat().st_size / 1e9
            printed, took, peak = _measured(COMMAND, "pca", file, "-k", k, "--json")
            right = _exact(X, k) * (len(X) - 1) * copies / (n - 1)
            error = relative_error(json.loads(printed)["explained_variance"], right)
            figures = f"{took:.1f} s", f"{took / size:.1f} s", f"{peak / 1e9:.2f} GB"
            limit = f"1 GB{' missed' * (peak > 1e9)}"
            print_cells(f"CSV of {size:.1f} GB", f"{n:,}", *figures, limit, f"{error:.0e}")
        file.unlink()
        np.save(stored := Path(folder, "returns.npy"), np.tile(X, (10, 1)))
        mapped = np.load(stored, mmap_mode="r")
        share = extra_bytes(partial(ep.PCA(k).fit, mapped)) / mapped.nbytes
        print(f"\nA memory-mapped array of {mapped.nbytes / 1e9:.1f} GB takes {share:.2%} extra.")


def _append(file: Path, X: np.ndarray, copies: range) -> None:
    """The same rows again under later dates, so that the right answer is known."""
    with file.open("ab") as out:
        for i in copies:
            start = pd.Timestamp("2000") + pd.Timedelta(minutes=i * len(X))
            dates = pl.Series("date", pd.date_range(start, periods=len(X), freq="min"))
            table = pl.DataFrame(X, orient="row").insert_column(0, dates)
            table.write_csv(out, include_header=not i, float_precision=7)


def _measured(*command: object) -> tuple[str, float, int]:
    """What a command prints, its seconds and its peak resident bytes."""
    # A child's peak starts at its parent's, so a small process stands in between.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    arguments = [sys.executable, "-c", script, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    printed, peak = done.stdout.splitlines()
    return (
        printed,
        time.perf_counter() - start,
        int(peak) * (1 if sys.platform == "darwin" else 1024),
    )
