"""Least squares needs no eigenvectors: any basis in which the columns are orthonormal will do."""

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.lapack import Each, for_each
from eigenpanel.core.root import RESOLVED


def whitening_of_stack(S: Array, loss: Array) -> Array | None:
    """W with W S W' = I for each of b scatter matrices, or None if any is too ill-conditioned.

    W inverts the Cholesky factor of the correlation matrix C. `loss` (b,) is the factor by which
    rounding in S has been magnified.

    >>> whitening_of_stack(np.array([[[4.0, 2.0], [2.0, 2.0]]]), np.ones(1)).round(12) + 0
    array([[[ 0.5,  0. ],
            [-0.5,  1. ]]])
    """
    p, gain = S.shape[1], np.einsum("bii->bi", S) ** -0.5
    W = np.multiply(S, gain[:, None], order="C")
    W *= gain[:, :, None]
    largest = np.sqrt(np.einsum("bij,bij->b", W, W))  # at least C's largest eigenvalue
    for_each("dpotrf", b"U", p, Each(W), p)  # a failure leaves a pivot that is not positive
    if not (np.einsum("bii->bi", W) > RESOLVED**0.5).all():
        return None
    for_each("dtrtri", b"U", b"N", p, Each(W), p)
    W *= np.tri(p)
    smallest = 1 / np.einsum("bij,bij->b", W, W)  # at most its smallest
    W *= gain[:, None]
    return W if (smallest > RESOLVED * np.maximum(loss / 4, 1) * largest).all() else None
