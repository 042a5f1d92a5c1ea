"""Numbers such as -99.99 that stand for a missing value."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.errors import counted, listing

_NINES = [-float(f"{'9' * n}.{'9' * k}") for n in range(2, 9) for k in range(5)]
_DECLARATION = re.compile(r"(?i)missing|not available|no data")
_DECLARED = re.compile(r"(?<![\w.-])(?:-9|99)9+(?:\.9+)?(?!\.?[\d%])")


def blank_sentinels(
    values: Array, preamble: str, every_column: Callable[[], Iterable[Array]]
) -> list[str]:
    """Set sentinels to NaN, in place, and return the notes.

    A number is one if the text above the table says so, or if some column shows it to be.
    `every_column` gives them all, so that the choice of columns cannot change the answer.
    """
    declarations = filter(_DECLARATION.search, preamble.splitlines())
    declared = {float(number) for line in declarations for number in _DECLARED.findall(line)}
    lowest = np.fmin.reduce(values, axis=0, initial=0)
    positions = [j for j in np.flatnonzero(lowest <= max(_NINES)).tolist() if lowest[j] in _NINES]
    suspects = {j: _lowest_nines(values[:, j]) for j in positions}
    found = set(declared)
    if any(set(nines) - declared for nines in suspects.values()):
        found.update(v for column in every_column() for v in _evident(column))
    blanked, kept = dict[float, int](), set[float]()
    for j in range(values.shape[1]) if declared else suspects:
        column, nines = values[:, j], set(suspects.get(j, ()))
        kept |= nines - found
        for number in declared | (nines & found):
            if (cells := column == number).any():
                column[cells] = np.nan
                blanked[number] = blanked.get(number, 0) + int(cells.sum())
    notes = [
        f"Took {number:.12g} as missing in {counted(count, 'cell')}, since "
        f"{'the file says so' if number in declared else 'it stands apart from all other values'}."
        for number, count in sorted(blanked.items())
    ]
    if kept:
        notes.append(f"Kept {listing(sorted(kept))} as a number. If it means missing, empty it.")
    return notes


def _lowest_nines(column: Array) -> list[float]:
    """The rows of nines that lie below every other value."""
    is_nines = np.isin(column, _NINES)
    floor = np.fmin.reduce(column[~is_nines], initial=0)
    return np.unique(column[is_nines & (column < floor)]).tolist()


def _evident(column: Array) -> Iterable[float]:
    """Those that the rest of their column cannot have produced."""
    nines = _lowest_nines(column)
    rest = column[np.isfinite(column) & ~np.isin(column, nines)]
    low, high = (float(rest.min()), float(rest.max())) if len(rest) else (0.0, 0.0)
    for number in nines:
        # The tail of a distribution does not hit one exact value again and again.
        piled = (column == number).sum() >= 3 and low > 0.95 * number
        remote = len(rest) >= 5 and low - number > 3 * (high - low)
        only_negative = len(rest) >= 20 and low >= 0
        if piled or remote or only_negative:
            yield number
