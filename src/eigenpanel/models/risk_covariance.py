"""scikit-learn's interface for covariance estimators, over a covariance held in factor form."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eigenpanel.core.arrays import Array
from eigenpanel.core.risk_matrix import RiskMatrix
from eigenpanel.data.align import matched_columns
from eigenpanel.data.cells import require_finite
from eigenpanel.data.convert import as_panel
from eigenpanel.data.panel import Panel
from eigenpanel.models.risk_fitting import RiskFit


class FactorCovariance(EmpiricalCovariance):
    """The base of `FactorRiskModel`. The dense matrices are formed each time that they are read."""

    _fit: RiskFit

    @property
    def _state(self) -> RiskFit:
        check_is_fitted(self, "_fit")
        return self._fit

    @property
    def _matrix(self) -> RiskMatrix:
        return self._state.estimate.matrix

    @property
    def covariance_(self) -> Array:
        return self._matrix.dense()

    @property
    def precision_(self) -> Array:
        return self._matrix.inverse()

    def get_precision(self) -> Array:
        """The inverse of `covariance_`."""
        return self.precision_

    def covariance(self) -> pd.DataFrame:
        """`covariance_` with the assets' labels."""
        return pd.DataFrame(self.covariance_, self._state.assets, self._state.assets, copy=False)

    def mahalanobis(self, X: object) -> Array:
        """Each row's squared Mahalanobis distance from `location_`."""
        D = (self._matched(X, gaps=False).values[:] - self.location_).T
        return np.einsum("ji,ji->i", D, self._matrix.solve(D))

    def score(self, X_test: object, y: object = None) -> float:
        """The mean Gaussian log-likelihood of the rows."""
        distance = float(self.mahalanobis(X_test).mean())
        return -(distance + self._matrix.log_det + self.n_features_in_ * np.log(2 * np.pi)) / 2

    def error_norm(self, comp_cov: Any, *args: Any, **options: Any) -> float:
        """scikit-learn's distance from another covariance. A frame is matched by label."""
        if isinstance(comp_cov, pd.DataFrame):
            comp_cov = self._matched(
                self._matched(comp_cov, gaps=False).to_frame().T, gaps=False
            ).values
        return super().error_norm(comp_cov, *args, **options)

    def _matched(self, X: object, *, gaps: bool) -> Panel:
        panel = matched_columns(
            as_panel(X), self._state.columns, self.n_features_in_, type(self).__name__
        )
        require_finite(panel, "X", gaps=gaps)
        return panel

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
