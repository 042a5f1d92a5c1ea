"""From a panel and the user's options to a `Fitted`: fill, count, decompose, check."""

import warnings
from dataclasses import replace

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.gaps import observed_squares
from eigenpanel.core.lowrank import LowRank
from eigenpanel.core.weights import RowWeights
from eigenpanel.data.cells import refuse_underflow
from eigenpanel.data.panel import Panel
from eigenpanel.errors import DataWarning, InputError, counted
from eigenpanel.models.fitted import Choice, Filled, Fitted
from eigenpanel.models.options import Settings, wanted_components
from eigenpanel.models.rules import Rules, gap_pattern
from eigenpanel.models.sample import Sample, on_sample

_BEYOND, _FEWEST_SHOWN = 3, 6  # the noise components that a count by rule keeps for comparison


def fit_panel(
    panel: Panel,
    weights: RowWeights,
    n_components: object,
    settings: Settings,
    targets: Array | None = None,
) -> tuple[Fitted, Decomposition]:
    def work(sample: Sample) -> tuple[Fitted, Decomposition]:
        wanted = wanted_components(n_components, sample.panel, sample.weights)
        if isinstance(wanted, str):
            return fit_by_rule(Rules(sample), wanted)
        sample.fill_gaps(wanted if n_components is not None and isinstance(wanted, int) else None)
        found = sample.decompose(wanted)
        return _fitted(sample, found, None), found

    fitted, found = on_sample(work, panel, weights, settings, targets)
    warn_about(fitted)
    return fitted, found


def fit_by_rule(rules: Rules, rule: str, *, whole: bool = False) -> tuple[Fitted, Decomposition]:
    """`whole` asks for the decomposition that the other rules will share."""
    sample = rules.sample
    sample.fill_gaps(rules.fill_rank(rule))
    automatic = rule == "auto"
    if not automatic:
        _require_variance(sample, rules.decomposition)
        if needs := rules.obstacle(rule):
            raise InputError(f"n_components={rule!r} needs {needs}.")
    count = rules.count(rule)
    shown = min(*sample.panel.shape, max(count + _BEYOND, _FEWEST_SHOWN))
    found = sample.decompose(shown) if automatic and not whole else rules.decomposition
    choice = Choice(
        rule,
        found.spectrum.leading(shown),
        at_cap=not automatic and rules.is_at_cap(rule, count),
        of_changes=automatic and sample.automatic.of_changes,
    )
    spectrum, projections = found.spectrum.leading(count), found.projections[:count]
    found = replace(found, spectrum=spectrum, projections=projections)
    return _fitted(sample, found, choice), found


def _fitted(sample: Sample, found: Decomposition, choice: Choice | None) -> Fitted:
    _require_variance(sample, found)
    panel, weights, settings = sample.panel, sample.weights, sample.settings
    n, p = panel.shape
    # A later row with gaps is filled as these would have been.
    gaussian = sample.fill is None and settings.fill_method(weights.rows, p) == "gaussian"
    fitted = Fitted(
        scaling=found.scaling if sample.targets is None else found.scaling[:p],
        spectrum=found.spectrum,
        weights=weights if weights.values is None else weights.totals(),
        weighted=weights.values is not None,
        columns=panel.columns,
        date_column=panel.date_column,
        n_rows=n,
        dtype=panel.values.dtype,
        settings=settings,
        choice=choice,
        notes=sample.notes,
        limits=sample.limits,
        filled=_filled(sample, found),
        scatter=found.scatter[:p, :p] if gaussian and found.scatter is not None else None,
    )
    if fitted.dtype == np.float32:
        _require_single_range(fitted)
    return fitted


def _filled(sample: Sample, found: Decomposition) -> Filled | None:
    if (fill := sample.fill) is None or (data := sample.observed) is None:
        return None
    scaling = found.scaling[: data.X.shape[1]]
    squares, residuals = observed_squares(data, fill.values, scaling, found.spectrum.vectors)
    return Filled(
        filler=fill.filler,
        rank=fill.rank,
        cells=int(np.count_nonzero(np.isnan(data.X))),
        steps=fill.steps,
        converged=fill.converged,
        shrunk=isinstance(fill.filler, LowRank) and fill.filler.shrunk,
        squares=squares,
        residuals=residuals,
        residual_variance=float((residuals[data.units.varies] / data.counts).sum()),
        pattern=gap_pattern(sample),
    )


def _require_variance(sample: Sample, found: Decomposition) -> None:
    if not (varies := found.scaling.varies[: sample.panel.shape[1]]).all():
        refuse_underflow(sample.panel, ~varies)
        if not varies.any():
            raise InputError("Every column of X is constant, so there is no variance to explain.")


def _require_single_range(fitted: Fitted) -> None:
    largest = fitted.variances[:1]  # those down to 1e-6 of it are promised to be right
    sizes = np.r_[largest, 1e-6 * largest, fitted.scaling.scale]
    limits = np.finfo(np.float32)
    if sizes.min() < float(limits.tiny) or sizes.max() > float(limits.max):
        raise InputError("The variances lie outside the range of float32. Convert X to float64.")


def warn_about(fitted: Fitted) -> None:
    notices = [fitted.constant_notice, fitted.cap_notice]
    if fitted.filled is not None and not fitted.filled.converged:
        notices.append(
            f"Filling the gaps did not converge in {counted(fitted.filled.steps, 'step')}. Use "
            "fewer components, or drop the series with the fewest values."
        )
    for notice in filter(None, notices):
        warnings.warn(notice, DataWarning, stacklevel=5)
