"""The percentage of simulated panels on which each rule finds the true number of factors.

Usage: python benchmarks/counting.py [--draws N] [--designs FILE.py]
"""

import runpy
from pathlib import Path

import click
import numpy as np
from harness import print_cells, print_header

import eigenpanel as ep

_RULES = "auto", "ed", "icp2", "er", "parallel", "kaiser"


@click.command(help=__doc__)
@click.option("--draws", default=200)
@click.option("--designs", default=Path(__file__).with_name("designs.py"), help="Has DESIGNS.")
def main(draws: int, designs: str) -> None:
    print_header("Design", *_RULES)
    scores = []
    for name, design in runpy.run_path(str(designs))["DESIGNS"].items():
        right = np.zeros(len(_RULES))
        for seed in range(draws):
            X, count = design(np.random.default_rng(seed))
            found = ep.select_components(X, scale=True, draws=20).by_rule
            right += [found.get(rule) == count for rule in _RULES]
        scores.append(100 * right / draws)
        print_cells(name, *(f"{score:.0f}" for score in scores[-1]))
    for name, summary in ("Mean", np.mean), ("Worst", np.min):
        print_cells(f"**{name}**", *(f"{score:.0f}" for score in summary(scores, axis=0)))


if __name__ == "__main__":
    main()
