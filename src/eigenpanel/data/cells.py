"""Find the cell to blame when the mathematics cannot go on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from eigenpanel.core.arrays import Flags
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.scaling import SMALLEST
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.threads import blocks
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted, listing


@contextmanager
def naming_bad_cells(panel: Panel, *, gaps: bool = False) -> Iterator[None]:
    """Sums reveal NaN and infinity for free, so the data are searched only after a failure."""
    try:
        yield
    except NotFiniteError:
        require_finite(panel, "X", gaps=gaps)
        raise InputError("The values are too large to square. Divide them by a constant.") from None


def require_finite(panel: Panel, name: str, *, gaps: bool = False) -> None:
    """Refuse infinite values and, unless there may be `gaps`, missing ones."""
    n, p = panel.shape
    bad, first = np.zeros(p, int), None
    if isinstance(panel.values, Sparse):
        if np.isfinite(panel.values.rows.data).all():
            return
        gaps = False  # filling them would make it dense
    for rows in blocks(range(n), p):
        found = np.isinf(panel.values[rows]) if gaps else ~np.isfinite(panel.values[rows])
        if found.any():
            bad += found.sum(axis=0)
            row, column = np.unravel_index(found.argmax(), found.shape)
            first = first or (rows.start + int(row), int(column))
    if first is None:
        return
    value = panel.values[first[0] : first[0] + 1][0, first[1]]
    kind = "a missing value (NaN)" if np.isnan(value) else f"an infinite value ({value})"
    labels = panel.column_labels
    place = f" in column {listing([labels[first[1]]])}" if name == "X" or p > 1 else ""
    count = f" In all, {counted(bad.sum(), 'value')} are not finite" if bad.sum() > 1 else ""
    spread = f", in columns {listing(labels[bad > 0])}" if np.count_nonzero(bad) > 1 else ""
    raise InputError(
        f"{name} has {kind}{place} at {panel.row_name(first[0])}.{count}{spread}{count and '.'} "
        "Drop those rows or columns, or fill the cells."
    )


def refuse_underflow(panel: Panel, constant: Flags) -> None:
    """A column whose squares underflow would pass for a constant one."""
    X, (n, p) = panel.values, panel.shape
    if isinstance(X, Sparse):
        sizes = X.sums(abs(X.rows), None, 1)[constant]
    else:
        parts = blocks(range(1 if isinstance(X, np.ndarray) and not X.strides[0] else n), p)
        sizes = np.max([np.abs(X[rows][:, constant]).max(axis=0) for rows in parts], axis=0)
    if (tiny := (sizes > 0) & (sizes.astype(np.float64) < 1e20 * SMALLEST)).any():
        raise InputError(
            f"The values in {listing(panel.column_labels[constant][tiny])} are too small to "
            "square. Multiply them by a constant."
        )
