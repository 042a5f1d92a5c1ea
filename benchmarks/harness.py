"""Simulated data, timing and the rows of the printed table."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# Idle OpenBLAS workers spin for a while after a call, and would slow whichever side ran next.
_SETTLE_SECONDS = 0.15


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float  # seconds
    theirs: float
    target: float | None  # for theirs / ours
    error: float = 0.0  # ours, against an independent answer
    peer_error: float | None = None


def simulated_returns(n: int, p: int, seed: int = 0) -> np.ndarray:
    """One market factor, four weaker ones, and noise of unequal variance."""
    generator = np.random.default_rng(seed)
    normal = generator.standard_normal
    exposures = np.vstack([1 + 0.3 * normal(p), 0.4 * normal((4, p))])
    returns = normal((n, p))
    returns *= generator.uniform(0.7, 2, p)
    returns += normal((n, 5)) @ exposures
    returns *= 0.01
    return returns


def nearby(seed: int, *sizes: int) -> list[int]:
    """Seed 0 gives the sizes as listed. Any other moves each by up to a quarter."""
    moves = np.random.default_rng([seed, *sizes]).uniform(0.75, 1.25, len(sizes))
    return [round(size * move) if seed else size for size, move in zip(sizes, moves, strict=True)]


def seconds(*calls: Callable[[], object], rounds: int = 3, length: float = 0.3) -> list[float]:
    """The median time of each call. They take turns, so a drift in the machine hits all alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, found in zip(calls, times, strict=True):
            time.sleep(_SETTLE_SECONDS)
            end = time.perf_counter() + length
            while (start := time.perf_counter()) < end:
                call()
                found.append(time.perf_counter() - start)
    return [float(np.median(found)) for found in times]


def extra_bytes(call: Callable[[], object]) -> int:
    """Peak memory allocated during a call, beyond what its result keeps."""
    tracemalloc.start()
    result = call()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return peak - kept


def relative_error(found: np.ndarray, right: np.ndarray) -> float:
    """The largest, value by value."""
    return float(np.abs(np.asarray(found) / right - 1).max())


def scaled_error(found: np.ndarray, right: np.ndarray) -> float:
    """The largest, as a share of the largest value."""
    return float(np.abs(found - right).max() / np.abs(right).max())


def print_header(*names: str) -> None:
    print()
    print_cells(*names)
    print_cells(*["---"] * len(names))


def print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
