"""Simulated tables of random shape, container, precision and options."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
from harness import simulated_returns

_CONTAINERS = "C order", "Fortran order", "pandas", "polars"


@dataclass(frozen=True)
class Case:
    n: int
    p: int
    k: int
    container: str = "C order"
    single: bool = False
    scale: bool = False
    weighted: bool = False
    shifted: bool = False  # means of ten standard deviations, as levels have

    def __str__(self) -> str:
        flags = {"float32": self.single, "scaled": self.scale, "weighted": self.weighted}
        words = [name for name, on in (flags | {"shifted": self.shifted}).items() if on]
        return ", ".join([f"{self.n:,} x {self.p:,}", f"k = {self.k}", self.container, *words])

    @property
    def tolerance(self) -> float:
        return 1e-3 if self.single else 1e-7

    @cached_property
    def array(self) -> np.ndarray:
        values = simulated_returns(self.n, self.p, self.n) + 0.2 * self.shifted
        return values.astype(np.float32 if self.single else np.float64, copy=False)

    @cached_property
    def X(self) -> object:
        return self.contained(self.array)

    @cached_property
    def y(self) -> np.ndarray:
        noise = simulated_returns(self.n, 1, 1)[:, 0]
        return (self.array[:, :3].sum(axis=1) + noise).astype(self.array.dtype)

    @cached_property
    def weights(self) -> np.ndarray | None:
        return np.random.default_rng(0).integers(1, 4, self.n) * 1.0 if self.weighted else None

    def contained(self, values: np.ndarray) -> object:
        names = [f"s{j}" for j in range(self.p)]
        if self.container == "pandas":
            return pd.DataFrame(values, columns=names)
        if self.container == "polars":
            return pl.DataFrame(values, names, orient="row")
        return np.asarray(values, order=self.container[0])


def drawn_cases(count: int, seed: int) -> Iterator[Case]:
    """Rows from 20 to a million and columns from 2 to 5,000, evenly in their logarithms."""
    generator = np.random.default_rng(seed)

    def between(low: float, high: float) -> int:
        return round(np.exp(generator.uniform(np.log(low), np.log(high))))

    for i in range(count):
        while (n := between(20, 1e6)) * (p := between(2, 5000)) > 1.5e7:
            pass
        k, flags = between(1, min(40, p, n // 2)), generator.random(4) < [0.3, 0.5, 0.25, 0.25]
        yield Case(n, p, k, _CONTAINERS[i % 4], *map(bool, flags))
