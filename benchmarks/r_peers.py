"""Run a job of peers.R, where R and the package are installed."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

PACKAGES = "RSpectra", "pls", "psych"


@cache
def has_r(package: str) -> bool:
    command = ["Rscript", "-e", f"library({package})"]
    found = shutil.which("Rscript")
    return bool(found) and not subprocess.run(command, capture_output=True).returncode


def run_r(job: str, X: np.ndarray, number: int | None) -> tuple[float, np.ndarray]:
    """The seconds that it took, and its answer."""
    with tempfile.TemporaryDirectory() as folder:
        np.ascontiguousarray(X.T).tofile(file := Path(folder, "matrix"))
        command = ["Rscript", Path(__file__).with_name("peers.R"), job, file, *X.shape, number]
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    time, *answer = map(float, result.stdout.split())
    return time, np.array(answer)
