"""Arrays, pandas and polars frames and Arrow tables, checked and turned into a `Panel`."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from eigenpanel.core.arrays import Flags, Floats, Matrix, SideBySide
from eigenpanel.core.sparse import Sparse
from eigenpanel.data.order import DATE_KINDS
from eigenpanel.data.panel import Panel, refuse_duplicates
from eigenpanel.errors import InputError, InputTypeError, listing

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}


def as_panel(X: Any, name: str = "X") -> Panel:
    """A date column becomes the index. Values are not copied where that can be helped.

    >>> as_panel(pd.DataFrame({"day": pd.date_range("2024", periods=2), "a": [1, 2]})).values
    array([[1.],
           [2.]])
    """
    if isinstance(X, np.ndarray):
        panel = Panel(as_floats(X, name))
    elif is_dask(X):
        raise InputTypeError(f"This call needs {name} in memory. Pass {name}.compute().")
    elif issparse(X):
        panel = Panel(_from_sparse(X, name))
    elif isinstance(X, pd.DataFrame):
        panel = _from_pandas(X, name)
    elif _is_plain_polars(X):
        panel = _from_plain_polars(X)
    elif isinstance(frame := _wrapped(X, name), nw.DataFrame):
        panel = _from_narwhals(frame, name)
    elif isinstance(frame, nw.LazyFrame):
        raise InputTypeError(f"{name} is a lazy frame. Collect or compute it first.")
    else:
        panel = Panel(as_floats(X, name))
    shape = panel.values.shape
    if len(shape) != 2:
        raise InputError(
            f"{name} must be a table with one row per observation, but its shape is {shape}. "
            "Reshape your data: reshape(-1, 1) makes one column, reshape(1, -1) one row."
        )
    if not shape[1]:
        raise InputError(
            f"{name} has no columns of numbers: 0 feature(s) (shape={shape}) while a minimum of 1 "
            "is required."
        )
    if not shape[0]:
        raise InputError(f"{name} has no rows. Check the dates or filters that selected it.")
    return panel


def is_dask(X: object) -> bool:
    return hasattr(type(X), "__dask_graph__")


def as_floats(values: object, name: str) -> Floats:
    """An array of any shape: float32 stays, other numbers become float64."""
    if issparse(values):
        raise InputTypeError(f"{name} is sparse, which only X may be. Pass {name}.toarray().")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a rectangular table of numbers: {error}") from error
    if array.dtype.kind == "c":
        raise InputTypeError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "fiubO":
        raise InputTypeError(f"{name} holds {array.dtype.name} values. It must hold numbers.")
    if array.dtype not in (np.float64, np.float32):
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputTypeError(f"{name} must hold numbers only: {error}") from error
    if np.ma.is_masked(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)  # type: ignore[call-overload]
    return array


def _from_sparse(X: Any, name: str) -> Matrix:
    if X.ndim != 2:
        return X.toarray()
    rows = csr_array(X)
    rows = csr_array((as_floats(rows.data, name), rows.indices, rows.indptr), rows.shape)
    if not rows.has_canonical_format:
        (rows := rows.copy()).sum_duplicates()
    return Sparse(rows)


def _from_pandas(frame: pd.DataFrame, name: str) -> Panel:
    refuse_duplicates(frame.columns, name)
    index = own_index = frame.index
    date_column = None
    dtypes = frame.dtypes.to_numpy()
    distinct = set(dtypes.tolist())
    if not all(_is_real(dtype) for dtype in distinct):
        odd = [j for j, dtype in enumerate(dtypes) if not _is_real(dtype)]
        kinds = {j: pd.api.types.infer_dtype(frame.iloc[:, j]) for j in odd}
        dates = [j for j in odd if kinds[j] in DATE_KINDS]
        others = [j for j in odd if kinds[j] not in DATE_KINDS | _NUMBERS]
        _refuse_other_columns(frame.columns[dates].tolist(), frame.columns[others].tolist(), name)
        if dates:
            index, date_column = pd.Index(frame.iloc[:, dates[0]]), frame.columns[dates[0]]
            frame = frame.iloc[:, np.delete(np.arange(len(dtypes)), dates)]
            distinct = set(frame.dtypes)
    narrow = set(filter(_is_single, distinct))
    dtype = np.dtype(np.float32 if narrow == distinct else np.float64)
    mixed = bool(narrow) and narrow != distinct
    single = np.array([t in narrow for t in frame.dtypes]) if mixed else False
    plain = all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in distinct)

    values: Matrix
    if plain and not (_is_long(*frame.shape) and _is_scattered(frame)):
        values = frame.to_numpy(dtype)
    else:
        values = _joined(
            [_numbers(column, dtype) for _, column in frame.items()], len(frame), dtype
        )
    return Panel(values, frame.columns, index, own_index, date_column, single)


def _is_real(dtype: Any) -> bool:
    return pd.api.types.is_numeric_dtype(dtype) and dtype.kind != "c"


def _is_single(dtype: Any) -> bool:
    return dtype.kind == "f" and getattr(dtype, "itemsize", None) == 4


def _numbers(column: pd.Series, dtype: np.dtype[Any]) -> NDArray[Any]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    return column.to_numpy(dtype, na_value=np.nan)


def _is_scattered(frame: pd.DataFrame) -> bool:
    """Whether `to_numpy` would have to gather the columns into a new array."""
    head = frame.iloc[:2]
    return not np.may_share_memory(head.to_numpy(), head.to_numpy())


def _is_plain_polars(X: Any) -> bool:
    """One of a single kind of float, for which going through narwhals would show in the time."""
    if not nw.dependencies.is_polars_dataframe(X):
        return False
    return {kind.__name__ for kind in set(map(type, X.dtypes))} in ({"Float64"}, {"Float32"})


def _from_plain_polars(X: Any) -> Panel:
    if not _is_long(*X.shape):
        return Panel(X.to_numpy(), pd.Index(X.columns))
    columns = [column.to_numpy() for column in X.get_columns()]
    return Panel(_joined(columns, X.height, columns[0].dtype), pd.Index(X.columns))


def _wrapped(X: Any, name: str) -> object:
    if (arrow := nw.dependencies.get_pyarrow()) is not None and isinstance(X, arrow.RecordBatch):
        X = arrow.Table.from_batches([X])  # NumPy would take a batch without its labels
    try:
        return nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError:  # Arrow allows them
        refuse_duplicates(pd.Index(X.column_names), name)
        raise


def _from_narwhals(frame: nw.DataFrame[Any], name: str) -> Panel:
    labels, native = frame.columns, frame.to_native()
    if frame.implementation.is_pyarrow() and native.schema.pandas_metadata:
        stored = native.schema.pandas_metadata["index_columns"]
        if any(label in labels for label in stored):  # row labels, which pandas restores
            return _from_pandas(native.to_pandas(), name)
    # Translating a wide frame's whole schema takes longer than its fit, so each type goes once.
    arrow = frame.implementation.is_pyarrow()
    types = [t.id for t in native.schema.types] if arrow else list(map(type, native.dtypes))
    examples = dict(zip(types, labels, strict=True))
    kinds = {t: frame.get_column(label).dtype for t, label in examples.items()}
    odd = {t for t, kind in kinds.items() if not (kind.is_numeric() or kind == nw.Boolean)}
    index = None
    if odd:
        rest = {label: kinds[t] for t, label in zip(types, labels, strict=True) if t in odd}
        dates = [label for label, kind in rest.items() if kind in (nw.Date, nw.Datetime)]
        _refuse_other_columns(dates, [label for label in rest if label not in dates], name)
        index = pd.DatetimeIndex(frame[dates[0]].to_pandas(), name=dates[0])
        frame, labels = frame.drop(dates), [label for label in labels if label not in dates]
    columns = pd.Index(labels)
    numbers = {kind for t, kind in kinds.items() if t not in odd}
    dtype = np.dtype(np.float32 if numbers == {nw.Float32()} else np.float64)
    single: Flags | bool = False
    if dtype == np.float64 and numbers - {nw.Float64()}:
        single = np.array([kinds[t] == nw.Float32 for t in types if t not in odd])
        frame = frame.select(nw.all().cast(nw.Float64))
    values: Matrix
    if _is_long(*frame.shape) or not labels:
        values = _joined([column.to_numpy() for column in frame.iter_columns()], len(frame), dtype)
    else:
        values = frame.to_numpy()
    return Panel(values, columns, index, None, None if index is None else index.name, single)


def _is_long(n: int, p: int) -> bool:
    """Whether to join columns block by block, and not copy them all at once."""
    return n * p >= 2_000_000 and n >= 100 * p


def _joined(columns: Sequence[NDArray[Any]], n: int, dtype: np.dtype[Any]) -> Matrix:
    if not columns:
        return np.empty((n, 0))
    matrix = SideBySide(tuple(column[:, None] for column in columns), dtype)
    return matrix if _is_long(n, len(columns)) else matrix[:]


def _refuse_other_columns(dates: Sequence[object], others: Sequence[object], name: str) -> None:
    if others:
        raise InputTypeError(
            f"{name} has text or other columns that are not numbers: {listing(others)}. "
            "Drop them, move them to the index, or convert them to numbers or dates."
        )
    if len(dates) > 1:
        raise InputError(f"{name} has several date columns: {listing(dates)}. Keep only one.")
