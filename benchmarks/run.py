"""Print our time, the peer's, their ratio and the error, as Markdown tables.

Usage: python benchmarks/run.py [--only PART] [--seed N]

A missed speed target is marked. A wrong answer makes the run fail.
"""

import os
import platform
from importlib.metadata import version

import click
from fits import fit_rows
from growth import print_growth
from harness import Row, print_cells, print_header
from interfaces import command_rows, frame_rows, model_rows
from large import large_rows, print_large_memory
from limits import print_limits
from memory import print_memory
from r_peers import PACKAGES, has_r
from refits import refit_rows
from rolling import rolling_rows
from threadpoolctl import threadpool_info

TIMED = {
    "fits": fit_rows,
    "refits": refit_rows,
    "rolling": rolling_rows,
    "models": model_rows,
    "frames": frame_rows,
    "commands": command_rows,
    "large": large_rows,
}
OTHERS = {
    "memory": print_memory,
    "large-memory": print_large_memory,
    "growth": print_growth,
    "limits": print_limits,
}
PARTS = [*TIMED, *OTHERS]


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--seed", default=0, help="Other than 0: other data, and nearby shapes.")
def main(only: tuple[str, ...], seed: int) -> None:
    blas = {
        f"{i['internal_api']} {i.get('architecture', '')}"
        for i in threadpool_info()
        if i["user_api"] == "blas"
    }
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, {', '.join(blas)}; {libraries}")
    if absent := [package for package in PACKAGES if not has_r(package)]:
        print(f"These R peers do not run, for lack of Rscript or the package: {', '.join(absent)}.")
    wrong = []
    for part in only:
        if part not in TIMED:
            OTHERS[part](seed)
            continue
        print_header(
            "Work", "Peer", "Ours", "Peer's", "Ratio", "Target", "Our error", "Peer's error"
        )
        for row in TIMED[part](seed):
            _print_timed(row)
            wrong += [] if row.error <= 1e-8 else [row.work]
    if wrong:
        raise click.ClickException(f"Wrong answers: {'; '.join(wrong)}")


def _print_timed(row: Row) -> None:
    ratio = float(row.theirs / row.ours)
    target = (
        "" if row.target is None else f"{round(row.target, 2):g}{' missed' * (ratio < row.target)}"
    )
    errors = (f"{error:.0e}" if error else "" for error in (row.error, row.peer_error))
    print_cells(
        row.work, row.peer, _time(row.ours), _time(row.theirs), f"{ratio:.2f}", target, *errors
    )


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


if __name__ == "__main__":
    main()
