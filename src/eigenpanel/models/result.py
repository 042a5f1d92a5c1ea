"""What every result shares: findings in sentences, a plain-text summary, a view in notebooks."""

from abc import ABC, abstractmethod
from dataclasses import fields
from html import escape

import numpy as np
import pandas as pd

from eigenpanel.errors import label


class Summary(str):
    """Text that shows as itself, without quotes, at a prompt or in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Result(ABC):
    """The base of frozen dataclasses, declared with `eq=False, repr=False`.

    Public fields are what `--json` prints. Their arrays are read-only.
    """

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            if isinstance(value := getattr(self, field.name), np.ndarray):
                object.__setattr__(self, field.name, view := value.view())
                view.flags.writeable = False

    @abstractmethod
    def findings(self) -> list[str]:
        """The result in a few sentences."""

    @abstractmethod
    def _tables(self) -> list[pd.DataFrame]:
        """The tables of the summary."""

    def summary(self) -> Summary:
        """The findings and the main tables, as text."""
        return summarize(self.findings(), *self._tables())

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.findings(), *self._tables())


def as_html(sentences: list[str], *tables: pd.DataFrame) -> str:
    """The classes keep a notebook's MathJax from reading a label such as $x$ as mathematics."""
    parts = (
        table.to_html(max_rows=30, max_cols=12, float_format="{:.4g}".format, border=0)
        for table in tables
        if not table.empty
    )
    text = escape(" ".join(sentences))
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{text}</p>{"".join(parts)}</div>'


def summarize(sentences: list[str], *tables: pd.DataFrame) -> Summary:
    texts = [
        table.rename(index=label, columns=label).to_string(
            max_rows=30, min_rows=30, max_cols=8, float_format="{:.6g}".format, index_names=False
        )
        for table in tables
        if not table.empty
    ]
    return Summary("\n\n".join(["\n".join(sentences), *texts]))
