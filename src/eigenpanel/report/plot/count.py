"""Figures on how many components are real."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from eigenpanel.models.count import Count
from eigenpanel.models.fitted import fitted_state
from eigenpanel.models.pca import PCA
from eigenpanel.models.pcr import PCR
from eigenpanel.report.plot.pca import components_of
from eigenpanel.report.plot.style import (
    COLOURS,
    GREY,
    INK,
    PALE,
    axes,
    expected,
    in_percent,
    legend_above,
)

_MOST_LABELLED = 12  # bars


def scree(result: PCA | PCR | Count, ax: Axes | None = None, *, count: int | None = None) -> Axes:
    """Bars of the first `count` variance shares, against the 5% to 95% band of random data.

    Components that a rule took for noise are pale.
    """
    if isinstance(result, Count):
        table, judged = result.variance_table(), True
        kept = int(table["real"].sum())
    else:
        pca = components_of(result)
        shown, kept = pca.extended(), int(pca.n_components_)
        table = shown.variance_table().join(shown.noise_band())
        judged = fitted_state(pca).choice is not None
    table = table[: count or (min(max(12, kept + 3), 24) if judged else 12)]
    ax, x = axes(ax), np.arange(len(table))
    for part, tint, label in (x < kept, COLOURS[0], "Kept"), (x >= kept, PALE, "Not kept"):
        if part.any():
            ax.bar(
                x[part],
                table["share"][part],
                0.7,
                color=tint,
                label=label if judged else "These data",
            )
    low, high = (np.repeat(table[end].to_numpy(), 2) for end in ("noise_low", "noise_high"))
    edges = (x[:, None] + [-0.5, 0.5]).ravel()
    band = {"facecolor": (GREY, 0.6), "edgecolor": INK, "linewidth": 0.7, "zorder": 2}
    ax.fill_between(edges, low, high, label="Random data, 5% to 95%", **band)  # type: ignore[arg-type]
    if len(x) <= _MOST_LABELLED:
        ticks = [f"{i + 1}\n{100 * share:.1f}" for i, share in enumerate(table["share"])]
        ax.set_xticks(x, ticks)
        ax.set_xlabel("Component, and its share in percent")
    else:
        ax.set_xticks(every := x[:: -(-len(x) // _MOST_LABELLED)], [str(i + 1) for i in every])
        ax.set_xlabel("Component")
    in_percent(ax.yaxis)
    ax.set_ylabel("Share of variance")
    ax.margins(x=0.01)
    legend_above(ax)
    return ax


def rules(result: Count, ax: Axes | None = None) -> Axes:
    """Each rule's count. A count at a rule's cap is pale."""
    table, ax = expected(result, Count).rule_table(), axes(ax)
    tints = np.where(table["at_cap"], PALE, np.where(table.index == "auto", COLOURS[0], GREY))
    bars = ax.barh(table["name"], table["count"], 0.7, color=tints)
    labels = [
        f"{n:,}{' (cap)' * cap}" for n, cap in zip(table["count"], table["at_cap"], strict=True)
    ]
    ax.bar_label(bars, labels, padding=3)
    ax.tick_params(axis="y", length=0)
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Factors", xlim=(0, 1.25 * max(1, table["count"].max())))
    return ax
