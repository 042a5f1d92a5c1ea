"""A result with its data: what a page and an export are both made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd
from sklearn.base import BaseEstimator

from eigenpanel.data.notes import notes_of
from eigenpanel.errors import InputError
from eigenpanel.models.count import Count
from eigenpanel.models.curve import Curve
from eigenpanel.models.diagnosis import Diagnosis
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.forecast import Forecasts
from eigenpanel.models.inference import Inference
from eigenpanel.models.inspection import Inspection
from eigenpanel.models.meaning import factor_sentences, slope_sentences
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.models.returns import units_sentence
from eigenpanel.models.reviews import CurveReview, RiskReview
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.rolling import RollingPCA
from eigenpanel.models.sentences import caveats

T = TypeVar("T")

_STREAMED = (
    "The rows were not held, so what needs them is left out. --scores writes them in another pass."
)


@dataclass(frozen=True, eq=False)
class Subject:
    result: Any
    data: object = None
    target: object = None
    command: str | None = None

    def made_by(self, makers: Mapping[type, Callable[[Any, Any, Any], T]]) -> T:
        """Each maker takes its kind of result, the rows and the target, which may be None."""
        for kind, make in makers.items():
            if isinstance(self.result, kind):
                return make(self._diagnosis or self.result, self.rows, self.target)
        raise InputError(
            f"Expected a fitted model or another result of eigenpanel, such as a PCA, not "
            f"{type(self.result).__name__}."
        )

    @property
    def rows(self) -> object:
        """A streamed file leaves only its notes."""
        return None if getattr(self.data, "empty", False) else self.data

    @cached_property
    def _diagnosis(self) -> Diagnosis | None:
        return Diagnosis(self.result, self.rows) if isinstance(self.result, PCA) else None

    @property
    def findings(self) -> list[str]:
        """What was found. The first sentence says what was fitted."""
        steps = self.steps
        found = [sentence for sentence in self.result.findings() if sentence not in steps]
        if self._diagnosis is not None:
            return self._diagnosis.with_findings(found)
        # What the factors mean follows the main findings, and comes before those on the method.
        main, meanings = _meanings(self.result)
        position = 1 + max((i for i, sentence in enumerate(found) if sentence in main), default=0)
        return found[:position] + meanings + found[position:]

    @property
    def steps(self) -> list[str]:
        """What was read, dropped, filled and transformed."""
        lacks_rows = self.rows is not self.data and isinstance(self.result, PCA | PCR | Inference)
        steps = [*notes_of(self.data), *_steps(self.result), *[_STREAMED] * lacks_rows]
        return list(dict.fromkeys(steps))

    @property
    def invocation(self) -> str | None:
        """The command that made the result, or else the estimator with its options."""
        if self.command is None and isinstance(self.result, BaseEstimator):
            return f"ep.{self.result!r}.fit(...)"
        return self.command


def _meanings(result: object) -> tuple[list[str], list[str]]:
    """The main findings, and sentences on the series behind them."""
    match result:
        case PCR():
            return result.findings(), slope_sentences(result)
        case Inference():
            return result.model.findings(), slope_sentences(result)
        case FactorRiskModel():
            shares, whole = result.factor_table()["share"], "the average asset's variance"
            return [], factor_sentences(result.exposures(), shares, whole)
        case RiskReview(portfolio=portfolio):
            shares, whole = portfolio.by_factor()["share"].iloc[:-1], "the portfolio's variance"
            return portfolio.findings(), factor_sentences(result._model.exposures(), shares, whole)
        case RollingPCA():
            shares, whole = (
                pd.Series(result.explained_variance_ratio[-1], result.component_labels),
                "the last window's variance",
            )
            return result.findings(), factor_sentences(result.loadings(), shares, whole)
    return [], []


def _steps(result: object) -> Sequence[str]:
    match result:
        case PCA() | PCR() | Count():
            return caveats(fitted_state(result))
        case Inference():
            return caveats(result.model.fitted)
        case Inspection():
            return result.notes
        case FactorRiskModel():
            return [result._frequency, units_sentence(result.units_), *result._state.notes]
        case RiskReview():
            return _steps(result._model)
        case CurveReview():
            return _steps(result._curve)
        case Curve():
            return [*result._notes, *_steps(result.pca)]
        case Forecasts():
            return _steps(result.forecasts[0])
    return getattr(result, "_notes", ())
