"""The low-rank fill of many windows at once: the fixed point that `lowrank` finds for one.

Gaps get their column's mean and then, over and over, the value that the components of the filled
table fit (Stock and Watson, 2002). Each step is one lockstep run, which starts from the last.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from eigenpanel.core.arrays import Array, Flags, Positions
from eigenpanel.core.fixed_point import Extrapolation
from eigenpanel.core.lanczos import RESIDUAL
from eigenpanel.core.refits import Refitter
from eigenpanel.core.refitted import Refits
from eigenpanel.core.shared import Patches, SharedRows

_TOLERANCE = 1e-9  # of a step, in standard deviations
_MAX_STEPS = 40
_SLACK = 1e-2  # a run's residual, over the step before it
_SLIGHT = 0.03  # gaps with less leverage between them settle fast, and cannot run away


def filled_together(
    refitter: Refitter, shared: SharedRows, gaps: Flags, outliers: Positions, members: Flags
) -> tuple[SharedRows, Array, Flags]:
    """The rows with their fills as patches, a guess at their components, and the fits to redo."""
    shared, lacks = _mean_filled(shared, gaps, outliers, members)
    cells = shared.patches
    assert cells is not None
    b, fit = len(members), cells.fit[lacks]
    slot = np.arange(len(fit)) - fit.searchsorted(fit)  # each fit's gaps make one row of x
    x = np.zeros((b, slot.max(initial=0) + 1))  # their moves so far, in standard deviations
    guess, redo, going = np.zeros(members.shape), np.zeros(b, bool), np.ones(b, bool)
    steps, means = Extrapolation(*x.shape), cells.value[lacks]
    unit, size = np.zeros(len(fit)), np.ones(b)
    for step in range(_MAX_STEPS):
        some, own, start = shared.of_fits(going), going[fit], guess[going] if step else None
        rough = max(_SLACK * min(size[going].min(), 1), RESIDUAL)
        found, redo[going] = refitter.solve_shared(
            some, range(going.sum()), members[going], guess=start, rough=rough
        )
        guess[going], move = found.vectors[:, : refitter.count].sum(axis=1), np.zeros_like(x)
        if not step:
            deviations = np.sqrt(found.sum_squares / found.divisor[:, None].clip(1e-100))
            unit = (found.scale * deviations)[fit, cells.column[lacks] - 1]
        change, doubtful = _changes(some, lacks[going[cells.fit]], found, refitter.count)
        move[fit[own], slot[own]] = change / np.where(unit[own] > 0, unit[own], np.inf)
        redo[going] |= doubtful
        x[going], size = steps.trials(x, move, going), np.abs(move).max(axis=1)
        cells.value[lacks] = means + unit * x[fit, slot]
        if not (going := going & ~redo & (size > _TOLERANCE)).any():
            break
    return shared, guess, redo | going


def _changes(shared: SharedRows, lacks: Flags, found: Refits, count: int) -> tuple[Array, Flags]:
    """How far each fill should move, and the fits in which `lowrank` might shrink them."""
    cells = shared.patches
    assert cells is not None
    fit, row, column = cells.fit[lacks], cells.row[lacks], cells.column[lacks] - 1
    scores, V = found.scores(shared, count)[fit, :, row], found.vectors[fit, :count, column]
    scale, (b, _, p) = found.scale[fit, column], found.vectors.shape
    change = np.vecdot(scores, V) + (found.offset[fit, column] - cells.value[lacks]) / scale

    # Along a row the design is the components, and along a column a constant and the scores.
    squares, total = found.sum_squares[:, :p], found.total
    live = np.maximum((squares > 0).sum(axis=1), 1)
    noise = (total - found.squares[:, :count].sum(axis=1)) / live
    noise = noise[fit] / np.maximum(squares[fit, column], 1e-30 * noise[fit] + 1e-280)
    change, by_row = _amplified(change, fit * shared.weights.shape[1] + row, V, V, noise)

    sigma, weight = np.sqrt(found.squares[:, :count].clip(1e-280)), shared.sums()[:, 0]
    U = np.column_stack([weight.clip(1e-100)[fit] ** -0.5, scores / sigma[fit]])
    w = shared.weights[fit, row]
    explained = np.einsum("bk,bkp->bp", sigma**2, found.vectors[:, :count] ** 2)
    noise = 1 - (explained / np.where(squares > 0, squares, np.inf)).sum(axis=1) / live
    noise = noise[fit] / w.clip(1e-280)
    change, by_column = _amplified(change, fit * p + column, U, U * w[:, None], noise)
    return change * scale, np.bincount(fit, by_row | by_column, b) > 0


def _amplified(
    change: Array, lines: Positions, B: Array, WB: Array, noise: Array
) -> tuple[Array, Flags]:
    """Turn steps towards the fit into jumps to the regression on a line's observed cells.

    A line is a row or a column of one fit, and B holds its design in the gaps, where B'WB = I over
    the whole line. The fit moves with the fill by B B'W, so the jump is the step times
    (I - B B'W)^-1 = I + B (I - B'WB)^-1 B'W. Also returns the gaps whose line is doubtful as in
    `masked_least_squares`, by a margin of two for the rough `noise` of each.
    """
    leverage, doubtful = np.vecdot(B, WB), np.zeros(len(lines), bool)
    reach = np.bincount(lines, leverage * (1 + noise * leverage))[lines]
    if not len(some := np.flatnonzero(reach > _SLIGHT)):
        return change, doubtful
    line, B, WB, k = np.unique(lines[some], return_inverse=True)[1], B[some], WB[some], B.shape[1]
    by_line = csr_array((np.ones(len(some)), (line, np.arange(len(some)))))
    G = by_line @ (B[:, :, None] * WB[:, None]).reshape(-1, k * k)
    inverse = np.linalg.inv((1 + 1e-9) * np.eye(k) - G.reshape(-1, k, k))
    along = np.einsum("ij,ijk->ik", B, inverse[line])
    doubt = np.bincount(line, (noise * leverage)[some] * np.vecdot(along, WB))[line]
    doubtful[some] = ~(np.abs(doubt) < 0.5)
    change[some] += np.vecdot(along, (by_line @ (WB * change[some, None]))[line]) * ~doubtful[some]
    return change, doubtful


def _mean_filled(
    shared: SharedRows, gaps: Flags, outliers: Positions, members: Flags
) -> tuple[SharedRows, Flags]:
    """Patch the `gaps` (m, p) and each fit's outliers with means, and say which patches those are.

    A cell that only some fits screen is patched with its own value in the others.
    """
    disputed = gaps.copy()
    disputed[outliers[1], outliers[2]] = True
    places = np.flatnonzero(disputed)
    row, column = np.divmod(places, gaps.shape[1])
    lacks = np.tile(gaps[row, column], (len(members), 1))
    lacks[outliers[0], places.searchsorted(outliers[1] * gaps.shape[1] + outliers[2])] = True
    fit, cell = np.nonzero(members[:, column] & (shared.weights > 0)[:, row])
    given, lacks = shared.rows[row, 1 + column][cell], lacks[fit, cell]
    shared.rows[row, 1 + column] = 0
    cells = Patches(fit, row[cell], 1 + column[cell], np.where(lacks, 0, given))
    shared = replace(shared, patches=cells)
    sums = shared.sums()
    means = sums / np.maximum(sums[:, :1] - shared.patch_sums(lacks.astype(np.float64)), 1e-100)
    values = np.where(lacks, means[fit, cells.column], cells.value)
    return replace(shared, patches=replace(cells, value=values)), lacks
