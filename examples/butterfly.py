"""A factor-neutral 2s5s10s butterfly against the usual 1:-2:1, in and out of sample.

Run: python examples/butterfly.py [YIELDS]

YIELDS holds daily yields in percent, such as the US Treasury's par curve. Without it the curve is
simulated.
"""

import sys
from itertools import pairwise

import numpy as np
import pandas as pd

import eigenpanel as ep

if sys.argv[1:]:
    yields = ep.read_table(sys.argv[1])
else:
    print("The yields are simulated.")
    years, normal = np.array([1, 2, 3, 5, 7, 10, 20, 30]), np.random.default_rng(0).standard_normal
    fade = np.exp(-years / 3)
    steps = normal((1300, 3)) @ [5 + 0 * fade, 5 * fade, 3 * years * fade] + 0.3 * normal((1300, 8))
    yields = pd.DataFrame(
        5 + steps.cumsum(axis=0) / 100, pd.bdate_range("2020", periods=1300), years
    )

# Bills move with policy meetings and debt ceilings, and would take over the second component.
whole = ep.curve_pca(yields)
yields = yields[whole.labels[whole.tenors >= 1]]


def factor_risk(curve, fly):
    """The daily deviation of a fly's spread, in basis points: from level and slope, and in all."""
    risk = curve.risk(fly)
    return np.hypot(*risk.profits[:2]), risk.volatility


# 1. In sample. Both flies have -2 in the belly, and weights are DV01s.
curve = ep.curve_pca(yields)
usual, neutral = {2: 1, 5: -2, 10: 1}, -2 * curve.hedge_weights("2s5s10s")
print(*curve.findings()[:3], sep="\n")
print("\nFactor-neutral weights:", neutral.round(3).to_dict())
exposures = {
    name: curve.risk(fly).by_factor()["exposure"][:3]
    for name, fly in (("1:-2:1", usual), ("neutral", neutral))
}
print(pd.DataFrame(exposures).to_string(float_format="{:z.4f}".format))
assert np.abs(exposures["neutral"][:2]).max() < 1e-12

# 2. Out of sample. Weights from one year are judged by the next year's own level and slope.
curves = [
    ep.curve_pca(rows.dropna(axis=1, thresh=200))
    for _, rows in yields.groupby(yields.index.year)
    if len(rows) > 200
]
risks = np.array(
    [
        [factor_risk(later, usual), factor_risk(later, -2 * earlier.hedge_weights("2s5s10s"))]
        for earlier, later in pairwise(curves)
    ]
)
pooled = np.sqrt((risks**2).mean(axis=0))
print(f"\nOut of sample, over {len(risks)} years, in basis points a day:")
print(pd.DataFrame(pooled, ["1:-2:1", "neutral"], ["level and slope", "in all"]).round(2))
saved = 1 - risks[:, 1, 0] / risks[:, 0, 0]
print(
    f"The neutral fly has {1 - pooled[1, 0] / pooled[0, 0]:.0%} less risk from level and slope: "
    f"less in {np.sum(saved > 0)} of those years, and {np.median(saved):.0%} in the median one."
)
print("Its worst year was", curves[1 + saved.argmin()].scores().index[-1].year, end=".\n")
