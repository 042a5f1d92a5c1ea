"""From a panel and the user's options to a `Fitted`: fill, count, decompose, check."""

import warnings

import numpy as np

from eigenpanel.core.decompose import Decomposition
from eigenpanel.core.gaps import observed_squares
from eigenpanel.core.lowrank import LowRank
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.data.cells import refuse_underflow
from eigenpanel.data.order import span_of
from eigenpanel.errors import DataWarning, InputError, counted
from eigenpanel.models.fitted import Choice, Filled, Fitted
from eigenpanel.models.options import wanted_components
from eigenpanel.models.rules import Rules, gap_pattern
from eigenpanel.models.sample import Sample


def fit_sample(sample: Sample, n_components: object) -> tuple[Fitted, Decomposition]:
    """The decomposition may have more components than the fit keeps."""
    wanted = wanted_components(n_components, sample.panel, sample.weights)
    if isinstance(wanted, str):
        return fit_by_rule(Rules(sample), wanted)
    sample.fill_gaps(wanted if n_components is not None and isinstance(wanted, int) else None)
    found = sample.decompose(wanted)
    require_variance(sample, found)
    return fitted_of(sample, found, None), found


def fit_by_rule(rules: Rules, rule: str, *, whole: bool = False) -> tuple[Fitted, Decomposition]:
    """`whole` asks for the decomposition that the other rules will share."""
    sample = rules.sample
    sample.fill_gaps(rules.fill_rank(rule))
    if rule == "auto":
        automatic = sample.automatic
        shown = shown_with(automatic.count, sample)
        found = rules.decomposition if whole else sample.decompose(shown)
        require_variance(sample, found)
        choice = Choice(rule, automatic.count, shown, of_changes=automatic.of_changes)
        return fitted_of(sample, found, choice), found
    require_variance(sample, found := rules.decomposition)
    if needs := rules.obstacle(rule):
        raise InputError(f"n_components={rule!r} needs {needs}.")
    count = rules.count(rule)
    choice = Choice(rule, count, shown_with(count, sample), at_cap=rules.is_at_cap(rule, count))
    return fitted_of(sample, found, choice), found


def shown_with(count: int, sample: Sample, fewest: int = 6) -> int:
    """A count and the next few components, which are kept for comparison."""
    return min(*sample.panel.shape, max(count + 3, fewest))


def fitted_of(sample: Sample, found: Decomposition, choice: Choice | None) -> Fitted:
    spectrum = found.spectrum if choice is None else found.spectrum.leading(choice.count)
    panel, weights, settings = sample.panel, sample.weights, sample.settings
    n, p = panel.shape
    fitted = Fitted(
        scaling=found.scaling if sample.targets is None else found.scaling[:p],
        spectrum=spectrum,
        weights=weights if weights.values is None else weights.totals(),
        weighted=sample.weighted,
        columns=panel.columns,
        date_column=panel.date_column,
        n_rows=n,
        dtype=panel.values.dtype,
        settings=settings,
        choice=choice,
        extended=None if choice is None else found.spectrum.leading(choice.shown),
        notes=sample.notes,
        limits=sample.limits,
        filled=_filled(sample, found.scaling, spectrum),
        scatter=found.scatter if sample.keeps_scatter else None,
        span=None if weights.decay is None else span_of(panel.index),
    )
    if fitted.dtype == np.float32:
        _require_single_range(fitted)
    return fitted


def _filled(sample: Sample, scaling: Scaling, spectrum: Spectrum) -> Filled | None:
    if (fill := sample.fill) is None or (data := sample.observed) is None:
        return None
    scaling = scaling[: data.X.shape[1]]
    squares, residuals = observed_squares(data, fill.values, scaling, spectrum.vectors)
    by_moments = fill.expected is not None and sample.targets is None
    lost = data.lost_squares(residuals, spectrum.rank)
    return Filled(
        filler=fill.filler,
        rank=fill.rank,
        cells=int(np.count_nonzero(np.isnan(data.X))),
        steps=fill.steps,
        converged=fill.converged,
        shrunk=isinstance(fill.filler, LowRank) and fill.filler.shrunk,
        by_moments=by_moments,
        lost_share=0.0 if by_moments else lost / (spectrum.total + lost),
        squares=squares,
        residuals=residuals,
        pattern=gap_pattern(sample),
    )


def require_variance(sample: Sample, found: Decomposition) -> None:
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


def warn_about(fitted: Fitted, *others: str | None) -> None:
    notices = [*others, fitted.constant_notice, fitted.cap_notice]
    if fitted.filled is not None and not fitted.filled.converged:
        notices.append(
            f"Filling the gaps did not converge in {counted(fitted.filled.steps, 'step')}. Use "
            "fewer components, or drop the series with the fewest values."
        )
    for notice in filter(None, notices):
        warnings.warn(notice, DataWarning, stacklevel=5)
