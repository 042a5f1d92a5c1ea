"""The pages of a yield curve and of a book's risk on it."""

from functools import partial

import pandas as pd

from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.meaning import in_words
from eigenpanel.models.reviews import CurveReview
from eigenpanel.report import plot
from eigenpanel.report.sections.parts import Chart, Page, Section, all_extremes, extremes
from eigenpanel.report.sections.pca import scores_chart
from eigenpanel.report.tables.curve import (
    book_table,
    dv01_table,
    fly_table,
    rich_cheap_table,
    share_table,
    shock_table,
)
from eigenpanel.report.tables.text import percent

_TITLE = "Yield curve components"


def review_page(review: CurveReview, data: object, target: object) -> Page:
    curve = review._curve
    key_figures, asked = _shares(curve), []
    if review.risk is not None:
        key_figures["The book's volatility a period"] = f"{review.risk.volatility:,.6g}"
        asked.append(_book(review.risk))
    if review.hedge is not None:
        key_figures["Once hedged"] = f"{review.hedged_volatility:,.6g}"
        text = f"Adding these DV01s cancels {in_words(curve.names[: len(review.hedge)])}."
        asked.append(Section("Hedge", text, tables=[dv01_table(review.hedge)]))
    if review.hedge_weights is not None:
        names = in_words(curve.names[: len(review.hedge_weights) - 1])
        text = f"DV01s in these proportions have no exposure to {names}."
        asked.append(Section("Factor-neutral weights", text, (), [fly_table(review.hedge_weights)]))
    return Page(_TITLE, key_figures, asked + _curve_sections(curve, review.rich_cheap))


def curve_page(curve: Curve, data: object, target: object) -> Page:
    return Page(_TITLE, _shares(curve), _curve_sections(curve, curve.rich_cheap()))


def book_page(risk: CurveRisk, data: object, target: object) -> Page:
    key_figures = {
        "Volatility a period": f"{risk.volatility:,.6g}",
        "Volatility a year": f"{risk.annual_volatility:,.2f}",
    }
    return Page("Curve risk", key_figures, [_book(risk)])


def _shares(curve: Curve) -> dict[str, str]:
    shares = curve.variance_table()["share"][:3]
    return {f"Share of {name}": percent(share) for name, share in shares.items()}


def _book(risk: CurveRisk) -> Section:
    text = "A positive DV01 gains when its yield falls. The contributions sum to the volatility."
    return Section("Risk of the book", text, tables=[book_table(risk)])


def _curve_sections(curve: Curve, latest: pd.DataFrame) -> list[Section]:
    shocks = pd.concat([curve.shock(name) for name in curve.names[:3]], axis=1)
    sections = [
        Section(
            "Shapes",
            "How each yield moves, in basis points, when a component moves one standard deviation.",
            [Chart(all_extremes(shocks), [partial(plot.curve_shapes, curve)])],
            [share_table(curve), shock_table(curve)],
        ),
        Section(
            "Components through time",
            "The running sum of each component's moves about their mean, in basis points.",
            [scores_chart(curve.scores().cumsum())],
        ),
    ]
    if latest["residual"].notna().any():
        text = (
            "Each yield in the last row, less its fit on the components, in basis points. A yield "
            "above its fit is cheap. The verdict needs a z-score beyond 2."
        )
        alt = extremes(latest["residual"].rename("The residual"))
        chart = Chart(alt, [partial(plot.rich_cheap, curve)], 2.0)
        sections.append(Section("Rich and cheap", text, [chart], [rich_cheap_table(latest)]))
    return sections
