"""Estimate a covariance as factors plus specific risk.

1. A first PCA, of correlations, shows how noisy each asset is.
2. A second finds the factors, with noisy assets and wild days counting less.
3. The correlations left between specific returns are shrunk towards zero, not dropped.
4. Volatilities lean towards their recent values, as far as that has paid within the sample.
"""

from dataclasses import dataclass

import numpy as np

from eigenpanel.core.arrays import Array, Flags
from eigenpanel.core.decompose import decompose
from eigenpanel.core.risk_history import FLOOR, MONTH, History, recent_variances, regress
from eigenpanel.core.risk_matrix import RiskMatrix
from eigenpanel.core.threads import own_threads
from eigenpanel.core.weights import row_weights

MOST_LINKS = 256  # directions of specific returns that are kept; the rest go on the diagonal
_FOLDS = 5
_JUMP = 10  # standard deviations
_FEWEST_ROWS = 10  # to hold some out
_CALM_ASSETS = 4  # made-up assets of average size, so that a few real ones do not set a day's size


@dataclass(frozen=True, eq=False)
class RiskEstimate:
    matrix: RiskMatrix
    shrinkage: float
    recency: float
    held_out_variance: (
        float  # of minimum variance in the assets that trade; NaN if there are too few rows
    )


@dataclass(frozen=True, eq=False)
class _Rows:
    Y: Array  # centred returns, each row divided by the root of its size
    sizes: Array  # (n,)
    history: History

    def only(self, rows: Flags) -> "_Rows":
        return _Rows(self.Y[rows], self.sizes[rows], self.history.of_rows(rows))


def estimate_risk(
    filled: Array,
    history: History,
    trading: Flags,
    k: int,
    shrinkage: float | None,
    *,
    recency: bool,
) -> RiskEstimate:
    """From returns, oldest first, with a rough fill in their gaps. No `shrinkage`: estimate it."""
    with own_threads():
        X = filled - history.w @ filled
        observed = X * history.seen
        variances = history.cautious(history.mean_squares(observed), 0)
        squares = np.einsum("ij,ij,j->i", observed, observed, 1 / variances)
        sizes = np.sqrt((squares + _CALM_ASSETS) / (history.seen.sum(axis=1) + _CALM_ASSETS))
        noise = _factors(_Rows(X, np.ones(len(X)), history), variances, k)[2]
        # Equal weights let a crash decide the correlations, and weights of 1 / size^2 make it an
        # ordinary day. These lie halfway.
        rows = _Rows(X / np.sqrt(sizes)[:, None], sizes, history)
        C, found = _matrix(rows, noise, k, shrinkage)
        b, now = recent_variances(rows.Y, history) if recency else (0.0, np.ones(len(noise)))
        held_out = _held_out_variance(X, rows, trading, noise, k, found, b)
    C = RiskMatrix(C.root * np.sqrt(now)[:, None], C.diagonal * now, C.n_factors)
    return RiskEstimate(C, found, b, held_out)


def _factors(rows: _Rows, noise: Array, k: int) -> tuple[Array, Array, Array]:
    """Loadings, residuals and specific variances, from a PCA of the columns over their `noise`."""
    history, (n, p) = rows.history, rows.Y.shape
    # A short history has little say in the factors: most of its column is a fill.
    gains, roots = history.shares / np.sqrt(noise), np.sqrt(history.w)[:, None]
    Z = rows.Y * gains
    spectrum = decompose(Z * roots, row_weights(n), min(k, n, p), center=False).spectrum
    spectrum = spectrum.leading(spectrum.rank)
    F = Z @ (spectrum.vectors.T / np.sqrt(spectrum.squares))
    L, E, used, doubt = regress(rows.Y, F, history)
    # A component also holds its direction's part of the noise (Tipping and Bishop, 1999).
    # That goes back to the residuals, or a few assets would seem to have little specific risk.
    noisy = np.minimum(spectrum.remainder / max(p - spectrum.rank, 1) / spectrum.squares, 0.999)
    E += (F * np.sqrt(noisy)) @ L.T * history.seen
    specific = history.cautious(history.mean_squares(E), used)
    # Weights shape the factors, but the size of the risk is that of the rows as they were.
    total = np.maximum(specific + (L**2).sum(axis=1), FLOOR * noise)
    specific = np.maximum(specific, FLOOR * total)
    by_row = history.w * np.einsum("ij,ij,j->i", E, E, 1 / specific) + 1e-300
    gain = by_row @ rows.sizes / by_row.sum()
    variances = (history.w * rows.sizes) @ F**2 / (1 - history.w @ history.w)
    return L * np.sqrt(variances * (1 - noisy)), E / np.sqrt(specific), gain * (specific + doubt)


