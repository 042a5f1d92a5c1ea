"""One self-contained HTML page for a result."""

import os
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenpanel.errors import label, printable
from eigenpanel.io.atomic import write_text
from eigenpanel.names import __version__
from eigenpanel.report.drawing import Image, image_of
from eigenpanel.report.sections import PAGES
from eigenpanel.report.sections.parts import Section
from eigenpanel.report.subject import Subject


def write_report(
    result: Any,
    path: str | os.PathLike[str],
    data: object = None,
    target: object = None,
    *,
    about: str | None = None,
    command: str | None = None,
) -> None:
    """Write a page on a fitted model or another result. It needs no network and runs no script.

    Models keep no rows, so scores, intervals and unusual rows are shown only if `data`, the X of
    the fit, is given. For a `PCR`, `target` adds what needs y as well. `about` names the data
    under the heading, and `command` is quoted as the way to reproduce the page.
    """
    write_text(path, page_of(Subject(result, data, target, command), about))


def page_of(subject: Subject, about: str | None) -> str:
    page = subject.made_by(PAGES)
    templates = Environment(
        loader=PackageLoader("eigenpanel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        page=page,
        about=list(map(printable, filter(None, [about, _span(subject.rows)]))),
        findings=list(map(printable, subject.findings)),
        sections=[(section, _images(section)) for section in page.sections],
        steps=list(map(printable, subject.steps)),
        invocation=subject.invocation,
        version=__version__,
    )


def _images(section: Section) -> list[Image]:
    alone = sum(not chart.wide for chart in section.charts) == 1
    return [image_of(c, wide=alone if c.wide is None else c.wide) for c in section.charts]


def _span(rows: object) -> str | None:
    if isinstance(rows, pd.DataFrame) and isinstance(rows.index, pd.DatetimeIndex | pd.PeriodIndex):
        return f"{label(rows.index.min())} to {label(rows.index.max())}"
    return None
