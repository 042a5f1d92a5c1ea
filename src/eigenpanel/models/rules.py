"""Each counting rule by name, applied to one decomposition of a sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenpanel.core import counting
from eigenpanel.core.arrays import Array
from eigenpanel.core.counting import Eigenvalues
from eigenpanel.core.decompose import Decomposition, decompose
from eigenpanel.core.eigenvalues import as_eigenvalues
from eigenpanel.core.gaps import Observed
from eigenpanel.core.holdout import holdout_errors
from eigenpanel.core.noise import GapPattern, Noise, count_above_band, noise_band, typical_rows
from eigenpanel.core.rank_search import rank_by, sure_rows
from eigenpanel.models.sample import Sample

_CAP = 20
_CAPPED = ("icp1", "icp2", "icp3", "er", "gr", "ed", "cv")
_UNCAPPED: dict[str, Callable[[Eigenvalues], int]] = {
    "kaiser": counting.count_by_kaiser,
    "mp": counting.count_by_edge,
    "gd": counting.count_by_gavish_donoho,
    "mle": lambda e: counting.count_by_minka(e.values, e.n),
}


@dataclass(eq=False)
class Rules:
    sample: Sample
    max_components: int | None = None
    share: float = 0.9
    permute: bool = False
    draws: int | None = None
    seed: int = 0

    @cached_property
    def decomposition(self) -> Decomposition:
        return self.sample.decompose(min(self.sample.panel.shape))

    @cached_property
    def eigenvalues(self) -> Eigenvalues:
        return self._eigenvalues_of(self.decomposition)

    def _eigenvalues_of(self, found: Decomposition) -> Eigenvalues:
        sample = self.sample
        p = int(found.scaling.varies[: sample.panel.shape[1]].sum())
        squares = found.spectrum.squares
        e = as_eigenvalues(squares, sample.weights, p, center=sample.settings.center)
        if sample.fill_method == "gaussian" and sample.observed is not None and e.degrees > p:
            return replace(e, degrees=max(sure_rows(sample.observed), p))
        return e

    @cached_property
    def noise(self) -> Noise:
        sample, settings = self.sample, self.sample.settings
        variances = self.decomposition.scaling.sum_squares[: sample.panel.shape[1]]
        degrees = round(sample.weights.degrees(settings.center, self.eigenvalues.p))
        return Noise(variances, degrees, settings.scale, gap_pattern(sample))

    @cached_property
    def noise_shares(self) -> Array:
        cells = None
        if self.permute:
            Z, gaps = self._observed.cells
            weights = self.sample.weights
            rows = slice(None) if weights.values is None else typical_rows(weights, *Z.shape)
            cells = np.where(gaps, np.nan, Z)[rows]
        return self.noise.shares(self.draws, self.seed, cells)

    @cached_property
    def holdout_errors(self) -> Array:
        cap, scale = self.cap("cv", self.eigenvalues), self.sample.settings.scale
        return holdout_errors(self._observed, cap, scale=scale, seed=self.seed)

    @cached_property
    def _observed(self) -> Observed:
        sample = self.sample
        return sample.observed or Observed(sample.values, sample.weights, sample.settings.center)

    def obstacle(self, rule: str) -> str | None:
        """What the rule needs and this sample lacks."""
        e = self.eigenvalues
        if rule == "mle" and self.sample.weights.rows < self.sample.panel.shape[1]:
            return "at least as many rows as columns"
        if rule in _CAPPED and self.cap(rule, e) < 1:
            return f"more rows or columns: there are only {len(e.values)} eigenvalues"
        return None

    def cap(self, rule: str, e: Eigenvalues) -> int:
        """The largest count that a rule with a search tries. Each needs some eigenvalues after."""
        m = len(e.values)
        cap = min(_CAP, max(2, m // 2)) if self.max_components is None else self.max_components
        return min(cap, m - {"ed": 5, "gr": 2}.get(rule, 1))

    def is_at_cap(self, rule: str, count: int) -> bool:
        e = self.eigenvalues
        if rule == "mle":
            return 1 < count == len(e.values) - 1 < e.rank
        return rule in _CAPPED and count == self.cap(rule, e) != e.rank

    def count(self, rule: str) -> int:
        if rule == "auto":
            return self.sample.automatic.count
        e = self.eigenvalues
        if rule == "share":
            return counting.count_for_share(self.decomposition.spectrum.squares, self.share)
        if rule == "parallel":
            shares = e.values / self.decomposition.spectrum.total
            return count_above_band(shares, noise_band(self.noise_shares))
        if rule == "cv":  # the fewest that do as well as the best, up to the fills' tolerance
            errors = self.holdout_errors
            return int(np.argmax(errors <= errors.min() + 1e-5))
        return self._count_on(rule, e)

    def _count_on(self, rule: str, e: Eigenvalues) -> int:
        if rule in _UNCAPPED:
            return _UNCAPPED[rule](e)
        if (cap := self.cap(rule, e)) < 1:
            return 0
        if e.rank <= cap + (rule == "gr"):  # nothing is left after them, so every criterion agrees
            return min(e.rank, cap)
        if rule == "ed":
            return counting.count_by_onatski(e, cap)
        if rule in ("er", "gr"):
            return counting.count_by_ratio(e, cap, growth=rule == "gr")
        return counting.count_by_bai_ng(e, cap, int(rule[-1]))

    def fill_rank(self, rule: str) -> int | None:
        """Bai and Ng's criteria choose their own fill's rank, as in McCracken and Ng (2016)."""
        sample, settings = self.sample, self.sample.settings
        if sample.fill_method != "lowrank" or not rule.startswith("icp"):
            return None

        def count(X: Array) -> int:
            center, scale = settings.center, settings.scale
            found = decompose(X, sample.weights, min(X.shape), center=center, scale=scale)
            return self._count_on(rule, self._eigenvalues_of(found))

        return rank_by(count, self._observed, scale=settings.scale)[0]


def gap_pattern(sample: Sample) -> GapPattern | None:
    if sample.observed is None:
        return None
    pairwise = sample.fill_method == "gaussian" and sample.targets is None
    return GapPattern.of(np.isnan(sample.observed.X), sample.weights, pairwise=pairwise)
