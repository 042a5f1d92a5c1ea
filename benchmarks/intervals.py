"""How often bootstrap intervals cover the population's values, in simulated samples.

Usage: python benchmarks/intervals.py [--samples N] [--only pca|pcr]
"""

from collections.abc import Iterator

import click
import numpy as np
import pandas as pd
from harness import print_cells, print_header
from scipy.signal import lfilter

import eigenpanel as ep

_DRAWS = 300


class Population:
    """Columns with these eigenvalues, along fixed random directions."""

    def __init__(self, values: list[float], persistence: float = 0, tails: int = 0) -> None:
        p = len(values)
        directions = np.linalg.qr(np.random.default_rng(p).standard_normal((p, p)))[0]
        self.root = np.sqrt(values)[:, None] * directions.T
        self.persistence, self.tails = persistence, tails

    def shocks(self, generator: np.random.Generator, *shape: int) -> np.ndarray:
        longer, rho, tails = (shape[0] + 50, *shape[1:]), self.persistence, self.tails
        draws = generator.standard_normal(longer)
        if tails:
            draws = generator.standard_t(tails, longer) * np.sqrt(1 - 2 / tails)
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], draws, axis=0)[50:]

    def sample(self, generator: np.random.Generator, n: int) -> pd.DataFrame:
        days = pd.bdate_range("2000", periods=n) if self.persistence else None
        return pd.DataFrame(self.shocks(generator, n, len(self.root)) @ self.root, days)

    def components(self, scale: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        units = np.linalg.norm(self.root, axis=0) if scale else np.ones(len(self.root))
        _, sigma, Vt = np.linalg.svd(self.root / units)
        return sigma**2, Vt, units


def _with_gap(ratio: float, **options: float) -> Population:
    return Population([8, 4, 2, 2 / ratio, *np.linspace(0.45, 0.2, 6)], **options)


REGRESSIONS = {  # the population, rows, and whether columns are standardised
    "Gap 4": (_with_gap(4), 200, False),
    "Gap 2": (_with_gap(2), 200, False),
    "Gap 1.5": (_with_gap(1.5), 200, False),
    "Gap 1.25": (_with_gap(1.25), 200, False),
    "Gap 1.1": (_with_gap(1.1), 200, False),
    "Gap 1.25, 60 rows": (_with_gap(1.25), 60, False),
    "Gap 1.25, 40 columns": (Population([8, 4, 2, 1.6, *np.linspace(1, 0.2, 36)]), 200, False),
    "Gap 1.25, 2,000 rows": (_with_gap(1.25), 2000, False),
    "Gap 2, standardised": (_with_gap(2), 200, True),
    "Gap 2, t(6) shocks": (_with_gap(2, tails=6), 200, False),
    "Gap 2, dated, AR(1) 0.5, 500 rows": (_with_gap(2, persistence=0.5), 500, False),
}
PANELS = {
    "200 x 10": (_with_gap(4), 200, False),
    "200 x 10, standardised": (_with_gap(4), 200, True),
    "200 x 10, t(6) shocks": (_with_gap(4, tails=6), 200, False),
    "250 x 60": (Population([30, 12, 5, *[1] * 57]), 250, False),
    "500 x 10, dated, AR(1) 0.5": (_with_gap(4, persistence=0.5), 500, False),
}


def _inside(interval: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean((interval[..., 0] <= truth) & (truth <= interval[..., 1])))


def regression_rows(samples: int) -> Iterator[tuple[str, np.ndarray]]:
    """Three components are kept. y also depends on the dropped ones."""
    for name, (population, n, scale) in REGRESSIONS.items():
        _, V, units = population.components(scale)
        slopes = V[:5].T @ [1, -1, 1, 1, -0.5] / units
        truth, found = V[:3].T @ [1, -1, 1] / units, []
        for seed in range(samples):
            X = population.sample(generator := np.random.default_rng(seed), n)
            y = X @ slopes + 2 * population.shocks(generator, n)
            pcr = ep.PCR(3, scale=scale).fit(X, y)
            fits = (pcr.inference(X, y, m, draws=_DRAWS, seed=seed) for m in ("auto", "classical"))
            found.append([_inside(fit.conf_int[1:], truth) for fit in fits])
        yield name, np.mean(found, axis=0)


def component_rows(samples: int) -> Iterator[tuple[str, np.ndarray]]:
    for name, (population, n, scale) in PANELS.items():
        (values, V, _), found = population.components(scale), []
        for seed in range(samples):
            X = population.sample(np.random.default_rng(seed), n)
            fit = ep.PCA(3, scale=scale).fit(X).bootstrap(X, draws=_DRAWS, seed=seed)
            signs = np.sign((fit.components * V[:3]).sum(axis=1, keepdims=True))
            intervals = fit.explained_variance_interval, fit.explained_variance_ratio_interval
            truths = values[:3], values[:3] / values.sum(), V[:3] * signs
            found.append(list(map(_inside, (*intervals, fit.components_interval), truths)))
        yield name, np.mean(found, axis=0)


@click.command(help=__doc__)
@click.option("--samples", default=400)
@click.option("--only", type=click.Choice(["pca", "pcr"]))
def main(samples: int, only: str | None) -> None:
    parts = {
        "pca": (component_rows, "Panel", "Variances", "Shares", "Loadings"),
        "pcr": (regression_rows, "Design", "Bootstrap", "Classical"),
    }
    for part, (rows, *header) in parts.items():
        if only in (None, part):
            print_header(*header)
            for name, shares in rows(samples):
                print_cells(name, *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main()
