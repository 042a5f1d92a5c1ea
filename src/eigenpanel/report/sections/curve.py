"""The pages of a yield curve and of a book's risk on it."""

import pandas as pd

from eigenpanel.models.curve import Curve
from eigenpanel.models.curve_risk import CurveRisk
from eigenpanel.models.reviews import CurveReview
from eigenpanel.report import plot
from eigenpanel.report.plot.pca import draw_scores
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.curve import (
    book_table,
    fly_table,
    rich_cheap_table,
    share_table,
    shock_table,
)


def curve_review_sections(review: CurveReview, data: object, target: object) -> list[Section]:
    sections = _curve_sections(review._curve, review.rich_cheap)
    if review.hedge_weights is not None:
        names = " and ".join(review._curve.names[: len(review.hedge_weights) - 1])
        text = f"DV01s in these proportions have no exposure to {names}."
        sections.append(
            Section("Factor-neutral weights", text, table=fly_table(review.hedge_weights))
        )
    return sections + ([] if review.risk is None else book_sections(review.risk, data, target))


def curve_sections(curve: Curve, data: object, target: object) -> list[Section]:
    return _curve_sections(curve, curve.rich_cheap())


def book_sections(risk: CurveRisk, data: object, target: object) -> list[Section]:
    text = "A positive DV01 gains when its yield falls. The contributions sum to the volatility."
    return [Section("Risk of the book", text, table=book_table(risk))]


def _curve_sections(curve: Curve, latest: pd.DataFrame) -> list[Section]:
    paths = curve.scores().cumsum()
    sections = [
        Section(
            "Shapes",
            "How each yield moves, in basis points, when a component moves one standard deviation.",
            svg(1, 3.2, lambda ax, _: plot.curve_shapes(curve, ax)),
            shock_table(curve),
        ),
        Section(
            "Components through time",
            "The running sum of each component's moves about their mean, in basis points.",
            svg(min(paths.shape[1], 3), 1.3, lambda ax, i: draw_scores(paths, ax, i)),
            share_table(curve),
        ),
    ]
    if latest["residual"].notna().any():
        text = (
            "Each yield in the last row, less its fit on the components, in basis points. A yield "
            "above its fit is cheap. The verdict needs a z-score beyond 2."
        )
        figure = svg(1, 2.2, lambda ax, _: plot.rich_cheap(curve, ax))
        sections.append(Section("Rich and cheap", text, figure, rich_cheap_table(latest)))
    return sections
