"""Plain values, arrays and labels as JSON and .npy, with their types. Nothing is pickled."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.errors import InputError

Json = Any
Convert = Callable[[Any], Any]

_IN_AN_INDEX = pd.Timestamp, pd.Period, pd.Timedelta


def encode_value(value: Any, encode: Convert, store: Callable[[np.ndarray], str]) -> Json:
    """Anything that JSON has no word for is an object whose "type" says what it is."""
    if value is None or type(value) in (bool, int, str):
        return value
    if type(value) is float:
        return value if np.isfinite(value) else {"type": "float", "text": repr(value)}
    if type(value) is list:
        return list(map(encode, value))
    kind, parts = _parts(value, store)
    return {"type": kind, **{name: encode(part) for name, part in parts.items()}}


def _parts(value: Any, store: Callable[[np.ndarray], str]) -> tuple[str, dict[str, Any]]:
    if isinstance(value, tuple):
        return "tuple", {"items": list(value)}
    if isinstance(value, dict):
        return "dict", {"keys": list(value), "values": list(value.values())}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return "array", {"file": store(value)}
    if isinstance(value, np.generic):
        return "scalar", {"array": np.asarray(value)}
    if isinstance(value, np.dtype):
        return "dtype", {"name": value.name}
    if isinstance(value, _IN_AN_INDEX):
        return "label", {"index": pd.Index([value])}
    if type(value) in (datetime.date, datetime.datetime):
        return type(value).__name__, {"text": value.isoformat()}
    if isinstance(value, pd.DataFrame):
        return "frame", {"values": value.to_numpy(), "index": value.index, "columns": value.columns}
    if isinstance(value, pd.Index):
        kind, parts = _index_parts(value)
        return kind, parts | {"names": list(value.names)}
    raise InputError(f"A {type(value).__name__} cannot be saved. Use text or numbers as labels.")


def _index_parts(index: pd.Index) -> tuple[str, dict[str, Any]]:
    if isinstance(index, pd.RangeIndex):
        return "range index", {"bounds": [int(index.start), int(index.stop), int(index.step)]}
    if isinstance(index, pd.MultiIndex):
        return "multi index", {"levels": list(map(index.get_level_values, range(index.nlevels)))}
    if isinstance(index, pd.CategoricalIndex):
        return "category index", {
            "codes": index.codes,
            "of": index.categories,
            "ordered": index.ordered,
        }
    if isinstance(index, pd.PeriodIndex):
        return "period index", {"ordinals": index.asi8, "frequency": index.freqstr}
    if isinstance(index, pd.DatetimeIndex) and index.tz is not None:
        return "zoned index", {"utc": index.tz_convert(None).to_numpy(), "zone": _zone(index)}
    if isinstance(index.dtype, np.dtype) and not index.dtype.hasobject:
        return "index", {"values": index.to_numpy(), "dtype": None}
    # Text is left to pandas, whose type for it differs between versions.
    dtype = None if index.inferred_type == "string" and index.dtype != object else str(index.dtype)
    return "index", {"values": index.tolist(), "dtype": dtype}


def _zone(index: pd.DatetimeIndex) -> str:
    """A name under which pandas finds the same clock. dateutil's zones do not print as one."""
    offset, text = index.tz.utcoffset(None), str(index.tz)
    names = [text, *re.findall(r"tzfile\('(?:.*zoneinfo/)?(.+)'\)", text)]
    for name in names if offset is None else [*names, str(datetime.timezone(offset))]:
        with suppress(KeyError, ValueError, OSError):
            if index.tz_convert(name).tz_localize(None).equals(index.tz_localize(None)):
                return name
    raise InputError(f"The time zone {text} cannot be saved. Convert the dates to a named one.")


def _named(make: Callable[..., pd.Index]) -> Callable[..., pd.Index]:
    return lambda names, **parts: make(**parts).set_names(names)


# By "type", what to make of the other keys once they are decoded.
DECODERS: dict[str, Callable[..., Any]] = {
    "float": lambda text: float(text),
    "tuple": lambda items: tuple(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "scalar": lambda array: array[()],
    "dtype": lambda name: np.dtype(name),
    "label": lambda index: index[0],
    "date": lambda text: datetime.date.fromisoformat(text),
    "datetime": lambda text: datetime.datetime.fromisoformat(text),
    "frame": lambda values, index, columns: pd.DataFrame(values, index, columns, copy=False),
    "range index": _named(lambda bounds: pd.RangeIndex(*bounds)),
    "multi index": _named(lambda levels: pd.MultiIndex.from_arrays(levels)),
    "category index": _named(
        lambda codes, of, ordered: pd.Index(pd.Categorical.from_codes(codes, of, ordered))
    ),
    "period index": _named(
        lambda ordinals, frequency: pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    ),
    "zoned index": _named(lambda utc, zone: pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone)),
    "index": _named(lambda values, dtype: pd.Index(values, dtype=dtype, tupleize_cols=False)),
}
