"""How many factors are real: every rule's answer, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.core.noise import noise_band
from eigenpanel.data.convert import as_panel, is_dask
from eigenpanel.errors import InputError, counted
from eigenpanel.models.chunks import Rule
from eigenpanel.models.distributed import Blocks
from eigenpanel.models.fitted import Fitted, component_labels
from eigenpanel.models.fitting import fit_by_rule, warn_about
from eigenpanel.models.options import (
    Settings,
    choice,
    fraction,
    require_flags,
    weights_for,
    whole_number,
)
from eigenpanel.models.result import Result
from eigenpanel.models.rules import Rules
from eigenpanel.models.sample import Sample, on_sample
from eigenpanel.models.sentences import caveats, choice_sentences, sample_sentence
from eigenpanel.models.stream import Stream
from eigenpanel.models.streaming import Summarised, feed, ready_sample, rule_for
from eigenpanel.names import RULES


@dataclass(frozen=True, eq=False, repr=False)
class Count(Result):
    """What `select_components` found. Arrays have one entry for each possible component."""

    n_components: int  # the automatic count
    by_rule: dict[str, int]  # without the rules that the shape does not allow
    at_cap: tuple[str, ...]  # the rules that stopped at the largest count they try
    explained_variance: Array
    explained_variance_ratio: Array
    noise_band: Array  # (m, 2): the 5th and 95th percentiles of random data's shares
    cv_errors: Array | None  # with 0, 1, ... factors, relative to 0
    _fitted: Fitted
    _share: float

    def rule_table(self) -> pd.DataFrame:
        """Each rule's name, its count, and whether that is its cap."""
        names = RULES | {"share": f"{100 * self._share:g}% of the variance"}
        rows = [(names[rule], count, rule in self.at_cap) for rule, count in self.by_rule.items()]
        index = pd.Index(list(self.by_rule), name="rule")
        return pd.DataFrame(rows, index, ["name", "count", "at_cap"])

    def variance_table(self) -> pd.DataFrame:
        """Each component's variance and share, the band of random data, and whether it is real."""
        size = len(self.noise_band)
        columns = {
            "variance": self.explained_variance,
            "share": self.explained_variance_ratio,
            "noise_low": self.noise_band[:, 0],
            "noise_high": self.noise_band[:, 1],
            "real": np.arange(size) < self.n_components,
        }
        return pd.DataFrame(columns, component_labels(size))

    def findings(self) -> list[str]:
        others = {rule: count for rule, count in self.by_rule.items() if rule != "auto"}
        low, high = min(others.values()), max(others.values())
        agreeing = list(others.values()).count(self.n_components)
        spread = f"All {len(others)} other rules give {low}."
        if low < high:
            spread = f"The other rules give {low} to {high}; {agreeing or 'none'} of them agree."
        share = self.explained_variance_ratio[: self.n_components].sum()
        kept = f"Keeping {counted(self.n_components, 'component')} explains {share:.1%}."
        correlated = (
            "More components beat random data, but they fade into the rest with no gap: they may "
            "be weak factors, or noise that is correlated."
        )
        return [
            f"Count for {sample_sentence(self._fitted)}.",
            *choice_sentences(self._fitted),
            *[kept] * (self.n_components > 0),
            spread,
            *[correlated] * (self.by_rule["parallel"] > self.n_components + 1),
            *caveats(self._fitted),
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.rule_table(), self.variance_table()[: max(8, self.n_components + 3)]]


def select_components(
    X: object,
    *,
    scale: bool = False,
    center: bool = True,
    missing: str = "auto",
    screen: float | None = None,
    sample_weight: object = None,
    half_life: float | None = None,
    max_components: int | None = None,
    share: float = 0.9,
    cv: bool = False,
    parallel: str = "gaussian",
    draws: int | None = None,
    seed: int = 0,
) -> Count:
    """Count the factors of X by every rule. Each key of `by_rule` is a valid `n_components`.

    The first options are those of `PCA`. "auto" always counts on correlations; the other rules
    follow `scale`. `max_components` caps the rules that search: by default at 20, or half the
    possible components if that is fewer. `cv` adds the slower cross-validation on held-out cells.
    `parallel` makes the `draws` of random data "gaussian", or a "permutation" of each column.
    X may also be a Dask collection, or a list or iterator of chunks as for `PCA.fit_chunks`.

    >>> normal = np.random.default_rng(0).standard_normal
    >>> count = select_components(normal((200, 3)) @ normal((3, 40)) + normal((200, 40)))
    >>> count.n_components, count.by_rule["icp2"], count.by_rule["share"]
    (3, 3, 18)
    """
    settings = Settings.checked(center, scale, missing, screen)
    require_flags(cv=cv)
    options = (
        None if max_components is None else whole_number("max_components", max_components, 1),
        fraction("share", share),
        choice("parallel", parallel, ("gaussian", "permutation")) == "permutation",
        None if draws is None else whole_number("draws", draws, 2),
        whole_number("seed", seed, 0),
    )

    def work(sample: Sample) -> Count:
        rules = Rules(sample, *options)
        fitted, _ = fit_by_rule(rules, "auto", whole=True)
        usable = [rule for rule in RULES if (cv or rule != "cv") and not rules.obstacle(rule)]
        by_rule = {rule: rules.count(rule) for rule in usable}
        band, spectrum = noise_band(rules.noise_shares), rules.decomposition.spectrum
        squares = spectrum.squares[: len(band)]
        return Count(
            n_components=by_rule["auto"],
            by_rule=by_rule,
            at_cap=tuple(rule for rule, count in by_rule.items() if rules.is_at_cap(rule, count)),
            explained_variance=squares / fitted.weights.divisor,
            explained_variance_ratio=squares / spectrum.total,
            noise_band=band[: len(squares)],
            cv_errors=rules.holdout_errors if "cv" in by_rule else None,
            _fitted=fitted,
            _share=rules.share,
        )

    if is_dask(X) or _is_chunks(X):
        if cv or options[2]:
            raise InputError(
                "Holding out or shuffling cells (--cv, --permute) needs all the rows at once."
            )
        rule = rule_for("PCA", "auto", settings, half_life)
        count = work(ready_sample(_stream_of(X, sample_weight, rule), settings))
    else:
        panel = as_panel(X)
        count = on_sample(work, panel, weights_for(panel, sample_weight, half_life), settings)
    warn_about(count._fitted)
    return count


def _is_chunks(X: Any) -> bool:
    """A list of rows is one table. A list of tables, or of tuples that start with one, is not."""
    if isinstance(X, list) and X:
        first = X[0][0] if isinstance(X[0], tuple) and X[0] else X[0]
        return len(getattr(first, "shape", ())) == 2
    return isinstance(X, Iterator | Summarised)


def _stream_of(X: Any, sample_weight: object, rule: Rule) -> Stream | None:
    if is_dask(X):
        return Blocks.of(X, None, sample_weight).segments(rule)[0]
    if sample_weight is not None:
        raise InputError("Give each chunk its own weights, as (X, None, sample_weight).")
    return feed(X, rule)[0]
