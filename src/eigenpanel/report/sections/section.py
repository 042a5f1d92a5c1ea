"""One part of a page: a heading, a few words, and a figure or a table."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenpanel.report.tables.text import TextTable


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figure: str = ""  # SVG, in base 64
    table: TextTable | None = None


def svg(panels: int, height: float, draw: Callable[[Axes, int], object]) -> str:
    """Panels one above the other, each `height` inches high. `draw` gets their numbers from 1."""
    figure = Figure(figsize=(8, 0.5 + height * panels), layout="constrained")
    for i, ax in enumerate(figure.subplots(panels, sharex=True, squeeze=False)[:, 0], start=1):
        draw(ax, i)
        ax.label_outer()
    figure.align_ylabels()
    stream = io.BytesIO()
    # Text stays text, so the browser draws any script, whatever glyphs matplotlib's font lacks.
    with (
        rc_context({"svg.fonttype": "none", "svg.hashsalt": "eigenpanel"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return b64encode(stream.getvalue()).decode()
