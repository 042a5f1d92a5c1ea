"""The sheets of a workbook. Each is written out as CSV, so that one layout finder serves both."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenpanel.errors import InputError, printable
from eigenpanel.io import sheet_to_csv
from eigenpanel.io.delimited import open_delimited
from eigenpanel.io.limits import (
    MAX_SHEET_CELLS,
    MAX_SHEET_MEMORY,
    MAX_SHEET_SECONDS,
    TooLargeError,
)
from eigenpanel.io.scratch import Scratch
from eigenpanel.io.source import Options, Source


def sheet_names(path: Path) -> list[str]:
    return _run(path)


def open_sheet(path: Path, scratch: Scratch, number: int, options: Options) -> Source:
    text = scratch.new_path()
    has_fractions = _run(path, number, text, MAX_SHEET_CELLS, options.decimal or ".")
    # Numbers typed as text must not outvote true ones, or 1.234 would become a thousand.
    return replace(open_delimited(text, options, ","), decimal="." if has_fractions else None)


def _run(path: Path, *arguments: object) -> Any:
    script = [sheet_to_csv.__file__, path, MAX_SHEET_MEMORY, *arguments]
    try:
        done = subprocess.run(
            [sys.executable, "-P", *map(str, script)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=MAX_SHEET_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TooLargeError(
            f"A sheet took over the limit of {MAX_SHEET_SECONDS} seconds. Save it as CSV."
        ) from None
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode == -signal.SIGABRT or (done.returncode and "limit" in cause):
        raise TooLargeError(
            f"A sheet is damaged, or spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
            "Delete any stray cell far from the table, or save the sheet as CSV."
        )
    if done.returncode:
        raise InputError(f"It is not a readable workbook ({printable(cause[:200])}).")
    return json.loads(done.stdout)
