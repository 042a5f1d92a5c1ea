"""What bare library calls take, for the rows whose targets leave little else."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_cells, print_header, seconds, simulated_returns
from interfaces import write_returns
from scipy.linalg import eigh
from scipy.linalg.blas import ssyrk
from threadpoolctl import threadpool_limits

_PARSE = "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"


def print_limits(seed: int) -> None:
    print_header("Work", "Bare call", "Time", "Share of peak")
    A = np.ones((2000, 2000))
    peak = 2 * len(A) ** 3 / seconds(lambda: A @ A)[0]
    print_cells("Peak", "A large float64 product", f"{peak / 1e9:.0f} Gflop/s", "")
    for work, what, time, flops in _timed(seed):
        share = f"{flops / time / peak:.0%}" if flops else ""
        print_cells(work, what, f"{1000 * time:,.3g} ms" if time < 1 else f"{time:.2f} s", share)


def _timed(seed: int) -> Iterator[tuple[str, str, float, float]]:
    """Flops are counted as float64's, so one in float32 is half."""
    returns = partial(simulated_returns, seed=seed)
    X = returns(5040, 3000).astype(np.float32)
    time = seconds(partial(ssyrk, 1.0, X.T))[0]
    yield "Fit 5,040 x 3,000", "The scatter, in float32", time, X.size * 3000 / 2
    for n, p in (252, 5000), (2520, 500), (720, 128):
        X, work = returns(n, p), f"Fit {n:,} x {p:,}"
        B = np.ascontiguousarray(X if n > p else X.T)
        time = _on_two_cores(lambda half: half.T @ half, np.array_split(B, 2))
        yield work, "The smaller product", time, B.size * min(n, p)
        S = B.T @ B
        with threadpool_limits(1):
            few = seconds(partial(eigh, S, subset_by_index=(len(S) - 10, len(S) - 1)))[0]
        yield work, "LAPACK, ten eigenpairs", few, 0
    time = seconds(partial(eigh, np.cov(returns(2520, 500).T), driver="evd"))[0]
    yield "Fit 2,520 x 500", "LAPACK, all eigenpairs", time, 0
    for work, count, p in ("10 folds and the fit, 128 series", 11, 128), ("Rolling", 4789, 10):
        X = returns(count + 251, p)
        S = np.array([np.cov(X[i : i + 252].T) for i in range(count)])
        time = _on_two_cores(np.linalg.eigvalsh, np.array_split(S, 2))
        yield work, f"LAPACK, eigenvalues alone of {count:,} matrices of order {p}", time, 0
    for n, p in (20_000, 50), (252, 5000):
        frame = pl.DataFrame(returns(n, p), orient="row")
        time = seconds(lambda frame=frame: (frame.dtypes, frame.to_numpy()))[0]
        yield f"Polars {n:,} x {p:,}", "`dtypes` and `to_numpy`", time, 0
    with tempfile.TemporaryDirectory() as folder:
        write_returns(file := Path(folder, "returns.csv"), 1_000_000, seed)
        time = seconds(partial(subprocess.check_call, [sys.executable, "-c", _PARSE, file]))[0]
        yield "CSV", "A process that runs Arrow's parser alone", time, 0


def _on_two_cores(task: Callable[[np.ndarray], object], halves: list[np.ndarray]) -> float:
    """The better of one core and two."""
    with threadpool_limits(1), ThreadPoolExecutor(1) as pool:

        def both() -> None:
            other = pool.submit(task, halves[0])
            task(halves[1])
            other.result()

        return min(seconds(both, lambda: list(map(task, halves))))
