"""What each kind of saved model needs from new rows, and makes of them."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.models.curve import Curve
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR, regression_of
from eigenpanel.models.risk import FactorRiskModel
from eigenpanel.models.yields import BASIS_POINTS


@dataclass(frozen=True, eq=False)
class Scoring:
    name: str  # of what comes out
    series: pd.Index | None  # that go in, if the model knows their labels
    table: Callable[[pd.DataFrame], pd.DataFrame]
    transform: str = "none"  # that the model itself applied to its input
    limits: Array | None = None  # of its screen


def scoring_of(model: PCA | PCR | FactorRiskModel | Curve, lag: int = 0) -> Scoring:
    """A regression that was fitted with a `lag` predicts that many rows ahead."""
    if isinstance(model, PCA):
        fitted = fitted_state(model)
        return Scoring("scores", fitted.columns, model.scores, limits=fitted.limits)
    if isinstance(model, FactorRiskModel):
        labelled = not isinstance(assets := model.exposures().index, pd.RangeIndex)
        return Scoring("factor returns", assets if labelled else None, model.factor_returns)
    if isinstance(model, Curve):
        gain, names = BASIS_POINTS[model.units], list(model.names)
        return Scoring(
            "scores",
            model.labels,
            lambda changes: model.pca.scores(gain * changes).set_axis(names, axis=1),
            "diff",
        )
    state = regression_of(model)
    names = [f"{name}[t+{lag}]" if lag else name for name in state.target_labels]
    return Scoring(
        "predictions",
        state.fitted.columns,
        lambda X: pd.DataFrame(model.predict(X), X.index, names),
        limits=state.fitted.limits,
    )
