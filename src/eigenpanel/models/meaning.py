"""What components and slopes mean, in plain sentences."""

import numpy as np
import pandas as pd

from eigenpanel.errors import listing
from eigenpanel.models.pcr import PCR, regression_of

_NAMED = 3
_MINOR = 0.3  # of the largest loading: a series below it is not named as a driver
_ALONE = 0.8  # of the squared loadings


def spoken(labels: pd.Index) -> str:
    """Labels as a sentence lists them.

    >>> spoken(pd.Index(["a", "b", "c"]))
    "'a', 'b' and 'c'"
    """
    return " and ".join(filter(None, [listing(labels[:-1], len(labels)), listing(labels[-1:])]))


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


def slope_sentences(pcr: PCR) -> list[str]:
    """The slopes that matter most to the first target."""
    state = regression_of(pcr)
    effects = pd.Series(state.slopes[0] * state.deviations, state.fitted.column_labels)
    largest = effects[effects != 0].sort_values(key=abs, ascending=False, kind="stable")[:_NAMED]
    parts = ", ".join(f"{listing([name])} ({effect:+.3g})" for name, effect in largest.items())
    target = listing(state.target_labels[:1])
    return [f"Per standard deviation, the series that move {target} most are {parts}."] * bool(
        parts
    )
