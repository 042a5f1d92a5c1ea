"""(X - mean) W in one pass: scores, predictions and reconstructions."""

import numpy as np

from eigenpanel.core.arrays import Array, Floats, Matrix, SideBySide
from eigenpanel.core.moments import NotFiniteError
from eigenpanel.core.products import pass_cost
from eigenpanel.core.scaling import Scaling
from eigenpanel.core.sparse import Sparse
from eigenpanel.core.threads import blocks, in_parts, own_threads


def project(X: Matrix, scaling: Scaling, W: Floats, plus: Array | float = 0.0) -> Floats:
    """(X - mean) W + plus, for W of shape (p, k): float32 if both are, else float64.

    Raises `NotFiniteError` if X holds NaN or infinity.
    """
    (n, p), k = X.shape, W.shape[1]
    dtype = np.result_type(X.dtype, W.dtype)
    if isinstance(X, Sparse):
        if not np.isfinite(X.rows.data).all():
            raise NotFiniteError
        with own_threads():
            found = X.shifted(scaling.origin) @ W + (plus - scaling.offset @ W)
        return found.astype(dtype, copy=False)
    out, W = np.empty((n, k), dtype), W.astype(dtype, copy=False)
    # The origin comes off before multiplying, where it is not zero. The offset is small beside
    # the data's spread, so its share can come off afterwards without cancelling.
    origin = scaling.origin.astype(dtype, copy=False)
    shifted = bool(origin.any())
    offset = (scaling.origin - origin) + scaling.offset
    bias = (np.einsum("i,ij->j", offset, W) - plus).astype(dtype)
    # NaN and infinity reach the result, unless BLAS skips their product with a zero.
    revealing = bool(W.any(axis=1).all())
    fewest = min(8192, n // 16) if isinstance(X, SideBySide) else 0  # each column costs a call

    def of_part(part: range) -> None:
        for rows in blocks(part, max(p, k), max(fewest, 128)):
            B, result = X[rows] - origin if shifted else X[rows], out[rows]
            np.matmul(B, W, out=result)
            result -= bias
            if not np.isfinite(result if revealing else B).all():
                raise NotFiniteError

    with np.errstate(invalid="ignore", over="ignore"):
        in_parts(of_part, n, pass_cost(n, p, 2 * k))
    return out


def reconstruct(scores: Floats, W: Floats, mean: Floats) -> Floats:
    """scores W + mean. A column of ones adds the mean, so that the rows are written only once."""
    (n, k), p, W = scores.shape, len(mean), np.concatenate([W, mean[None]])
    out = np.empty((n, p), np.result_type(scores, W))

    def of_part(part: range) -> None:
        for rows in blocks(part, k + 1):
            B = np.empty((rows.stop - rows.start, k + 1), out.dtype, "F" if k < 8 else "C")
            B[:, :k], B[:, k] = scores[rows], 1
            np.matmul(B, W, out=out[rows])

    in_parts(of_part, n, pass_cost(n, p, 2 * k))
    return out
