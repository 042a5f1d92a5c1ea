"""The page of forecasts."""

from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.report import plot
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.forecast import accuracy_table, recent_table

_MOST_DRAWN = 6
_ACCURACY = (
    "R-squared is the share of the benchmark's squared error that the factors remove. The "
    "Diebold-Mariano test (DM) asks whether the two are equally accurate. The Clark-West test (CW) "
    "asks whether the factors carry any information, so it can reject even when estimating their "
    "slopes costs more than they give. Both allow for overlapping outcomes. The live forecast is "
    "made from the last row."
)
_FIGURES = (
    "Above, each forecast and its outcome, at the origin. Below, the benchmark's squared errors "
    "less the forecasts', summed through time: the line rises while the factors help."
)


def forecast_sections(result: Forecast, data: object, target: object) -> list[Section]:
    recent = recent_table(result)
    accuracy = Section("Accuracy", _ACCURACY, table=accuracy_table(result))
    return [accuracy, _figures(result), Section(recent.title, "", table=recent)]


def forecasts_sections(result: Forecasts, data: object, target: object) -> list[Section]:
    text = _ACCURACY + f" The first {_MOST_DRAWN} are drawn." * (len(result) > _MOST_DRAWN)
    accuracy = Section("Accuracy", text, table=accuracy_table(result))
    return [accuracy, *map(_figures, result.forecasts[:_MOST_DRAWN])]


def _figures(result: Forecast) -> Section:
    figure = svg(2, 2.2, lambda ax, i: (plot.forecasts, plot.gain)[i - 1](result, ax))
    return Section(f"Forecasts of {result.subject}", _FIGURES, figure)
