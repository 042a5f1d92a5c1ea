"""Tell prices, yields and changes apart, by their values and names."""

import re
from collections import Counter
from collections.abc import Hashable

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.core.trends import FEWEST_VALUES, are_levels
from eigenpanel.data.order import is_dated
from eigenpanel.errors import InputError, listing

_MAJORITY = 2 / 3
JUDGED_ROWS = 20_000
_HIGHEST_YIELD = 30  # percent
_RATE_NAME = re.compile(
    r"""(?ix) (?<![a-z\d.]) \d+(\.\d+)? [\s_-]* (w|wk|m|mo|mth|y|yr|week|month|year)s? (?![a-z\d])
            | ^\d\d?(\.\d+)?$ | ^(d?gs|dtb|sveny|gt|usgg|cmt|y)[\s_]?\d | ^riflg
            | yield | spread | (?<![a-z])(swap|libor|euribor|sofr|t-?bill|fed ?funds)(?![a-z])"""
)
_MONTHS = re.compile(r"(?i).*\d[\s_-]*(m|mo|mth|month)s?")
_CURRENCY = re.compile(r"(?i)^(usd|eur|gbp|jpy|chf|cad|aud)[\W_]?([a-z]{3})?(=x)?$|(usd|eur)$|^dex")
_LOOKS = {"returns": "prices", "diff": "yields or rates", "none": "changes or other steady data"}


def trending_columns(frame: pd.DataFrame) -> pd.Index:
    """Columns of a dated frame that look like levels: each row is close to the one before."""
    return frame.columns[are_levels(_recent(frame))] if is_dated(frame.index) else frame.columns[:0]


def suggested_transforms(frame: pd.DataFrame) -> tuple[dict[Hashable, str], str]:
    """The transform that suits a clear majority of the columns, and a sentence that says why."""
    if not is_dated(frame.index):
        return dict.fromkeys(frame.columns, "none"), "The rows have no dates, so stay as read."
    own = _own_kinds(frame)
    if not (votes := Counter(own.values())):
        return dict.fromkeys(
            frame.columns, "none"
        ), "The series are too short to judge, so stay as read."
    kind, count = votes.most_common(1)[0]
    if count < _MAJORITY * len(own):
        groups = (f"{_LOOKS[k]} ({listing((c for c in own if own[c] == k), 4)})" for k in votes)
        raise InputError(
            f"The series are of several kinds: {'; '.join(groups)}. Choose with --transform: "
            "returns, diff or none for all of them, or COL=kind for each."
        )
    kinds = dict.fromkeys(frame.columns, kind)
    reason = f"The series look like {_LOOKS[kind]}{', so stay as read' * (kind == 'none')}."
    if odd := [label for label in own if own[label] != kind]:
        # A rate has no return, nor has a series that crosses zero.
        apart = [c for c in odd if kind == "returns" and (own[c] == "diff" or frame[c].min() <= 0)]
        kinds |= {label: own[label] for label in apart}
        for labels, fate in (
            (apart, "get no returns"),
            ([c for c in odd if c not in apart], "are treated alike"),
        ):
            reason += f" Exceptions that {fate}: {listing(labels)}." if labels else ""
        reason += " --transform COL=kind changes that."
    return kinds, reason


def _own_kinds(frame: pd.DataFrame) -> dict[Hashable, str]:
    """Of each column that is long enough to judge and not constant."""
    X = _recent(frame)
    seen = np.isfinite(X)
    high, low = np.max(X, 0, where=seen, initial=-np.inf), np.min(X, 0, where=seen, initial=np.inf)
    judged = (seen.sum(axis=0) >= FEWEST_VALUES) & (high > low)
    levels = are_levels(X) & judged
    small, named = high < _HIGHEST_YIELD, np.array([bool(_RATE_NAME.search(str(c))) for c in frame])
    # One zero among large prices is a bad cell, which taking returns will name.
    signed = (X <= 0).sum(axis=0) > np.where(small, 0, 0.02 * seen.sum(axis=0))
    # Large values are basis points if they run to years. Futures run to months, and 3M is a firm.
    names = [str(label) for label in frame.columns[levels]]
    in_years = named[levels].sum() > 1 and not all(
        map(_MONTHS.fullmatch, frame.columns[named].astype(str))
    )
    rates = signed | (named & (small | in_years))
    if (
        small[levels].all()
        and not any(map(_CURRENCY.search, names))
        and _move_together(X[:, levels])
    ):
        rates[:] = True
    kinds = np.where(levels, np.where(rates, "diff", "returns"), "none")
    return dict(zip(frame.columns[judged], kinds[judged].tolist(), strict=True))


def _move_together(X: Array) -> bool:
    """Whether the changes of neighbouring columns are as alike as those along a yield curve."""
    changes = np.nan_to_num(np.diff(X, axis=0), posinf=0, neginf=0)
    a, b = changes[:, 1:], changes[:, :-1]
    with np.errstate(all="ignore"):
        # This is their correlation if they are of one size, and less otherwise.
        likeness = 2 * (a * b).sum(axis=0) / (a * a + b * b).sum(axis=0)
    return bool(2 * np.count_nonzero(likeness > 0.7) > len(likeness))


def _recent(frame: pd.DataFrame) -> Array:
    return frame.iloc[-JUDGED_ROWS:].to_numpy(np.float64)
