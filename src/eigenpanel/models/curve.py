"""Level, slope and curvature of a yield curve, and the trades and risks that follow from them."""

import re
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.curve import level_residuals, shapes_of
from eigenpanel.core.spectrum import Spectrum
from eigenpanel.data.convert import as_panel
from eigenpanel.data.frequency import TRADING_DAYS, frequency_sentence, rows_per_year
from eigenpanel.data.holdings import as_labelled, as_list, by_label, positions_of
from eigenpanel.data.notes import notes_of
from eigenpanel.data.panel import row_name
from eigenpanel.data.tenors import tenor_of
from eigenpanel.data.transforms import prepare
from eigenpanel.errors import InputError, counted, listing
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.fitted import Fitted, fitted_state
from eigenpanel.models.fitting import fit_sample, warn_about
from eigenpanel.models.options import Settings, weights_for, whole_number
from eigenpanel.models.pca import PCA, pca_of
from eigenpanel.models.result import Result
from eigenpanel.models.sample import Sample, on_sample
from eigenpanel.models.sentences import caveats
from eigenpanel.models.yields import checked_units, curve_levels

_SHAPES = {
    "level": "move most yields, all one way",
    "slope": "move the two ends apart, with one change of sign",
    "curvature": "move the belly against both ends",
}
_SAME_TENOR = 1e-3  # years: a third of a day, which forgives 0.083 for one month


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Result):
    """What `curve_pca` found, in basis points. A tenor is its column's label, "10Y" or 10."""

    pca: PCA  # of the changes, with the signs of `names`
    labels: pd.Index  # of the columns, by maturity
    tenors: Array  # their years
    names: tuple[str, ...]  # level, slope, curvature, PC4, ...
    has_shape: Flags  # whether each of the first three looks like its name
    units: str  # of the input
    periods_per_year: float
    _levels: pd.DataFrame  # with the columns in the order of the input
    _root: Array  # R'R is the covariance of the changes
    _notes: tuple[str, ...]

    def loadings(self) -> pd.DataFrame:
        """The unit vectors: one row per tenor and one column per component."""
        return self.pca.loadings().set_axis(self._components, axis=1)

    def variance_table(self) -> pd.DataFrame:
        """Each component's variance, standard deviation per row, share and running share."""
        return self.pca.variance_table().set_axis(self._components)

    def scores(self) -> pd.DataFrame:
        """Each component's move in each row."""
        changes = prepare(self._levels, "diff").dropna(how="all")
        return self.pca.scores(changes).set_axis(self._components, axis=1)

    def shock(
        self, component: str | int = "level", n_std: float = 1.0, *, horizon: int = 1
    ) -> pd.Series:
        """Each yield's move when a component, by name or from 1, moves `n_std` deviations.

        The deviation over `horizon` rows is that of one row times the root of `horizon`.
        """
        if isinstance(component, Integral) and 1 <= int(component) <= len(self.names):
            component = self.names[int(component) - 1]
        [i] = positions_of([component], self._components, "component")
        if not (isinstance(n_std, Real) and np.isfinite(n_std)):
            raise InputError(f"n_std must be a number of standard deviations, not {n_std!r}.")
        size = n_std * np.sqrt(
            self.pca.explained_variance_[i] * whole_number("horizon", horizon, 1)
        )
        return pd.Series(size * self.pca.components_[i], self.labels, name=self.names[i])

    def hedge_weights(self, tenors: object, *, target: object = None) -> pd.Series:
        """DV01 weights on m tenors with no exposure to the first m - 1 components.

        Two tenors give a spread free of level; three, or "2s5s10s", a butterfly free of level and
        slope. `target` has weight one: by default the belly, or the longer of two.
        """
        legs = self._positions(tenors, "tenors")
        [held] = (
            [np.sort(legs)[len(legs) // 2]] if target is None else self._positions(target, "target")
        )
        if len(legs) < 2 or held not in legs:
            raise InputError("Give at least 2 tenors, with the target among them.")
        weights = np.eye(len(self.labels))[held]
        weights[legs[legs != held]] = self._cancelling(weights, legs[legs != held])
        return pd.Series(weights[legs], self.labels[legs], name="weight")

    def hedge(self, dv01: object, instruments: object) -> pd.Series:
        """The DV01s to add at m tenors that cancel a book's exposure to the first m components."""
        legs = self._positions(instruments, "instruments")
        return pd.Series(self._cancelling(self._book(dv01), legs), self.labels[legs], name="dv01")

    def risk(self, dv01: object, hedge: object = None) -> CurveRisk:
        """The risk of key-rate DV01s: what a book gains when each yield falls one basis point.

        The DV01s of a `hedge` are added to it.
        """
        book = self._book(dv01) + (0 if hedge is None else self._book(hedge))
        profits = -(self.pca.components_ @ book) * np.sqrt(self.pca.explained_variance_)
        volatility = float(np.linalg.norm(self._root @ book))
        residual = float(np.linalg.norm(self._root[len(self.names) :] @ book))
        annual = volatility * self.periods_per_year**0.5
        exposures = self.pca.components_ @ book
        return CurveRisk(volatility, annual, residual, self.names, exposures, profits)

    def residuals(self) -> pd.DataFrame:
        """Each yield less its fit on the components, in each row. Positive is cheap."""
        levels = self._levels[self.labels]
        values = level_residuals(levels.to_numpy(), self.pca.components_)
        return pd.DataFrame(values, levels.index, levels.columns)

    def z_scores(self, window: int | None = None) -> pd.DataFrame:
        """Residuals against their mean and deviation: over all rows, or the last `window`."""
        past = residuals = self.residuals()
        if window is not None:
            if whole_number("window", window, 2) > (n := len(residuals)):
                raise InputError(f"window={window} exceeds the curve's {n:,} rows. Lower it.")
            past = residuals.rolling(window, max(2, window // 2))
        deviation = past.std()
        return (residuals - past.mean()) / deviation.where(deviation > 1e-8)  # less is rounding

    def rich_cheap(self, window: int | None = None) -> pd.DataFrame:
        """The last row's yields, residuals and z-scores."""
        tables = {
            "yield": self._levels[self.labels],
            "residual": self.residuals(),
            "z": self.z_scores(window),
        }
        return pd.DataFrame({name: table.iloc[-1] for name, table in tables.items()})

    def findings(self) -> list[str]:
        rows, table = self._levels.index, self.variance_table()[:3]
        parts = (f"{name} {row.share:.1%} ({row['std']:.1f})" for name, row in table.iterrows())
        return [
            f"Changes in {len(self.labels)} yields, {listing(self.labels[:1])} to "
            f"{listing(self.labels[-1:])}, from {row_name(rows[0])} to {row_name(rows[-1])}.",
            f"The input's unit is {self.units}; figures are in basis points.",
            f"Share of the variance (and deviation per row): {', '.join(parts)}.",
            *(
                f"The component named {name} does not have that shape: it does not {shape}."
                for (name, shape), fits in zip(_SHAPES.items(), self.has_shape, strict=False)
                if not fits
            ),
            *self._notes,
            *caveats(fitted_state(self.pca)),
        ]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.variance_table(), self.loadings(), self.rich_cheap()]

    @property
    def _components(self) -> pd.Index:
        return pd.Index(self.names, name="component")

    def _label(self, tenor: object) -> object:
        """The column that a tenor means, or else the tenor as it is."""
        distances = np.abs(self.tenors - (tenor_of(tenor) or np.inf))
        if distances.min() > _SAME_TENOR:
            return tenor
        nearest = self.labels[distances.argmin()]
        if isinstance(tenor, Real) and tenor != nearest and tenor in list(self.labels):
            raise InputError(
                f"{tenor} is one column's label and another's years. Give its unit, as in '2Y'."
            )
        return tenor if tenor in list(self.labels) else nearest

    def _positions(self, tenors: object, name: str) -> NDArray[np.intp]:
        if len(given := as_list(tenors)) == 1 and re.fullmatch(r"(\d+s){2,}", str(given[0])):
            given = [f"{years}Y" for years in str(given[0]).split("s")[:-1]]
        return positions_of(map(self._label, given), self.labels, name)

    def _book(self, dv01: object) -> Array:
        given = as_labelled(dv01)
        if given is None and not self._levels.columns.equals(self.labels):
            raise InputError(
                "The yields did not come in order of maturity, so a plain list of DV01s could be "
                "in either order. Give them by tenor, as a dict or a Series."
            )
        return by_label(dv01 if given is None else given.rename(self._label), self.labels, "dv01")

    def _cancelling(self, book: Array, legs: NDArray[np.intp]) -> Array:
        V = self.pca.components_[: len(legs)]
        if len(V) < len(legs):
            raise InputError(
                f"That many tenors would cancel {len(legs)} components, but the curve has "
                f"{len(V)}. Use fewer, or raise n_components."
            )
        if np.linalg.svd(V[:, legs], compute_uv=False)[-1] < 1e-8:
            raise InputError(
                f"{listing(self.labels[legs])} cannot cancel {counted(len(legs), 'component')}. "
                "Choose tenors that move differently."
            )
        return np.linalg.solve(V[:, legs], -V @ book)


def curve_pca(
    yields: object,
    units: str = "percent",
    *,
    n_components: int | None = None,
    half_life: float | None = None,
    tenors: object = None,
) -> Curve:
    """PCA of the changes in a table of yield levels, with one column per maturity.

    `units` is "percent", "decimal" or "bp". Maturities are read from the column names, unless
    `tenors` gives them, in order or by label. `n_components` is three, if there are that many.
    A change into or out of a gap is missing, and the covariance allows for that by Gaussian EM.

    >>> steps = np.random.default_rng(0).standard_normal((300, 2)) @ [[5, 5, 5], [2, 0, -2]]
    >>> yields = pd.DataFrame(4 + steps.cumsum(axis=0) / 100, columns=["10Y", "5Y", "2Y"])
    >>> curve_pca(yields, n_components=2).hedge_weights([2, 5, 10]).round(2).to_dict()
    {'2Y': -0.5, '5Y': 1.0, '10Y': -0.5}
    """
    levels, years = curve_levels(yields, units := checked_units(units), tenors)
    order = np.argsort(years)
    changes = prepare(levels.iloc[:, order], "diff")
    notes = [note for note in notes_of(changes) if not note.startswith("Took differences")]
    k = (
        min(3, *changes.shape)
        if n_components is None
        else whole_number("n_components", n_components, 1)
    )
    if len(changes) > 1 and len(short := changes.columns[changes.count() == 1]):
        raise InputError(
            f"There is only one change in {listing(short)}, which says nothing of its risk. "
            "Drop such tenors (--exclude on the command line), or widen the dates."
        )

    def fit(sample: Sample) -> tuple[Fitted, Spectrum]:
        return fit_sample(sample, k)[0], sample.decompose(min(sample.panel.shape)).spectrum

    panel, settings = as_panel(changes), Settings(True, False, "gaussian", None)
    kept, whole = on_sample(fit, panel, weights_for(panel, None, half_life), settings)
    warn_about(kept)
    vectors = kept.spectrum.vectors.copy()
    flips, has_shape = shapes_of(vectors[:3])
    vectors[:3] *= flips[:, None]
    periods = rows_per_year(levels.index) or TRADING_DAYS
    levels.attrs.clear()
    return Curve(
        pca=pca_of(replace(kept, spectrum=replace(kept.spectrum, vectors=vectors))),
        labels=changes.columns,
        tenors=years[order],
        names=(*_SHAPES, *kept.component_labels[3:])[:k],
        has_shape=has_shape & (kept.variances[:3] > 0),
        units=units,
        periods_per_year=periods,
        _levels=levels,
        _root=np.sqrt(whole.squares / kept.weights.divisor)[:, None] * whole.vectors,
        _notes=(frequency_sentence(periods, levels.index), *notes),
    )
