"""Time each public call beside its fastest peer with the same answer, on random shapes and options.

Usage: python benchmarks/sweep.py [--shapes N] [--seed N] [--only WORD] [--each]

A ratio below one is a loss. A peer counts only where its answer is within the tolerance of ours.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable

import click
import numpy as np
from harness import print_cells, print_header, scaled_error, seconds
from sweep_cases import Case, drawn_cases
from sweep_work import WORK, Contest


@click.command(help=__doc__)
@click.option("--shapes", default=24)
@click.option("--seed", default=0)
@click.option("--only", multiple=True, help="A word in the name of a call.")
@click.option("--each", is_flag=True, help="Print every case, and not only the summary.")
def main(shapes: int, seed: int, only: tuple[str, ...], each: bool) -> None:
    warnings.simplefilter("ignore")
    ratios = defaultdict(list)
    for case in drawn_cases(shapes, seed):
        for name, work in WORK.items():
            wanted = not only or any(word in name for word in only)
            if wanted and (contest := work(case)) is not None:
                peer, ours, theirs = _timed(name, case, contest)
                ratios[name].append((theirs / ours, f"{case}; {peer}"))
                if each:
                    times = f"{1000 * ours:.3g} ms", f"{theirs / ours:.2f}"
                    print_cells(name, str(case), peer, *times)
    print_header("Call", "Cases", "Median ratio", "Losses", "Worst", "Where")
    for name, found in ratios.items():
        values, (worst, where) = np.array([ratio for ratio, _ in found]), min(found)
        figures = len(values), f"{np.median(values):.1f}", (values < 1).sum(), f"{worst:.2f}"
        print_cells(name, *map(str, figures), where)


def _timed(name: str, case: Case, contest: Contest) -> tuple[str, float, float]:
    right = np.asarray(contest.ours(), np.float64)

    def agrees(peer: Callable[[], object]) -> bool:
        return scaled_error(np.asarray(peer(), np.float64), right) <= case.tolerance

    peers = {peer: call for peer, call in contest.peers.items() if agrees(call)}
    if not peers:
        raise click.ClickException(f"No peer has our answer for {name} on {case}.")
    ours, *times = seconds(contest.ours, *peers.values(), rounds=1, length=0.1)
    return list(peers)[np.argmin(times)], ours, min(times)


if __name__ == "__main__":
    main()
