"""A fitted estimator in a notebook."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.exceptions import NotFittedError

from eigenpanel.models.result import Summary, as_html, summarize


class Summarized:
    """Findings and tables once fitted, and scikit-learn's diagram until then."""

    def findings(self) -> list[str]:
        raise NotImplementedError

    def _tables(self) -> list[pd.DataFrame]:
        raise NotImplementedError

    def summary(self) -> Summary:
        """The findings and the main tables, as text."""
        return summarize(self.findings(), *self._tables())

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """A property, as in scikit-learn, which hides the method if diagrams are switched off."""
        try:
            page = as_html(self.findings(), *self._tables())
        except NotFittedError:
            return super()._repr_html_  # type: ignore[misc]
        return lambda: page

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = getattr(self, "_repr_html_", None)
        return {"text/plain": repr(self)} | ({"text/html": html()} if html else {})
