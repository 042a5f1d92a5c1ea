"""Refuse a job that cannot fit in memory before allocating for it."""

from contextlib import suppress
from pathlib import Path

from eigenpanel.errors import InputError

_SURE_TO_FIT = 1 << 28


def available_bytes() -> int:
    """What the machine has free, within any limit on this process or its container."""
    import psutil  # only large jobs get here

    process, limits = psutil.Process(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        limits.append(
            int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss
        )
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(most - process.memory_info().vms)
    return int(min(limits))


def fits(cells: float) -> bool:
    """`cells` counts the float64 numbers that a job will hold at once."""
    return 8 * cells <= _SURE_TO_FIT or 8 * cells <= available_bytes()


def require_memory(cells: float, job: str, remedy: str) -> None:
    if not fits(cells):
        needed, free = 8 * cells, available_bytes()
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is "
            f"free. {remedy}"
        )
