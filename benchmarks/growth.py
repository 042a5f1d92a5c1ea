"""How time and peak memory grow with ten times the rows, and with ten times the columns."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from harness import extra_bytes, nearby, print_cells, print_header, seconds, simulated_returns

import eigenpanel as ep


def _with_gaps(X: pd.DataFrame) -> pd.DataFrame:
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.05)


def _target(X: pd.DataFrame) -> pd.Series:
    return X[0] + simulated_returns(len(X), 1, 1)[:, 0]


# Each gives the call to measure.
_WORK: dict[str, Callable[[pd.DataFrame], Callable[[], object]]] = {
    "PCA(5).fit": lambda X: partial(ep.PCA(5).fit, X),
    'PCA("auto").fit': lambda X: partial(ep.PCA("auto").fit, X),
    "PCA(5).fit with gaps": lambda X: partial(ep.PCA(5, missing="lowrank").fit, _with_gaps(X)),
    "select_components": lambda X: partial(ep.select_components, X, draws=20),
    "PCA.bootstrap": lambda X: partial(ep.PCA(3).fit(X).bootstrap, X, draws=50),
    "PCA.outliers": lambda X: partial(ep.PCA(5).fit(X).outliers, X),
    "PCR().fit": lambda X: partial(ep.PCR().fit, X, _target(X)),
    "PCR.inference": lambda X: partial(ep.PCR(3).fit(X, y := _target(X)).inference, X, y, draws=50),
    "rolling_pca": lambda X: partial(ep.rolling_pca, X, 3),
    "rolling_pcr": lambda X: partial(ep.rolling_pcr, X, _target(X), 3),
    "walk_forward": lambda X: partial(ep.walk_forward, X, _target(X), n_components=3),
    "FactorRiskModel.fit": lambda X: partial(ep.FactorRiskModel().fit, X),
    "backtest_risk": lambda X: partial(ep.backtest_risk, X, step=126),
}


def print_growth(seed: int) -> None:
    n, p = nearby(seed, 2520, 50)
    shapes = (n, p), (10 * n, p), (n, 10 * p)
    tables = [
        pd.DataFrame(simulated_returns(*shape, seed), pd.bdate_range("1920", periods=shape[0]))
        for shape in shapes
    ]
    growths = (
        f"{what}, 10 x {side}" for side in ("rows", "columns") for what in ("Time", "Memory")
    )
    print_header("Call", f"Time at {n:,} x {p}", "Extra memory", *growths)
    warnings.simplefilter("ignore", ep.DataWarning)
    for name, work in _WORK.items():
        calls = [work(X) for X in tables]
        sizes = [extra_bytes(call) for call in calls]
        times = seconds(*calls, rounds=1)
        ratios = (f"{found[i] / found[0]:.0f}" for i in (1, 2) for found in (times, sizes))
        print_cells(name, f"{1000 * times[0]:.3g} ms", f"{sizes[0] / 1e6:.2g} MB", *ratios)
