"""Checks on what the user asked for, and the row weights that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeGuard

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.weights import RowWeights, row_weights
from eigenpanel.data.align import aligned, as_columns
from eigenpanel.data.cells import require_finite
from eigenpanel.data.order import ages
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.names import MISSING, RULES

# Weights stand for repeated rows, so "all components" of wide data can outnumber the rows held.
# The extra ones are zero, and are not made up beyond this many.
_MOST_PADDING = 1000


def require_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {value!r}.")


def choice(name: str, value: object, allowed: Sequence[str]) -> str:
    if isinstance(value, str) and value.lower() in allowed:
        return value.lower()
    raise InputError(f"{name} must be one of {listing(allowed, 20)}, not {value!r}.")


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def fraction(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must lie strictly between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)


def _is_positive(value: object) -> TypeGuard[Real]:
    return isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0


@dataclass(frozen=True)
class Settings:
    """How a fit treats its columns."""

    center: bool
    scale: bool
    missing: str
    screen: float | None

    @staticmethod
    def checked(center: bool, scale: bool, missing: object, screen: object) -> "Settings":
        require_flags(center=center, scale=scale)
        if screen is not None and not _is_positive(screen):
            raise InputError(
                f"screen must be a number of interquartile ranges, such as 10, not {screen!r}."
            )
        ranges = None if screen is None else float(screen)
        return Settings(bool(center), bool(scale), choice("missing", missing, MISSING), ranges)

    def fill_method(self, n_rows: int, n_columns: int) -> str:
        if self.missing in ("lowrank", "gaussian"):
            return self.missing
        return "gaussian" if n_columns <= 50 and n_rows >= 5 * n_columns else "lowrank"


def wanted_components(n_components: object, panel: Panel, weights: RowWeights) -> int | float | str:
    """A count as an int, a share of the variance as a float, or the name of a rule."""
    n, p = panel.shape
    most = min(weights.rows, p)
    if n_components is None:
        return min(most, max(n, _MOST_PADDING))
    if isinstance(n_components, Integral) and not isinstance(n_components, bool):
        if not 0 <= (count := int(n_components)) <= most:
            raise InputError(
                f"n_components={count} is out of range: {counted(weights.rows, 'row')} and "
                f"{counted(p, 'column')} have at most {counted(most, 'component')}. "
                f"Ask for between 0 and {most}."
            )
        return count
    if isinstance(n_components, Real) and 0 < float(n_components) < 1:
        return float(n_components)
    if isinstance(n_components, str) and n_components.lower() in RULES:
        return n_components.lower()
    raise InputError(
        "n_components must be None (all), a whole number, a share of the variance strictly "
        f"between 0 and 1, or one of the rules {listing(RULES, 20)}, not {n_components!r}."
    )


def counts_of(sample_weight: object, panel: Panel, *, all_zero: bool = False) -> Array | None:
    """`sample_weight` as one non-negative number per row. `all_zero` is allowed in a chunk."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(panel.shape[0], sample_weight)
    given, _ = as_columns(sample_weight, "sample_weight")
    if given.shape[1] != 1:
        raise InputError(f"sample_weight needs one number a row, but its shape is {given.shape}.")
    given = aligned(given, panel, "sample_weight")
    require_finite(given, "sample_weight")
    counts = np.ascontiguousarray(given.values[:][:, 0], np.float64)
    if counts.min() < 0:
        where = panel.row_name(int(counts.argmin()))
        raise InputError(
            f"sample_weight is negative at {where}. Weights count rows; use 0 or more."
        )
    if not (all_zero or counts.any()) or counts.max() >= 1e100:
        raise InputError("sample_weight is zero for all rows, or above 1e100. Rescale it.")
    return counts


def checked_half_life(half_life: object) -> float | None:
    if half_life is None or _is_positive(half_life):
        return None if half_life is None else float(half_life)
    raise InputError(f"half_life must be a positive number of rows, not {half_life!r}.")


def weights_for(panel: Panel, sample_weight: object, half_life: object = None) -> RowWeights:
    n = panel.shape[0]
    if n < 2:
        raise InputError("X has only one row (1 sample), and a variance needs at least 2.")
    counts, decay = counts_of(sample_weight, panel), None
    if (half_life := checked_half_life(half_life)) is not None:
        age = ages(panel.index, n)
        # Only ratios matter. Counting from the latest row in use keeps them from underflowing.
        age = np.maximum(age - (0 if counts is None else age[counts > 0].min()), 0)
        decay = 0.5 ** (age / half_life)
    return enough_weight(row_weights(n, counts, decay))


def enough_weight(weights: RowWeights) -> RowWeights:
    if (counts := weights.counts) is not None:
        if np.count_nonzero(counts) < 2:
            raise InputError("sample_weight is zero for all rows but one. A fit needs 2.")
        if (total := counts.sum()) <= 1 + 1e-6:  # normalised weights sum to 1 only up to rounding
            raise InputError(
                f"sample_weight sums to {total:g}. Weights count rows, so they must sum to more "
                f"than 1. Rescale them to sum to the number of rows, {len(counts)}."
            )
    if not weights.effective_size > 1 + 1e-6:
        raise InputError(
            "sample_weight or half_life leaves the weight of one row. Weights count rows, so they "
            "must sum to more than 1. Rescale them, or use a longer half-life."
        )
    return weights