def _matrix(rows: _Rows, noise: Array, k: int, shrinkage: float | None) -> tuple[RiskMatrix, float]:
    L, E, specific = _factors(rows, noise, k)
    w, (n, p) = rows.history.w, E.shape
    E *= np.sqrt(w)[:, None]  # E'E is now the specific correlations, weakened where there are gaps
    links = decompose(E, row_weights(n), min(n, p, MOST_LINKS), center=False).spectrum
    if shrinkage is None:
        norm = float(links.squares @ links.squares) + links.remainder_norm**2
        shrinkage = _intensity(E * E, norm, 1 / float(w @ w))
    kept = links.rank if shrinkage < 1 else 0
    R = links.vectors[:kept].T * np.sqrt((1 - shrinkage) * links.squares[:kept])
    own = specific * (1 - np.einsum("ij,ij->i", R, R))
    own = np.maximum(own, FLOOR * (specific + (L**2).sum(axis=1)))
    return RiskMatrix(np.hstack([L, R * np.sqrt(specific)[:, None]]), own, L.shape[1]), shrinkage


def _intensity(squares: Array, norm: float, size: float) -> float:
    """The sum of the variances of the correlations over the sum of their squares.

    That shrinkage has the least squared error (Schaefer and Strimmer, 2005). `squares` is E * E
    and `norm` is |E'E|^2. Both sums leave out the diagonal, and neither needs the matrix.
    """
    by_row, by_column = squares.sum(axis=1), squares.sum(axis=0)
    if (signal := norm - by_column @ by_column) <= 1e-9 * norm:
        return 1.0
    error = by_row @ by_row - np.einsum("ij,ij->", squares, squares) - signal / size
    # A handful of rows cannot show their own error, yet leave E'E singular.
    return float(np.clip(error / signal, min(1, len(by_column) / size) / size**0.5, 1))


def _held_out_variance(
    X: Array, rows: _Rows, trading: Flags, noise: Array, k: int, shrinkage: float, recency: float
) -> float:
    """Of each stretch of rows, under the minimum-variance weights that the other rows give."""
    history, n = rows.history, len(X)
    if 1 / (history.w @ history.w) < _FEWEST_ROWS:
        return np.nan
    folds = (_FOLDS * (history.w.cumsum() - history.w / 2)).astype(int).clip(max=_FOLDS - 1)
    squares = np.empty(n)
    for held in (folds == fold for fold in np.unique(folds)):
        if (others := rows.only(~held)).history.counts.max() < 2 or not others.Y.any():
            return np.nan
        C = _matrix(others, noise, k, shrinkage)[0]
        weights = C.min_variance(trading)
        unseen = ~history.seen[held] @ (weights**2 * C.specific)  # filled cells have no noise
        # The jump that began a takeover must not be charged to weights set by the calm after it.
        reach = _JUMP * np.outer(rows.sizes[held], np.sqrt(C.variances))
        squares[held] = (X[held].clip(-reach, reach) @ weights) ** 2 + unseen
    recent = 0.5 ** (np.arange(n)[::-1] / MONTH)
    return float(((1 - recency) * history.w + recency * recent / recent.sum()) @ squares)
