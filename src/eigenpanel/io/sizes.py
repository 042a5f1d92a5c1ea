"""How many cells a file holds, roughly, without reading it."""

from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from eigenpanel.io.cuts import is_parquet

_WINDOW = 1 << 18


def estimated_shape(name: str, chosen: int | None = None) -> tuple[float, float]:
    """The rows and the columns that reading it whole would hold, with `chosen` columns asked for.

    Packed files are underestimated. Pipes, and files that cannot be read, count as empty.
    """
    with suppress(OSError, pa.ArrowException):
        if name != "-" and (path := Path(name)).is_file():
            return _of_parquet(path) if is_parquet(path) else _of_text(path, chosen)
    return 0, 0


def _of_parquet(path: Path) -> tuple[float, float]:
    stored = pq.read_metadata(path)
    return stored.num_rows, stored.num_columns


def _of_text(path: Path, chosen: int | None) -> tuple[float, float]:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, size - _WINDOW) // 2)
        text = file.read(_WINDOW)
    lines = max(1, text.count(b"\n"))
    width = 1 + max(map(text.count, b",;\t|")) / lines
    return lines * size / max(1, len(text)), width if chosen is None else min(width, chosen + 1)
