"""A chart as an image that a page can hold."""

import io
import warnings
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from eigenpanel.report.plot.style import INK
from eigenpanel.report.sections.parts import Chart

_WIDE, _NARROW = 9.0, 4.4  # inches: the page's column, and half of that or a phone
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "path.simplify_threshold": 0.25,
    "savefig.dpi": 144,  # of heat maps and clouds of dots
    "svg.fonttype": "none",  # text stays text, so the browser draws any script
    "svg.hashsalt": "eigenpanel",  # the same result gives the same bytes
}


@dataclass(frozen=True)
class Image:
    alt: str
    narrow: str  # SVG, in base 64
    wide: str | None  # the same laid out again, since shrinking it would make the text too small


def image_of(chart: Chart, *, wide: bool) -> Image:
    """It looks the same whatever the caller's matplotlib settings, which are put back."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        count = len(chart.panels)
        figure = Figure((_NARROW, 0.3 + chart.height * count), layout="compressed")
        column = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
        for draw, ax in zip(chart.panels, column, strict=True):
            draw(ax)
            ax.label_outer()
        figure.align_ylabels()
        return Image(chart.alt, _svg(figure, _NARROW), _svg(figure, _WIDE) if wide else None)


def _svg(figure: Figure, width: float) -> str:
    figure.set_figwidth(width)
    figure.savefig(stream := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return b64encode(stream.getvalue()).decode()
