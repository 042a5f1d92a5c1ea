"""The table of a file's series."""

import pandas as pd

from eigenpanel.errors import label
from eigenpanel.models.inspection import Inspection
from eigenpanel.report.tables.text import MOST_SERIES, Format, TextTable, as_text, figures


def inspection_tables(found: Inspection) -> list[TextTable]:
    table = found.series_table()
    formats: dict[str, Format] = dict.fromkeys(
        ("First", "Last"), lambda x: "" if pd.isna(x) else label(x)
    )
    formats |= {"Missing": "{:,}".format, "Lowest": figures, "Highest": figures}
    footnote = f"The first {MOST_SERIES} of {len(table):,}." if len(table) > MOST_SERIES else ""
    return [as_text("Series", "Name", table[:MOST_SERIES], formats, footnote)]
