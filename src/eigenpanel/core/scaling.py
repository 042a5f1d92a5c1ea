"""How each column is centred and scaled, and the data seen that way without a copy."""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import EPS, Array, Flags, Matrix, SideBySide, reusable
from eigenpanel.core.moments import Moments
from eigenpanel.core.weights import RowWeights

SMALLEST = 1e-140  # the squares of smaller deviations lose digits to underflow


@dataclass(frozen=True, eq=False)
class Scaling:
    """The map z = (x - origin - offset) / scale. All fields have one entry per column."""

    origin: Array
    offset: Array
    scale: Array
    sum_squares: Array  # weighted, of z; zero for a constant column

    @property
    def mean(self) -> Array:
        return self.origin + self.offset

    @property
    def varies(self) -> Flags:
        """Which columns are not constant."""
        return self.sum_squares > 0

    @property
    def gain(self) -> Array:
        """1 / scale, but zero for a constant column, whose deviations are only rounding."""
        return self.varies / self.scale

    @property
    def without_mean(self) -> "Scaling":
        zero = np.zeros_like(self.origin)
        return Scaling(zero, zero, self.scale, self.sum_squares)

    def __getitem__(self, columns: slice) -> "Scaling":
        fields = self.origin, self.offset, self.scale, self.sum_squares
        return Scaling(*(field[columns] for field in fields))


def is_varying(sum_squares: Array, weight: Array | float, mean: Array) -> Flags:
    """0.1 + 0.2 and 0.3 differ in the last bit. Scaling must not blow that up into a variable."""
    return sum_squares > weight * np.maximum(2 * EPS * np.abs(mean), SMALLEST) ** 2


def _scaling_of(moments: Moments, divisor: float, n_scaled: int) -> Scaling:
    """Divide the first `n_scaled` columns by sqrt(sum of squares / divisor), unless constant."""
    squares, mean = moments.sum_squares, moments.mean
    varies = is_varying(squares, moments.weight, mean)
    scale = np.ones(len(squares))
    if n_scaled:
        np.sqrt(squares[:n_scaled] / divisor, out=scale[:n_scaled], where=varies[:n_scaled])
    # The origin may be one of the rows, which a model must not keep. Move it to the mean.
    origin = mean * (moments.origin != 0)
    offset = (moments.origin - origin) + moments.offset
    return Scaling(origin, offset, scale, varies * squares / scale**2)


def standardized_moments(
    moments: Moments, weights: RowWeights, *, center: bool, n_scaled: int
) -> tuple[Scaling, Array | None]:
    """The scaling and, if the moments hold one, the scatter in those units. Consumes `moments`."""
    if not center:
        moments = moments.about_zero()
    # Without centring the scale is the root mean square, so a column of ones keeps its size.
    scaling = _scaling_of(moments, weights.divisor if center else weights.total, n_scaled)
    if (scatter := moments.scatter).ndim == 1:
        return scaling, None
    if n_scaled or not scaling.varies.all():
        gain = scaling.gain
        scatter *= gain
        scatter *= gain[:, None]
    return scaling, scatter


@dataclass(frozen=True, eq=False)
class Standardized:
    """Z = diag(roots) (X - mean) diag(gain), read in strips along its longer side.

    A strip has `order` columns: rows of Z if it is tall, rows of Z' if it is wide. So the sum of
    B'B over strips B is the smaller of Z'Z and ZZ', and both shapes share their algebra.
    """

    X: Matrix
    scaling: Scaling
    roots: Array | None  # square roots of the row weights
    wide: bool

    @property
    def length(self) -> int:
        return self.X.shape[self.wide]

    @property
    def order(self) -> int:
        return self.X.shape[not self.wide]

    def strip(self, part: slice, *, centred: bool = True) -> Array:
        """May be a view of X. Unless `centred`, the small offset of the mean is left in."""
        if self.wide:
            assert not isinstance(self.X, SideBySide)
            view, scaling, roots = self.X[:, part], self.scaling[part], self.roots
        else:
            view, scaling = self.X[part], self.scaling
            roots = None if self.roots is None else self.roots[part]
        B = view - scaling.origin if scaling.origin.any() else np.asarray(view, np.float64)
        if centred:
            B = np.subtract(B, scaling.offset, out=reusable(B, view))
        if ((gain := scaling.gain) != 1).any():
            B = np.multiply(B, gain, out=reusable(B, view))
        if roots is not None:
            B = np.multiply(B, roots[:, None], out=reusable(B, view))
        return B.T if self.wide else B
