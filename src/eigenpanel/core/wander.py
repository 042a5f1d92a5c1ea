"""The row-to-row changes of a stream, which the automatic count needs if it holds random walks."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from eigenpanel.core.arrays import Array
from eigenpanel.core.digest import Digest, digest_of, merge_digests
from eigenpanel.core.trends import mostly_wander
from eigenpanel.core.weights import row_weights


@dataclass(frozen=True, eq=False)
class Wander:
    head: Array  # the first and last two rows, for the changes across a border
    tail: Array
    changes: Digest | None
    bends: Array  # (p,) the sums of the squared second differences

    def random_walks(self, levels: Digest) -> bool:
        """As `trends.are_random_walks`, from sums."""
        if (changes := self.changes) is None or changes.n_rows < 2:
            return False
        m, p = changes.n_rows, len(self.bends)
        variances = (levels.root[:, :p] ** 2).sum(axis=0) / levels.totals[0]
        spread = (changes.root**2).sum(axis=0) / m
        with np.errstate(all="ignore"):
            steps = (spread + (changes.origin + changes.offset) ** 2) / variances
            return mostly_wander(np.full(p, m + 1), steps, self.bends / (m - 1) / spread)


def wander_of(X: Array) -> Wander:
    changes = np.diff(X, axis=0)
    bends = np.diff(changes, axis=0)
    return Wander(
        X[:2].copy(), X[-2:].copy(), _digest(changes), np.einsum("ij,ij->j", bends, bends)
    )


def merge_wanders(a: Wander, b: Wander) -> Wander:
    border = np.diff(np.vstack([a.tail, b.head]), 2, axis=0)
    parts = filter(None, [a.changes, _digest(b.head[:1] - a.tail[-1:]), b.changes])
    head, tail = np.vstack([a.head, b.head])[:2], np.vstack([a.tail, b.tail])[-2:]
    return Wander(head, tail, reduce(merge_digests, parts), a.bends + b.bends + (border**2).sum(0))


def _digest(changes: Array) -> Digest | None:
    return digest_of(changes, row_weights(len(changes)), center=True) if len(changes) else None
