"""A result's sentences, parted into what was found and what was done to the data."""

from collections.abc import Sequence
from typing import Any

from eigenpanel.data.notes import notes_of
from eigenpanel.models.count import Count
from eigenpanel.models.curve import Curve
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.sentences import caveats


def findings_and_steps(result: Any, data: object) -> tuple[list[str], list[str]]:
    steps = dict.fromkeys([*notes_of(data), *_steps(result)])
    return [sentence for sentence in result.findings() if sentence not in steps], list(steps)


def _steps(result: object) -> Sequence[str]:
    match result:
        case PCA() | PCR() | Count():
            return caveats(fitted_state(result))
        case Inference():
            return caveats(result.model.fitted)
        case Inspection():
            return result.notes
        case FactorRiskModel():
            return result._state.notes
        case RiskReview():
            return _steps(result._model)
        case CurveReview():
            return _steps(result._curve)
        case Curve():
            return [*result._notes, *_steps(result.pca)]
    return getattr(result, "_notes", ())
