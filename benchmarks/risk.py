"""Backtest the default risk model against shrinkage, and time it on 5,000 assets.

Usage: python benchmarks/risk.py [--data FOLDER] [--only PART]

FOLDER holds the real files, as EIGENPANEL_TEST_DATA does for the tests.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from harness import seconds, simulated_returns
from sklearn.base import BaseEstimator
from sklearn.covariance import LedoitWolf

import eigenpanel as ep

STOCKS = {
    "us20": "stocks/us20.csv",
    "ftse100": "stocks/ftse100.csv.gz",
    "S&P 500": "stocks/sp500-members-2013-2018.csv.gz",
}
Case = tuple[str, object, int, int]  # a name, returns in percent, the window and the step


class QIS(BaseEstimator):
    """Quadratic-inverse shrinkage of the eigenvalues (Ledoit and Wolf, 2022)."""

    def fit(self, X: np.ndarray) -> "QIS":
        n, p = len(X) - 1, X.shape[1]
        values, vectors = np.linalg.eigh(np.cov(X.T))
        c, inverse = p / n, 1 / np.maximum(values[max(0, p - n) :], 1e-12 * values[-1])
        h = min(c**2, c**-2) ** 0.35 / p**0.35
        others, gaps = inverse[:, None], inverse[:, None] - inverse
        kernel = others / (gaps**2 + (h * others) ** 2)
        theta, conjugate = (kernel * gaps).mean(axis=0), (kernel * h * others).mean(axis=0)
        amplitude = theta**2 + conjugate**2
        if p <= n:
            shrunk = 1 / inverse / ((1 - c) ** 2 + 2 * c * (1 - c) * theta + c**2 * amplitude)
        else:
            shrunk = 1 / np.append(np.full(p - n, (c - 1) * inverse.mean()), inverse * amplitude)
        self.covariance_ = (vectors * shrunk * values.sum() / shrunk.sum()) @ vectors.T
        return self


def stock_cases(data: Path, windows: tuple[int, ...]) -> Iterator[Case]:
    for name, file in STOCKS.items():
        returns = 100 * ep.prepare(ep.read_table(data / file), "returns")
        yield from ((name, returns, window, 21) for window in windows)


def industry_cases(data: Path) -> Iterator[Case]:
    returns = ep.read_table(data / "french/49_Industry_Portfolios.csv")
    yield from (("49 industries, monthly", returns, window, 3) for window in (36, 60, 120, 240))


def simulated_cases() -> Iterator[Case]:
    for p in 30, 300:
        yield f"Simulated, {p} assets", 100 * simulated_returns(1260, p), 252, 21


def backtest_row(name: str, returns: object, window: int, step: int) -> dict[str, object]:
    models = ep.FactorRiskModel(), LedoitWolf(store_precision=False), QIS()
    ours, linear, qis = (ep.backtest_risk(returns, m, window=window, step=step) for m in models)
    return {
        "Data": name,
        "Window": window,
        "Ours": ours.realised_volatility,
        "Ledoit-Wolf": linear.realised_volatility,
        "QIS": qis.realised_volatility,
        "Over predicted": ours.realised_over_predicted,
        "Over expected": ours.realised_over_expected,
        "Turnover": ours.turnover,
        "Ledoit-Wolf's": linear.turnover,
    }


def speed_row(n: int, gaps: bool, p: int = 5000) -> dict[str, object]:
    X = simulated_returns(n, p)
    if gaps:  # a fifth of the assets list late
        X[:, ::5][np.arange(n)[:, None] < np.linspace(0, n - 5, p // 5)] = np.nan
    model = ep.FactorRiskModel().fit(X)
    calls = {
        "fit": partial(ep.FactorRiskModel().fit, X),
        "risk": partial(model.risk, np.full(p, 1 / p)),
        "min_variance_weights": model.min_variance_weights,
    }
    times = {
        f"{name}, ms": 1000 * t for name, t in zip(calls, seconds(*calls.values()), strict=True)
    }
    return {"Rows": n, "Assets": p, "Late listings": gaps, **times}


@click.command(help=__doc__)
@click.option("--data", type=Path, envvar="EIGENPANEL_TEST_DATA")
@click.option(
    "--only", type=click.Choice(["stocks", "windows", "industries", "simulated", "speed"])
)
def main(data: Path | None, only: str | None) -> None:
    parts = {"simulated": simulated_cases()}
    if data is None:
        print("The real files are left out: there is no --data.")
    else:
        real = stock_cases(data, (252,)), stock_cases(data, (126, 504)), industry_cases(data)
        parts = dict(zip(("stocks", "windows", "industries"), real, strict=True)) | parts
    rows = [backtest_row(*case) for part in parts if only in (None, part) for case in parts[part]]
    if rows:
        print(pd.DataFrame(rows).round(2).to_string(index=False))
    if only in (None, "speed"):
        rows = [speed_row(252, False), speed_row(252, True), speed_row(1260, False)]
        print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
