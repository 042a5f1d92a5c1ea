"""The tables of a yield curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.reviews import CurveReview
from eigenpanel.report.tables.risk import or_blank
from eigenpanel.report.tables.text import (
    MOST_SERIES,
    Format,
    TextTable,
    as_text,
    leading_components,
    percent,
)

_MOST_SHOCKS = 5
_STRETCHED = 2  # standard deviations
_TWO_PLACES = or_blank("z,.2f")


def curve_review_tables(review: CurveReview) -> list[TextTable]:
    curve = review._curve
    tables = [share_table(curve), shock_table(curve), rich_cheap_table(review.rich_cheap)]
    if review.hedge_weights is not None:
        tables.append(fly_table(review.hedge_weights))
    if review.risk is not None:
        tables.append(book_table(review.risk))
    if review.hedge is not None:
        tables.append(dv01_table(review.hedge))
    return [table for table in tables if table.rows]


def share_table(curve: Curve) -> TextTable:
    formats: dict[str, Format] = {
        "Std. dev., bp": _TWO_PLACES,
        "Share": percent,
        "Cumulative": percent,
    }
    return leading_components("Variance explained", curve.variance_table().iloc[:, 1:], formats)


def shock_table(curve: Curve) -> TextTable:
    shocks = pd.concat([curve.shock(name) for name in curve.names[:_MOST_SHOCKS]], axis=1)
    return _by_tenor(
        "A move of one standard deviation, bp", shocks, dict.fromkeys(shocks, _TWO_PLACES)
    )


def rich_cheap_table(latest: pd.DataFrame) -> TextTable:
    table = latest.dropna(subset="residual")
    table["verdict"] = np.select(
        [table["z"] > _STRETCHED, table["z"] < -_STRETCHED], ["cheap", "rich"], ""
    )
    formats = dict.fromkeys(("Yield", "Residual"), or_blank("z,.1f")) | {"z": _TWO_PLACES}
    return _by_tenor("Rich and cheap in the last row, bp", table, formats | {"Verdict": str})


def fly_table(weights: pd.Series) -> TextTable:
    return _by_tenor("Factor-neutral weights", weights.to_frame(), {"DV01": or_blank("z.4f")})


def dv01_table(trades: pd.Series) -> TextTable:
    return _by_tenor("Hedge", trades.to_frame(), {"DV01 to add": _TWO_PLACES})


def book_table(risk: CurveRisk) -> TextTable:
    formats = dict.fromkeys(("Exposure", "Profit at +1 s.d.", "Contribution"), _TWO_PLACES)
    return as_text("Risk of the book", "Component", risk.by_factor(), formats | {"Share": percent})


def _by_tenor(title: str, table: pd.DataFrame, formats: dict[str, Format]) -> TextTable:
    stride = max(1, -(-len(table) // MOST_SERIES))
    text = as_text(title, "Tenor", table[::stride], formats)
    return (
        text if stride == 1 else replace(text, footnote=f"One in {stride} of {len(table)} tenors.")
    )
