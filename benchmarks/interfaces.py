"""Regression, scoring new rows, frames and the command line."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Row, relative_error, scaled_error, seconds, simulated_returns
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigenpanel as ep

COMMAND = Path(sys.executable).with_name("eigenpanel")
_PEER_SCRIPT = """
import sys, pandas, sklearn.decomposition
X = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True)
print(sklearn.decomposition.PCA(5).fit(X).explained_variance_.tolist())
"""


def model_rows(seed: int) -> Iterator[Row]:
    for n, p, k in (720, 128, 8), (1_000_000, 50, 5):
        X = simulated_returns(n, p, seed)
        y = X[:, 0] + simulated_returns(n, 1, seed + 1)[:, 0]
        pcr = ep.PCR(k).fit(X, y)
        steps = StandardScaler(), PCA(k, svd_solver="covariance_eigh"), LinearRegression()
        pipeline = make_pipeline(*steps).fit(X, y)
        error = scaled_error(pcr.predict(X), pipeline.predict(X))
        times = seconds(partial(pcr.fit, X, y), partial(pipeline.fit, X, y))
        yield Row(f"PCR {n:,} x {p}, k = {k}", "scikit-learn pipeline", *times, None, error)

    # The fastest way to predict in scikit-learn is a plain linear model with the same slopes.
    linear = LinearRegression().fit(X[:1000], pcr.predict(X[:1000]))
    pairs = (ep.PCA(k).fit(X).transform, PCA(k).fit(X).transform), (pcr.predict, linear.predict)
    for ours, theirs in pairs:
        for rows in X[:1], X:
            times = seconds(partial(ours, rows), partial(theirs, rows))
            work = f"{ours.__name__} {len(rows):,} x {p}"
            yield Row(work, "scikit-learn", *times, 1, scaled_error(ours(rows), theirs(rows)))


def frame_rows(seed: int) -> Iterator[Row]:
    for n, p, k in (1_000_000, 50, 5), (20_000, 50, 5), (2520, 500, 10), (252, 5000, 10):
        X, pca = simulated_returns(n, p, seed), ep.PCA(k)
        right = pca.fit(X).explained_variance_
        names = [f"s{j}" for j in range(p)]
        frames = {
            "pandas": pd.DataFrame(X, columns=names),
            "polars": pl.DataFrame(X, names, orient="row"),
        }
        array, *times = seconds(*(partial(pca.fit, table) for table in (X, *frames.values())))
        for (library, frame), time in zip(frames.items(), times, strict=True):
            error = relative_error(pca.fit(frame).explained_variance_, right)
            yield Row(
                f"Fit {n:,} x {p:,}, {library}", "ours on the array", time, array, 1 / 1.1, error
            )


def command_rows(seed: int) -> Iterator[Row]:
    times = seconds(
        partial(_run, COMMAND, "--help"), partial(_run, sys.executable, "-c", "import click")
    )
    yield Row("eigenpanel --help", "import click", *times, 0.5)
    yield csv_row(5000, seed, None)


def write_returns(file: Path, n: int, seed: int) -> None:
    table = pl.DataFrame(simulated_returns(n, 50, seed), orient="row")
    dates = pl.Series("date", pd.date_range("2020", periods=n, freq="min"))
    table.insert_column(0, dates).write_csv(file, float_precision=7)


def csv_row(n: int, seed: int, target: float | None) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        write_returns(file := Path(folder, "returns.csv"), n, seed)
        ours = partial(_run, COMMAND, "pca", file, "-k", 5, "--json")
        theirs = partial(_run, sys.executable, "-c", _PEER_SCRIPT, file)
        found, right = json.loads(ours())["explained_variance"], np.array(json.loads(theirs()))
        work = f"CSV of {file.stat().st_size / 1e6:.0f} MB to components"
        error = relative_error(found, right)
        return Row(work, "pandas, scikit-learn", *seconds(ours, theirs), target, error)


def _run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout
