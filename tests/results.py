"""One of each public result, from simulated series with awkward names."""

from functools import cache

import numpy as np
import pandas as pd
from oracles import Draws

import eigenpanel as ep

NAMES = ["<script>alert(1)</script>", "$x_{$", "=1+1", "金利", "[red]", "_plain"]
X = pd.DataFrame(Draws(0).F(120, 6, 2, 0.3), pd.date_range("2020", periods=120), NAMES)
Y = (X.iloc[:, 0] + Draws(2).N(120)).rename("$y^$")
YIELDS = 4 + X.set_axis(["1Y", "2Y", "3Y", "5Y", "10Y", "30Y"], axis=1).cumsum() / 100

_MAKERS = {
    "pca": lambda: ep.PCA(2).fit(X),
    "bootstrap": lambda: result("pca").bootstrap(X, draws=50),
    "outliers": lambda: result("pca").outliers(X, level=0.9),
    "count": lambda: ep.select_components(X),
    "pcr": lambda: ep.PCR().fit(X, Y),
    "inference": lambda: result("pcr").inference(X, Y, "hc1"),
    "risk": lambda: ep.FactorRiskModel(2).fit(X),
    "portfolio": lambda: result("risk").attribution(np.ones(6)),
    "backtest": lambda: ep.backtest_risk(X, window=60),
    "curve": lambda: ep.curve_pca(YIELDS),
    "book": lambda: result("curve").risk({2: 100}),
    "rolling": lambda: ep.rolling_pca(X, 2, window=60),
    "rolling_pcr": lambda: ep.rolling_pcr(X, Y, 2, window=60),
    "forecast": lambda: ep.walk_forward(X, Y, n_components=2),
    "forecasts": lambda: ep.walk_forward(X, Y, horizon=[1, 2], n_components=2),
}
KINDS = list(_MAKERS)


@cache
def result(kind):
    return _MAKERS[kind]()
