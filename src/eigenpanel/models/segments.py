"""Cross-validation without the rows, from one summary for each stretch of them."""

from collections.abc import Iterable, Iterator
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np

from eigenpanel.core.digest import Digest, merge_digests
from eigenpanel.core.refitted import Refits
from eigenpanel.core.validation import one_error_rule, path_errors
from eigenpanel.errors import InputError
from eigenpanel.models.chunks import Rule, chunk_of
from eigenpanel.models.sample import Sample
from eigenpanel.models.stream import decompose_digest
from eigenpanel.models.streaming import Segments, Summarised, arguments_of
from eigenpanel.models.validation import Validation, most_tried


def require_consecutive(cv: object, groups: object) -> None:
    if groups is not None or not (cv is None or isinstance(cv, Integral)):
        raise InputError(
            "Chunks and Dask data are cross-validated in consecutive folds only. Give cv a number, "
            "or fit all the rows in memory."
        )


def count_rows(chunks: Iterable[Any] | Summarised, rule: Rule) -> tuple[int, bool]:
    """How many rows the chunks have, and whether they are dated."""
    if isinstance(chunks, Summarised):
        return chunks.size()
    if isinstance(chunks, Iterator):
        raise InputError(
            "A cross-validated count reads the chunks twice, which a generator does not allow. "
            "Pass a list or another iterable that starts afresh, or give n_components a number."
        )
    n, dated = 0, False
    for arguments in arguments_of(chunks):
        dated = dated if n else chunk_of(*arguments, rule, None).span is not None
        n += np.shape(arguments[0])[0]
    return n, dated


def validate_segments(
    sample: Sample, segments: Segments, dated: bool, description: str, cap: int | None
) -> Validation:
    """Each segment is tested on a fit to the others or, if `dated`, to those before it."""
    digests = [s.digest for s in segments if s is not None and s.digest.totals[0]]
    if len(digests) < 2:
        raise InputError("cv gives no fold with rows both to train and to test on.")
    p, center = sample.panel.shape[1], sample.settings.center
    folds = [
        (digests[:i] + digests[i + 1 :] * (not dated), digests[i])
        for i in range(dated, len(digests))
    ]
    smallest = min(sum(part.weights.distinct_rows for part in train) for train, _ in folds)
    most, errors = most_tried(cap, sample.panel.shape, smallest, center), []
    for parts, test in folds:
        train = reduce(merge_digests, parts)
        refits = Refits.blank(range(1), most, p, len(test.origin) - p)
        refits.put(0, decompose_digest(train, sample.panel, most, sample.settings), 1.0)
        errors.append(_errors(refits, test, p))
    weights = np.array([test.totals[0] for _, test in folds])
    return Validation(*one_error_rule(np.concatenate(errors), weights), description)


def _errors(refits: Refits, test: Digest, p: int) -> np.ndarray:
    """The squared errors of the test rows are those of their root's rows, plus their mean's."""
    shift = (test.origin - refits.origin[0]) + (test.offset - refits.offset[0])
    rows = np.vstack([test.root, np.sqrt(test.totals[0]) * shift])[None]
    refits.origin[:] = refits.offset[:] = 0
    return path_errors(refits, rows[..., :p], rows[..., p:], np.ones(rows.shape[:2]))
