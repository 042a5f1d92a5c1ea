"""The records that a saved model is made of, under names that stay when the code changes."""

from dataclasses import fields
from typing import Any

from sklearn.base import BaseEstimator

from eigenpanel.core.conditional import Conditional
from eigenpanel.core.digest import Digest
from eigenpanel.core.gaps import Units
from eigenpanel.core.lowrank import LowRank
from eigenpanel.core.noise import GapPattern
from eigenpanel.core.risk_fit import RiskEstimate
from eigenpanel.core.risk_matrix import RiskMatrix
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.core.wander import Wander
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.recipe import Recipe
from eigenpanel.models.chunks import Layout, Rule
from eigenpanel.models.curve import Curve
from eigenpanel.models.fitted import Choice, Filled, Fitted
from eigenpanel.models.options import Settings
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.regression import Regression
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.risk_fitting import RiskFit
from eigenpanel.models.stream import Stream
from eigenpanel.models.validation import Validation

MODELS: dict[str, type] = {"pca": PCA, "pcr": PCR, "risk model": FactorRiskModel, "curve": Curve}
# The fields of these are the format: changing one takes a new version and a migration.
RECORDS: dict[str, type] = MODELS | {
    "choice": Choice,
    "digest": Digest,
    "filled": Filled,
    "fit": Fitted,
    "gap pattern": GapPattern,
    "gaussian fill": Conditional,
    "layout": Layout,
    "low-rank fill": LowRank,
    "recipe": Recipe,
    "regression": Regression,
    "risk estimate": RiskEstimate,
    "risk fit": RiskFit,
    "risk matrix": RiskMatrix,
    "rule": Rule,
    "scaling": Scaling,
    "settings": Settings,
    "spectrum": Spectrum,
    "stream": Stream,
    "units": Units,
    "validation": Validation,
    "wander": Wander,
    "weights": RowWeights,
}
_NAMES = {kind: name for name, kind in RECORDS.items()}


def record_of(value: Any) -> tuple[str, dict[str, Any]] | None:
    if (name := _NAMES.get(type(value))) is None:
        return None
    if not isinstance(value, BaseEstimator):
        return name, {field.name.lstrip("_"): getattr(value, field.name) for field in fields(value)}
    # A splitter or a generator is kept as its description, which a later fit refuses by name.
    options = {
        option: x if x is None or isinstance(x, int | float | str) else _plain(x)
        for option, x in value.get_params(deep=False).items()
    }
    output = getattr(value, "_sklearn_output_config", {}).get("transform")
    return name, {"options": options, "output": output, "state": value._saved_state()}


def _plain(option: Any) -> Any:
    return (
        option.item()
        if getattr(option, "ndim", None) == 0
        else f"{type(option).__name__}, not saved"
    )


def from_record(name: str, parts: dict[str, Any]) -> Any:
    kind = RECORDS[name]
    if not issubclass(kind, BaseEstimator):
        return kind(**{field.name: parts[field.name.lstrip("_")] for field in fields(kind)})
    model = kind(**parts["options"])._restore(**parts["state"])
    return model if parts["output"] is None else model.set_output(transform=parts["output"])
