"""One small model of each kind, on simulated data, and what each says about new rows.

Run this file to write the fixtures of a new format version. Never write those of an old one again.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from click.testing import CliRunner

import eigenpanel as ep
from eigenpanel.cli.main import main
from eigenpanel.io.saved import FORMAT_VERSION

FOLDER = Path(__file__).parent / "io" / "saved"

_t = np.arange(80.0)[:, None]  # a formula, since random streams may change between NumPy versions
_cells = np.sin(_t**2 * [1.1, 1.7]) @ [[1, 1, 1, 1, 1], [-1, -0.5, 0, 0.5, 1]]
_cells += 0.3 * np.cos(_t**2 * [0.31, 0.53, 0.71, 0.97, 1.31])
X = pd.DataFrame(
    0.01 * _cells, pd.bdate_range("2020", periods=80), ["1Y", "2Y", "5Y", "10Y", "30Y"]
)
HOLED = X.mask((_t + np.arange(5) * 3) % 23 == 0)
Y = (X["1Y"] - X["30Y"] + 0.002 * np.sin(_t[:, 0] ** 3)).rename("y")

MODELS = {
    "pca": lambda: ep.PCA("auto", scale=True, rotation="promax", screen=10).fit(HOLED),
    "pca-lowrank": lambda: ep.PCA(2, missing="lowrank", half_life=30).fit(HOLED.astype("float32")),
    "pca-stream": lambda: ep.PCA("auto", half_life=30).partial_fit(X[:1]).partial_fit(X[1:40]),
    "pcr": lambda: ep.PCR().fit(X, Y),
    "pcr-stream": lambda: ep.PCR(2).partial_fit(X[:40], Y[:40]),
    "risk": lambda: ep.FactorRiskModel().fit(HOLED),
    "curve": lambda: ep.curve_pca(3 + 5 * X.cumsum()),
}
PRICES = 100 * (1 + X).cumprod()


def save_by_command(path):
    """A regression with a recipe: a reading option, two kinds of transform and a lag."""
    options = "--target 1Y -k all --day-first --transform returns --transform 2Y=diff --lag 1"
    with TemporaryDirectory() as folder:
        PRICES.to_csv(prices := f"{folder}/prices.csv", date_format="%d/%m/%Y")
        arguments = ["regress", prices, *options.split(), "--save", str(path)]
        assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0


def answers(name, model):
    if name.endswith("stream"):
        model.partial_fit(X[40:], Y[40:])
    if name.startswith("pca"):
        return model.transform(HOLED)
    if name.startswith("pcr"):
        return model.predict(HOLED)
    return model.covariance_ if name == "risk" else model.residuals().to_numpy()


if __name__ == "__main__":
    (folder := FOLDER / f"v{FORMAT_VERSION}").mkdir()
    for name, make in MODELS.items():
        ep.save(make(), folder / f"{name}.zip")
    save_by_command(folder / "recipe.zip")
    expected = {name: answers(name, make())[-5:].tolist() for name, make in MODELS.items()}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
