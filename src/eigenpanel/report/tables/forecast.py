"""The tables of forecasts."""

from eigenpanel.models.forecast import Forecast, Forecasts
from eigenpanel.report.tables.text import Format, TextTable, aligned, as_text, or_blank

_RECENT = 6


def forecast_tables(result: Forecast) -> list[TextTable]:
    return [accuracy_table(result), recent_table(result)]


def forecasts_tables(result: Forecasts) -> list[TextTable]:
    return [accuracy_table(result)]


def accuracy_table(result: Forecast | Forecasts) -> TextTable:
    formats: dict[str, Format] = {"Horizon": str, "Outcomes": "{:,}".format}
    formats["R-squared"] = or_blank("{:z.2%}".format)
    formats |= dict.fromkeys(("DM p", "CW p"), or_blank("{:.3f}".format))
    formats["Live"] = or_blank("{:z.4g}".format)
    table = result.accuracy_table().reset_index("horizon")
    return as_text("Out of sample, against the benchmark", "Target", table, formats)


def recent_table(result: Forecast) -> TextTable:
    table = result.table().drop(columns="gain").tail(min(result.horizon, 2 * _RECENT) + _RECENT)
    formats = dict.fromkeys(("Forecast", "Benchmark", "Outcome"), or_blank(aligned(table.stack())))
    return as_text("The last forecasts", "Origin", table, formats)
