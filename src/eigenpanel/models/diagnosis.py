"""A PCA beside some rows: everything that a report adds to the fit, within a bounded effort."""

import warnings
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from eigenpanel.errors import DataWarning, InputError, counted, label
from eigenpanel.models.bootstrap import Bootstrap
from eigenpanel.models.count import Count, select_components
from eigenpanel.models.effort import affordable_draws, can_afford_every_rule
from eigenpanel.models.fitted import Fitted, fitted_state
from eigenpanel.models.meaning import driver_sentence, in_words, spoken
from eigenpanel.models.outliers import Outliers
from eigenpanel.models.pca import PCA, pca_of

LEADING = 4  # the components that get a sentence, a figure and intervals
_LOPSIDED = 3  # the largest standard deviation over the median one


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """`data` may be None, or rows other than those of the fit. What they cannot give is None."""

    pca: PCA
    data: object

    @property
    def _fitted(self) -> Fitted:
        return fitted_state(self.pca)

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        return None if self.data is None else self.pca.scores(self.data)

    @cached_property
    def outliers(self) -> Outliers | None:
        return None if self.data is None else self.pca.outliers(self.data)

    @property
    def plane(self) -> tuple[PCA, pd.DataFrame | None] | None:
        """A fit with at least two components, if need be one past those kept, and its scores."""
        if self.pca.n_components_ > 1:
            return self.pca, self.scores
        if (longer := self.pca.extended()).n_components_ < 2:
            return None
        return longer, None if self.data is None else longer.scores(self.data)

    @property
    def intervals(self) -> Bootstrap | None:
        return self._bootstrap if isinstance(self._bootstrap, Bootstrap) else None

    @property
    def interval_sentence(self) -> str:
        """Where the intervals come from, or why there are none."""
        if isinstance(found := self._bootstrap, Bootstrap):
            known = " They take the filled cells as known, so are too narrow for series with many."
            return f"The lines are {found.findings()[0]}{known * self._keeps_fill}"
        return f"Intervals are left out{found}"

    @property
    def _keeps_fill(self) -> bool:
        """Filling the gaps of every draw again can be what makes a bootstrap slow."""
        return self._fitted.fill_rank is not None and not affordable_draws(self._fitted)

    @cached_property
    def _bootstrap(self) -> Bootstrap | str:
        pca, fitted, data = self.pca, self._fitted, self.data
        if data is None or not pca.n_components_:
            return ", because no data were given."
        if self._keeps_fill:
            unscreened = replace(fitted.settings, screen=None)
            fitted = replace(fitted, filled=None, limits=None, settings=unscreened)
        if not (draws := affordable_draws(fitted)) or (pca.rotation and pca.n_components_ > 12):
            return ", because a bootstrap of these data is slow. PCA.bootstrap gives them."
        if not pca.rotation and pca.n_components_ > LEADING:
            fitted = replace(fitted, spectrum=fitted.spectrum.leading(LEADING), choice=None)
        refit = pca_of(fitted).set_params(half_life=pca.half_life, rotation=pca.rotation)
        try:
            return refit.bootstrap(pca.impute(data) if self._keeps_fill else data, draws=draws)
        except InputError as error:
            return f": {error}"

    @cached_property
    def count(self) -> Count | None:
        """Every rule's count, if these are the rows and weights of the fit."""
        ours = self._fitted
        if self.data is None or not can_afford_every_rule(ours):
            return None
        if ours.matched(self.data, "PCA").shape[0] > 2 * ours.n_rows:
            return None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # the fit gave them
            try:
                options = asdict(ours.settings)
                count = select_components(self.data, half_life=self.pca.half_life, **options)
            except InputError:
                return None
        shares = ours.with_extension.spectrum.squares[:1] / ours.spectrum.total
        tolerance = 1e-4 if ours.filled is None else 0.05  # a fill depends on its rank
        same = np.allclose(count.explained_variance_ratio[: len(shares)], shares, tolerance, 0)
        return (
            count if same and np.isclose(count._fitted.weights.total, ours.weights.total) else None
        )

    def with_findings(self, own: list[str]) -> list[str]:
        """The fit's `own` findings, then how sure they are and what the components mean."""
        count, meanings = self._count_sentences(), self._component_sentences()
        series = self._series_sentences() + self._scale_sentences()
        return [*own, *count, *meanings, *series, *self._outlier_sentences()]

    def _count_sentences(self) -> list[str]:
        """How sure the number of components is."""
        k, spectrum, found = self.pca.n_components_, self._fitted.with_extension.spectrum, []
        shares = spectrum.squares / spectrum.total
        if 0 < k < len(shares) and shares[k] > 0:
            # North, Bell, Cahalan and Moeng (1982): an eigenvalue's relative error is sqrt(2 / n).
            error = (2 / self._fitted.weights.degrees(self._fitted.settings.center)) ** 0.5
            clear = shares[k - 1] - shares[k] > 2 * error * shares[k - 1]
            found.append(
                f"The last one kept has {shares[k - 1] / shares[k]:,.3g} times the variance of the "
                f"next, {'a gap beyond' if clear else 'which is within'} the sampling error of "
                "independent rows."
            )
        if (count := self.count) is not None:
            counts = [n for rule, n in count.by_rule.items() if rule != "auto"]
            if self._fitted.choice is None and count.n_components != k:
                found.append(f"The automatic rule would keep {count.n_components:,}.")
            low, high, agreeing = min(counts), max(counts), counts.count(k)
            middle = f", with a median of {np.median(counts):,g}"
            spread = f"all give {low:,}" if low == high else f"give {low:,} to {high:,}{middle}"
            agreement = (
                f"; {agreeing or 'none'} of them {'gives' if agreeing < 2 else 'give'} {k:,}"
            )
            rules = counted(len(counts), "standard counting rule")
            found.append(f"The {rules} {spread}{agreement * (low < high)}.")
        return [" ".join(found)] * bool(found)

    def _component_sentences(self) -> list[str]:
        """What each of the first components explains, and which series drive it."""
        found, loadings, intervals = [], self.pca.loadings(), self.intervals
        for i, share in enumerate(self.pca.explained_variance_ratio_[:LEADING]):
            if not share > 0:
                break
            reach = tie = ""
            if intervals is not None:
                low, high = intervals.explained_variance_ratio_interval[i]
                reach = f" ({intervals.level:.0%} interval {low:.1%} to {high:.1%})"
                tie = " It is nearly tied with a neighbour, so read the two together."
                tie *= bool(intervals.near_tie[i])
            drivers = driver_sentence(loadings.iloc[:, i])
            found.append(f"{loadings.columns[i]} explains {share:.1%}{reach}. {drivers}{tie}")
        return found

    def _series_sentences(self) -> list[str]:
        shares = self.pca.series_shares().dropna().sort_values(kind="stable")
        if len(shares) < 3 or not (self.pca.n_components_ and self._fitted.spectrum.remainder):
            return []
        return [
            f"The components explain {shares.median():.0%} of the median series, from "
            f"{max(shares.iloc[0], 0):.0%} of {spoken(shares.index[:1])} to "
            f"{shares.iloc[-1]:.0%} of {spoken(shares.index[-1:])}."
        ]

    def _scale_sentences(self) -> list[str]:
        deviations = pd.Series(self._fitted.scaling.sum_squares**0.5, self._fitted.column_labels)
        if not 0 < _LOPSIDED * deviations.median() < deviations.max():
            return []
        return [
            f"The series are not scaled, so the most variable weigh most: "
            f"{spoken(deviations.index[[deviations.argmax()]])} varies "
            f"{deviations.max() / deviations.median():,.1f} times as much as the median one."
        ]

    def _outlier_sentences(self) -> list[str]:
        if self.outliers is None or (worst := self.outliers.worst(3)).empty:
            return []
        dated = isinstance(worst.index, pd.DatetimeIndex | pd.PeriodIndex)
        names = in_words(list(map(label, worst.index)))
        verb = "s are" if len(worst) > 1 else " is"
        return [f"The most unusual {'date' if dated else 'row'}{verb} {names}."]
