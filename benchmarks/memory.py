"""Memory beyond the input and the output, as a share of the input."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
from harness import extra_bytes, print_cells, print_header, simulated_returns

import eigenpanel as ep

# Rows, columns, components, and the limit: a tenth of a tall input, one copy of a wide one.
# The last two shapes are neither: their p x p scatter alone is 20% and 60% of the input.
_SHAPES = (
    (1_000_000, 50, 5, 0.1),
    (200_000, 200, 10, 0.1),
    (252, 5000, 10, 1),
    (2520, 500, 10, None),
    (5040, 3000, 20, None),
)


def _rows(seed: int) -> Iterator[tuple[str, dict[str, float], float | None]]:
    for n, p, k, limit in _SHAPES:
        yield f"{n:,} x {p:,}, k = {k}", _shares(simulated_returns(n, p, seed), k), limit


def _shares(X: np.ndarray, k: int) -> dict[str, float]:
    y, weights, shifted, single = (
        X[:, 0].copy(),
        np.full(len(X), 2.0),
        X + 100,
        X.astype(np.float32),
    )
    by_pandas, by_polars, pca = pd.DataFrame(X), pl.DataFrame(X, orient="row"), ep.PCA(k).fit(X)
    calls = {
        "array": lambda: ep.PCA(k).fit(X),
        "offset, scaled, weighted": lambda: ep.PCA(k, scale=True).fit(
            shifted, sample_weight=weights
        ),
        "float32": lambda: ep.PCA(k).fit(single),
        "pandas": lambda: ep.PCA(k).fit(by_pandas),
        "polars": lambda: ep.PCA(k).fit(by_polars),
        "PCR": lambda: ep.PCR(k).fit(X, y),
        "transform": lambda: pca.transform(X),
    }
    return {
        name: extra_bytes(call) / (single if name == "float32" else X).nbytes
        for name, call in calls.items()
    }


def print_memory(seed: int) -> None:
    for i, (shape, shares, limit) in enumerate(_rows(seed)):
        if not i:
            print_header("Extra memory", "Limit", *shares)
        cells = (
            f"{share:.1%}{' missed' * (share > (limit or share))}" for share in shares.values()
        )
        print_cells(shape, f"{limit:.0%}" if limit else "", *cells)
