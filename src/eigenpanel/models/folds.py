"""From the `cv` option to the rows that each fold trains and tests on."""

from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Positions
from eigenpanel.core.validation import Fold
from eigenpanel.data.align import aligned, as_columns
from eigenpanel.data.order import is_dated, time_order
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted
from eigenpanel.models.options import whole_number

_DEFAULT_FOLDS = 10


def folds_for(cv: Any, groups: object, given: Panel, kept: Positions) -> tuple[list[Fold], str]:
    """The folds, as positions among the `kept` rows of the `given` targets, and their name."""
    n, index = len(kept), None if given.index is None else given.index[kept]
    labels = None if groups is None else _groups_of(groups, given)[kept]
    order = time_order(index, strict=False)
    order = np.arange(n) if order is None else order
    if isinstance(cv, str) and cv.lower() == "loo":
        _refuse_groups(labels, "cv='loo'")
        return [Fold(row, row, True) for row in np.arange(n)[:, None]], "leave-one-out"
    if cv is None or isinstance(cv, Integral):
        wanted = None if cv is None else whole_number("cv", cv, 2)
        return (
            _consecutive(wanted, index, n) if labels is None else _by_group(wanted, labels, order)
        )
    if hasattr(cv, "split") and not isinstance(cv, str):
        y = given.values[kept[order]][:, 0]
        try:
            pairs = cv.split(order[:, None], y, None if labels is None else labels[order])
            folds = [Fold.of(order[train], order[test], n) for train, test in pairs]
        except (TypeError, ValueError) as error:
            raise InputError(f"{type(cv).__name__} cannot split these rows: {error}") from error
        return folds, f"{counted(len(folds), 'fold')} of {type(cv).__name__}"
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise InputError(
            f"cv must be a number of folds, 'loo', a splitter or index pairs, not {cv!r}."
        )
    _refuse_groups(labels, "index pairs")
    place = np.full(given.shape[0], -1)
    place[kept] = np.arange(n)
    try:
        places = [(place[np.asarray(train)], place[np.asarray(test)]) for train, test in cv]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must hold pairs of training and test positions: {error}") from error
    folds = [Fold.of(train[train >= 0], test[test >= 0], n) for train, test in places]
    return folds, counted(len(folds), "given fold")


def consecutive_borders(cv: object, n: int, *, dated: bool) -> tuple[list[int], str]:
    """Where scikit-learn's `KFold` or, for dated rows, `TimeSeriesSplit` cuts n rows."""
    count = _count(None if cv is None else whole_number("cv", cv, 2), n - dated, "rows")
    if not dated:
        borders = [i * (n // count) + min(i, n % count) for i in range(count + 1)]
        return borders, f"{count:,} consecutive folds"
    size = n // (count + 1)
    description = f"{counted(count, 'fold')} in time order, each trained on the past"
    return [0, *range(n - count * size, n + 1, size)], description


def _consecutive(cv: int | None, index: pd.Index | None, n: int) -> tuple[list[Fold], str]:
    borders, description = consecutive_borders(cv, n, dated=(dated := is_dated(index)))
    if not dated:
        return [
            Fold(part, part, True) for part in np.split(np.arange(n), borders[1:-1])
        ], description
    try:
        order = time_order(index)
    except InputError as error:
        raise InputError(f"{error} Or choose the folds with cv= or groups=.") from None
    order = np.arange(n) if order is None else order
    folds = [
        Fold(order[low:high], order[low:] if 2 * low > n else order[:low], 2 * low > n)
        for low, high in pairwise(borders[1:])
    ]
    return folds, description


def _by_group(wanted: int | None, labels: Positions, order: Positions) -> tuple[list[Fold], str]:
    """Consecutive groups, in the order in which they first appear."""
    codes, names = pd.factorize(labels[order], use_na_sentinel=False)
    if len(names) < 2:
        raise InputError("groups must have at least 2 different values.")
    count = _count(wanted, len(names), "groups")
    fold_of = codes * count // len(names)
    parts = (order[fold_of == i] for i in range(count))
    return [Fold(part, part, True) for part in parts], f"{count:,} folds of whole groups"


def _count(wanted: int | None, most: int, unit: str) -> int:
    if wanted is not None and wanted > most:
        raise InputError(f"cv={wanted} is too many folds for so few {unit}. Use at most {most}.")
    return wanted or min(_DEFAULT_FOLDS, most)


def _groups_of(groups: object, panel: Panel) -> Positions:
    """One code for each row of X, in the order of the groups' values. A series goes by label."""
    values = np.asarray(groups)
    if values.ndim != 1:
        raise InputError(f"groups needs one value a row, but its shape is {values.shape}.")
    codes = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
    coded = pd.Series(codes, groups.index) if isinstance(groups, pd.Series) else codes
    return aligned(as_columns(coded, "groups")[0], panel, "groups").values[:][:, 0].astype(np.intp)


def _refuse_groups(labels: Positions | None, what: str) -> None:
    if labels is not None:
        raise InputError(f"groups cannot be used with {what}. Use a number of folds or a splitter.")
