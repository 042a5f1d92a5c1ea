"""One self-contained HTML page for a result."""

import os
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenpanel.data.notes import notes_of
from eigenpanel.errors import InputError, printable
from eigenpanel.io.atomic import write_text
from eigenpanel.names import __version__
from eigenpanel.report.sections import PAGES


def write_report(
    result: Any,
    path: str | os.PathLike[str],
    data: object = None,
    target: object = None,
    *,
    command: str | None = None,
) -> None:
    """Write a page on a fitted model or another result. It needs no network and runs no script.

    Models keep no rows, so scores are drawn only if `data`, the X of the fit, is given. For a
    `PCR`, `target` adds what needs y as well.
    """
    if not (pages := [page for kind, page in PAGES.items() if isinstance(result, kind)]):
        kinds = ", ".join(kind.__name__ for kind in PAGES)
        raise InputError(f"A report is written for one of {kinds}, not {type(result).__name__}.")
    title, sections_of = pages[0]
    rows = None if getattr(data, "empty", False) else data  # a streamed file leaves only its notes
    templates = Environment(
        loader=PackageLoader("eigenpanel.report"), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("page.html").render(
        title=title,
        findings=result.findings(),
        sections=sections_of(result, rows, target),
        notes=[printable(note) for note in notes_of(data)],
        command=command,
        version=__version__,
    )
    write_text(path, page)
