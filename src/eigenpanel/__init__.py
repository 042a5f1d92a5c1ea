"""Find the few factors behind many series: exact, fast PCA and principal component regression.

>>> import eigenpanel as ep
>>> ep.PCA(1).fit([[0, 0], [3, 4], [6, 8]]).components_
array([[0.6, 0.8]])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from eigenpanel.names import __version__ as __version__

if TYPE_CHECKING:
    from eigenpanel.data.transforms import prepare
    from eigenpanel.errors import DataWarning, InputError
    from eigenpanel.io.saved import load, save
    from eigenpanel.io.table import read_table
    from eigenpanel.models.backtest import backtest_risk
    from eigenpanel.models.count import select_components
    from eigenpanel.models.curve import curve_pca
    from eigenpanel.models.pca import PCA
    from eigenpanel.models.pcr import PCR
    from eigenpanel.models.risk import FactorRiskModel
    from eigenpanel.models.rolling import rolling_pca
    from eigenpanel.models.rolling_regression import rolling_pcr
    from eigenpanel.models.walk_forward import walk_forward
    from eigenpanel.report import plot
    from eigenpanel.report.exports import write_tables
    from eigenpanel.report.page import write_report

__all__ = [
    "PCA",
    "PCR",
    "DataWarning",
    "FactorRiskModel",
    "InputError",
    "backtest_risk",
    "curve_pca",
    "load",
    "plot",
    "prepare",
    "read_table",
    "rolling_pca",
    "rolling_pcr",
    "save",
    "select_components",
    "walk_forward",
    "write_report",
    "write_tables",
]

# Names load on first use, so `eigenpanel --help` does not wait for SciPy, nor a fit for matplotlib.
_HOMES = {
    "PCA": "models.pca",
    "PCR": "models.pcr",
    "DataWarning": "errors",
    "FactorRiskModel": "models.risk",
    "InputError": "errors",
    "backtest_risk": "models.backtest",
    "curve_pca": "models.curve",
    "load": "io.saved",
    "plot": "report.plot",
    "prepare": "data.transforms",
    "read_table": "io.table",
    "save": "io.saved",
    "rolling_pca": "models.rolling",
    "rolling_pcr": "models.rolling_regression",
    "select_components": "models.count",
    "walk_forward": "models.walk_forward",
    "write_report": "report.page",
    "write_tables": "report.exports",
}

if not TYPE_CHECKING:  # a visible __getattr__ would make type checkers accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'eigenpanel' has no attribute {name!r}")
        module = import_module(f"eigenpanel.{_HOMES[name]}")
        globals()[name] = value = module if name == "plot" else getattr(module, name)
        return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
