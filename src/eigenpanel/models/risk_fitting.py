"""From returns and the user's options to what a `FactorRiskModel` holds."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array, Flags, Floats
from eigenpanel.core.gaps import Observed, Units
from eigenpanel.core.lowrank import LowRank
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.risk_fit import RiskEstimate, estimate_risk
from eigenpanel.core.risk_history import MONTH, STALE_RUN, History, stale_cells
from eigenpanel.core.risk_matrix import with_eigenportfolios
from eigenpanel.data.panel import Panel
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.fitted import component_labels
from eigenpanel.models.fitting import fit_by_rule
from eigenpanel.models.options import Settings, wanted_components, weights_for
from eigenpanel.models.rules import Rules
from eigenpanel.models.sample import Sample, on_sample

_SETTINGS = Settings(center=True, scale=True, missing="lowrank", screen=None)
_ROUGH = 1e-3  # the fill only steadies the factors: loadings and risks come from observed cells


@dataclass(frozen=True, eq=False)
class RiskFit:
    estimate: RiskEstimate
    portfolios: Array  # (p, k), each with a loading of one on its own unit-variance factor
    mean: Array
    n_observed: Array
    trading: Flags  # the assets with a return in the last few rows
    n_rows: int
    columns: pd.Index | None
    notes: tuple[str, ...]

    @property
    def assets(self) -> pd.Index:
        return pd.RangeIndex(len(self.mean)) if self.columns is None else self.columns

    @property
    def factors(self) -> pd.Index:
        return component_labels(self.portfolios.shape[1])

    @property
    def factor_volatility(self) -> Array:
        """Of factors scaled so that their portfolios have a gross weight of one."""
        return 1 / np.abs(self.portfolios).sum(axis=0)

    def completed(self, X: Floats) -> Array:
        """X with each gap at its expected value, given the factors that its row shows."""
        C, rows = self.estimate.matrix, np.asarray(X, np.float64)
        if not (np.isnan(rows).any() and C.n_factors):
            return rows
        # In units of its specific volatility, every asset has noise of variance one.
        units, ones = Units(self.mean, np.sqrt(C.specific)), np.ones(len(self.mean))
        filler = LowRank(units, 0 * ones, C.loadings / units.deviation[:, None], ones, 1.0, True)
        return np.where(np.isnan(rows).all(axis=1, keepdims=True), np.nan, filler.filled(rows))


def fit_risk(
    panel: Panel, n_components: object, half_life: object, shrinkage: object
) -> tuple[RiskFit, list[str]]:
    """The fit, and those of its notes that deserve a warning."""
    intensity, stale = _checked_shrinkage(shrinkage), stale_cells(X := panel.values[:])
    notes = []
    if stale.any():
        notes.append(
            f"Took {counted(stale.sum(), 'zero return')} in runs of {STALE_RUN} or more as stale "
            f"prices, and so as missing: {listing(panel.column_labels[stale.any(axis=0)])}."
        )
        panel = replace(panel, values=np.where(stale, np.nan, X))

    def work(sample: Sample) -> tuple[RiskFit, list[str]]:
        data = sample.observed or Observed(sample.values, sample.weights, center=True)
        if sample.observed is None and np.isnan(data.X).any():
            raise NotFiniteError
        if not (varies := data.units.varies).any():
            raise InputError("Every column of X is constant, so there is no risk to model.")
        k = _count(sample, n_components)
        sample.fill_gaps(k, _ROUGH)
        seen = ~np.isnan(data.X)
        history = History(seen & varies, data.w / data.weights.total)
        trading, recency = np.asarray(seen[-STALE_RUN:].any(axis=0)), half_life is None
        estimate = estimate_risk(sample.values, history, trading, k, intensity, recency=recency)
        matrix, portfolios = with_eigenportfolios(estimate.matrix)
        remarks, notices = _history_notes(panel.column_labels, seen, varies, trading)
        estimate, mean = replace(estimate, matrix=matrix), data.units.mean
        said = *notes, *sample.notes, *remarks, *notices
        counts = seen.sum(axis=0)
        fit = RiskFit(estimate, portfolios, mean, counts, trading, len(seen), panel.columns, said)
        return fit, notices

    return on_sample(work, panel, weights_for(panel, None, half_life), _SETTINGS)


def _checked_shrinkage(shrinkage: object) -> float | None:
    if isinstance(shrinkage, str) and shrinkage == "auto":
        return None
    if not (isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1):
        raise InputError(f"shrinkage must be 'auto' or a number from 0 to 1, not {shrinkage!r}.")
    return float(shrinkage)


def _count(sample: Sample, n_components: object) -> int:
    wanted = wanted_components(n_components, sample.panel, sample.weights)
    if wanted == "auto":
        return sample.automatic.count
    if isinstance(wanted, str):
        return len(fit_by_rule(Rules(sample), wanted)[0].spectrum.squares)
    if isinstance(wanted, float):
        sample.fill_gaps(None, _ROUGH)
        return len(sample.decompose(wanted).spectrum.squares)
    return wanted


def _history_notes(
    assets: pd.Index, seen: Flags, varies: Flags, trading: Flags
) -> tuple[list[str], list[str]]:
    notes, counts, n = [], seen.sum(axis=0), len(seen)
    if gaps := int((n - counts).sum()):
        notes.append(
            f"{counted(gaps, 'cell')} ({gaps / n / len(counts):.1%}) had no return. Each asset's "
            "risk comes from its observed cells."
        )
    if (short := counts < max(2, min(3 * MONTH, n / 2))).any():
        notes.append(f"Short histories lean on the typical asset: {listing(assets[short])}.")
    if not trading.all():
        notes.append(
            f"Series with no return in the last {STALE_RUN} rows may no longer trade, so minimum "
            f"variance leaves them out: {listing(assets[~trading])}."
        )
    flat = ~varies & ~short
    cash = f"Series that never vary get the risk of a typical asset: {listing(assets[flat])}."
    return notes, [f"{cash} Leave cash out."] if flat.any() else []
