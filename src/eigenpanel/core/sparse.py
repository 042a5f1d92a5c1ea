"""A sparse matrix that reads like the other tables, a few dense rows or columns at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Sparse:
    rows: Any  # a CSR array with no duplicate entries, which is never written to

    @property
    def shape(self) -> tuple[int, int]:
        n, p = self.rows.shape
        return n, p

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.rows.dtype

    @cached_property
    def _columns(self) -> Any:
        return self.rows.tocsc()

    def __getitem__(self, key: Any) -> NDArray[Any]:
        return (self._columns if isinstance(key, tuple) else self.rows)[key].toarray()

    def shifted(self, origin: NDArray[np.float64]) -> Any:
        """X - origin in float64. Only the columns whose origin is not zero fill in."""
        X, (n, p) = self.rows.astype(np.float64, copy=False), self.shape
        if not len(full := np.flatnonzero(origin)):
            return X
        cells = np.tile(origin[full], n), np.tile(full, n), len(full) * np.arange(n + 1)
        return X - sparse.csr_array(cells, shape=(n, p))

    def sums(self, X: Any, weights: NDArray[np.float64] | None, power: int) -> NDArray[np.float64]:
        """The weighted column sums of a power of the stored cells of X, which has this shape."""
        cells = X.data.astype(np.float64, copy=False) ** power
        if weights is not None:
            cells *= np.repeat(weights, np.diff(X.indptr))
        return np.bincount(X.indices, cells, self.shape[1]).astype(np.float64, copy=False)
