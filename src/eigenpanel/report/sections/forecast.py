"""The page of forecasts."""

from functools import partial

from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.report import plot
from eigenpanel.report.sections.parts import Chart, Page, Section, all_extremes
from eigenpanel.report.tables.forecast import accuracy_table, recent_table
from eigenpanel.report.tables.text import or_blank

_TITLE = "Walk-forward forecasts"
_MOST_DRAWN = 6
_ACCURACY = (
    "R-squared is the share of the benchmark's squared error that the factors remove. The "
    "Diebold-Mariano test (DM) asks whether the two are equally accurate. The Clark-West test (CW) "
    "asks whether the factors carry any information, so it can reject even when estimating their "
    "slopes costs more than they give. Both allow for overlapping outcomes. The live forecast is "
    "made from the last row."
)
_CHARTS = (
    "Above, each forecast and its outcome, at the origin. Below, the benchmark's squared errors "
    "less the forecasts', summed through time: the line rises while the factors help."
)


def forecast_page(result: Forecast, data: object, target: object) -> Page:
    key_figures = {
        "Live forecast": or_blank("{:z.4g}".format)(result.live_forecast),
        "R-squared out of sample": or_blank("{:z.1%}".format)(result.r2_oos),
        "Clark-West p-value": or_blank("{:.3f}".format)(result.clark_west.p_value),
        "Outcomes": f"{result.n_outcomes:,}",
    }
    recent = recent_table(result)
    sections = [_history(result), _accuracy(result), Section(recent.title, "", tables=[recent])]
    return Page(_TITLE, {name: text for name, text in key_figures.items() if text}, sections)


def forecasts_page(result: Forecasts, data: object, target: object) -> Page:
    wins = sum(one.r2_oos > 0 for one in result)
    sections = [_accuracy(result), *map(_history, result.forecasts[:_MOST_DRAWN])]
    if len(result) > _MOST_DRAWN:
        sections.append(Section("The others", f"Only the first {_MOST_DRAWN} are drawn."))
    return Page(_TITLE, {"Cases that beat the benchmark": f"{wins:,} of {len(result):,}"}, sections)


def _accuracy(result: Forecast | Forecasts) -> Section:
    return Section("Accuracy", _ACCURACY, tables=[accuracy_table(result)])


def _history(result: Forecast) -> Section:
    alt = all_extremes(result.table().rename(columns=str.capitalize))
    panels = [partial(plot.forecasts, result), partial(plot.gain, result)]
    return Section(f"Forecasts of {result.subject}", _CHARTS, [Chart(alt, panels, 1.9)])
