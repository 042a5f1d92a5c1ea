"""What components and slopes mean, in plain sentences."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenpanel.errors import listing
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import PCR, regression_of
from eigenpanel.models.regression import Regression

_NAMED = 3
_MINOR = 0.3  # of the largest loading: a series below it is not named as a driver
_ALONE = 0.8  # of the squared loadings


def spoken(labels: pd.Index) -> str:
    """Labels as a sentence lists them.

    >>> spoken(pd.Index(["a", "b", "c"]))
    "'a', 'b' and 'c'"
    """
    return in_words([listing([name]) for name in labels])


def in_words(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def driver_sentence(loadings: pd.Series) -> str:
    """Which series make up one component.

    >>> driver_sentence(pd.Series({"2Y": -0.6, "5Y": 0.1, "10Y": 0.7}))
    "It sets '10Y' against '2Y'."
    """
    ranked = loadings.dropna().sort_values(key=abs, ascending=False, kind="stable")
    ranked = ranked * np.sign(ranked.iloc[0])
    if ranked.iloc[0] ** 2 >= _ALONE * (ranked**2).sum():
        return f"It is mostly {listing(ranked.index[:1])} alone."
    major = ranked[ranked.abs() >= _MINOR * ranked.iloc[0]]
    leaders, opposed = (spoken(major.index[side][:_NAMED]) for side in (major > 0, major < 0))
    if opposed:
        return f"It sets {leaders} against {opposed}."
    if (along := (ranked > 0).mean()) < 0.9:
        return f"It is driven by {leaders}."
    return f"It moves {'all' if along == 1 else 'nearly all'} the series one way, led by {leaders}."


def factor_sentences(loadings: pd.DataFrame, shares: pd.Series, whole: str) -> list[str]:
    """For the few factors with the largest `shares` of that `whole`, which series make them up."""
    return [
        f"{name} makes {share:.1%} of {whole}. {driver_sentence(loadings[name])}"
        for name, share in shares[shares > 0].nlargest(_NAMED).items()
    ]


def effects_of(result: PCR | Inference, target: int = 0) -> pd.DataFrame:
    """Each slope times its series' standard deviation, and the interval of that if one is known."""
    state = _state(result)
    columns, p = {"effect": state.slopes[target]}, state.fitted.n_columns
    if isinstance(result, Inference):
        ends = result.conf_int.reshape(len(state.slopes), -1, 2)[target, -p:]
        columns |= {"low": ends[:, 0], "high": ends[:, 1]}
    return pd.DataFrame(columns, state.fitted.column_labels).mul(state.deviations, axis=0)


def slope_sentences(result: PCR | Inference) -> list[str]:
    """The slopes that matter most to the first target."""
    effects = effects_of(result)["effect"]
    largest = effects[effects != 0].sort_values(key=abs, ascending=False, kind="stable")[:_NAMED]
    parts = in_words([f"{listing([name])} ({effect:+.3g})" for name, effect in largest.items()])
    target = listing(_state(result).target_labels[:1])
    return [f"Per standard deviation, the largest slopes of {target} are on {parts}."] * bool(parts)


def _state(result: PCR | Inference) -> Regression:
    return result.model if isinstance(result, Inference) else regression_of(result)
