"""A script that lists a workbook's sheets, or writes one of them as CSV.

It runs as a process of its own and imports nothing of the package. On a damaged workbook, or one
with a far-away cell, calamine can ask for terabytes and abort the process that it runs in.
"""

import csv
import json
import sys
from contextlib import suppress
from pathlib import Path


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return " ".join(str(cell).splitlines())  # so that a line's number is its row's


def main(book: str, memory: str, sheet: str = "", *rest: str) -> object:
    """The sheets' names; or, having written a sheet, whether it holds a fraction."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
    with Path(book).open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if not sheet:
        return names
    out, most_cells, decimal = rest
    grid = workbook.get_sheet_by_name(names[int(sheet)])
    if (grid.total_height + 1) * (grid.total_width + 1) > int(most_cells):
        sys.exit("over the limit")
    rows = [row if row.count("") < len(row) else [] for row in grid.to_python(False)]
    with Path(out).open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows([_text(cell, decimal) for cell in row] for row in rows)
    return any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)
