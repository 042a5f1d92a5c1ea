"""Results as JSON values."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from eigenpanel.data.panel import row_name
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import pcr_of


def json_value(value: Any) -> Any:
    """Public attributes lose their trailing underscore, dates are ISO text, and NaN is null."""
    if isinstance(value, BaseEstimator):
        return {name[:-1]: json_value(x) for name, x in vars(value).items() if name.endswith("_")}
    if is_dataclass(value):
        names = (field.name for field in fields(value) if not field.name.startswith("_"))
        own = {name: json_value(getattr(value, name)) for name in names}
        return json_value(pcr_of(value.model)) | own if isinstance(value, Inference) else own
    if isinstance(value, pd.DataFrame | pd.Series | dict):
        return {str(json_value(key)): json_value(x) for key, x in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        finite = np.isfinite(value)
        return (value if finite.all() else np.where(finite, value, None)).tolist()  # type: ignore[call-overload]
    if isinstance(value, list | tuple | pd.Index | np.ndarray):
        return [json_value(x) for x in value]
    if isinstance(value, pd.Timestamp | pd.Period):
        return row_name(value)
    value = value.item() if isinstance(value, np.generic) else value
    return None if pd.isna(value) or value in (np.inf, -np.inf) else value
