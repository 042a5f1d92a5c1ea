"""What a page is made of: key figures, then sections of words, charts and tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from eigenpanel.errors import label
from eigenpanel.report.tables.text import Format, TextTable

NO_ROWS = "Left out, because no data were given."


@dataclass(frozen=True)
class Chart:
    """Panels one above the other. Charts stand two abreast, unless they are wide."""

    alt: str  # what it shows, for a reader who cannot see it
    panels: Sequence[Callable[[Axes], object]]
    height: float = 2.8  # of each panel, in inches
    wide: bool | None = None  # by default, if it has none to stand beside


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    charts: Sequence[Chart] = ()
    tables: Sequence[TextTable] = ()


@dataclass(frozen=True)
class Page:
    title: str
    key_figures: dict[str, str]  # by caption
    sections: list[Section]


def extremes(values: pd.Series, show: Format = "{:z.3g}".format) -> str:
    """A text alternative for a chart of these values.

    >>> extremes(pd.Series({"2Y": -1.0, "5Y": 0.5, "10Y": 2.0}, name="Slope"))
    'Slope runs from -1 (2Y) to 2 (10Y).'
    """
    if not values.count():
        return f"{label(values.name)} has no value."
    low, high = (
        f"{show(values.iloc[i])} ({label(values.index[i])})"
        for i in (values.argmin(), values.argmax())
    )
    return f"{label(values.name)} runs from {low} to {high}."


def all_extremes(table: pd.DataFrame, show: Format = "{:z.3g}".format) -> str:
    return " ".join(extremes(values, show) for _, values in table.items())
