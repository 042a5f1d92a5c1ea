"""What the figures share: colours, axes, and labels that stay text."""

from collections.abc import Iterable
from functools import cache
from os.path import commonprefix
from typing import Any, TypeVar

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import get_font_names

from eigenpanel.errors import InputError, label

T = TypeVar("T")

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7"  # Okabe and Ito's, for colour-blind readers
GREY = "#B4B9BF"
PALE = "#BBD7EA"
INK = "#3B424A"

# matplotlib's own font has no Japanese, Chinese or Korean.
_EAST_ASIAN = (
    *("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Microsoft YaHei", "Malgun Gothic"),
    *("Arial Unicode MS", "Droid Sans Fallback"),
)


def expected(result: object, kind: type[T]) -> T:
    if not isinstance(result, kind):
        raise InputError(f"Expected a {kind.__name__}, not {type(result).__name__}.")
    return result


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # a report needs no window, and so no pyplot

        ax = pyplot.subplots(figsize=(8, 3.5), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour(component: int) -> str:
    return COLOURS[(component - 1) % len(COLOURS)]


def zero_line(ax: Axes) -> None:
    ax.axhline(0, color=INK, linewidth=0.6)


def in_percent(axis: Any) -> None:
    axis.set_major_formatter(
        lambda share, _: f"{round(100 * share, 8):zg}%".replace("-", "\N{MINUS SIGN}")
    )


def legend_above(ax: Axes, columns: int = 4) -> None:
    spacing: dict[str, Any] = {"borderaxespad": 0, "columnspacing": 1.2, "handlelength": 1.4}
    legend = ax.legend(
        frameon=False, ncols=columns, loc="lower right", bbox_to_anchor=(1, 1), **spacing
    )
    for text in legend.get_texts():
        text.set(**plain())


def plain() -> dict[str, Any]:
    """The properties of the user's own text: no mathematics, and any script that is installed."""
    family = [*rcParams["font.family"], *_installed_east_asian()]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


@cache
def _installed_east_asian() -> list[str]:
    installed = set(get_font_names())
    return [name for name in _EAST_ASIAN if name in installed][:1]


def shortened(name: object) -> str:
    text = label(name)
    most = 18 if text.isascii() else 12  # other scripts may be twice as wide
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def short_names(labels: Iterable[object]) -> list[str]:
    """Long names often share their start and their end, which then tell nothing apart.

    >>> short_names([f"Market yield at {years} years, constant maturity" for years in (2, 10)])
    ['…2…', '…10…']
    """
    texts = [label(name) for name in labels]
    if len(set(names := [shortened(text) for text in texts])) >= len(set(texts)):
        return names
    start = len(commonprefix(texts))  # noqa: RUF071
    end = len(commonprefix([text[start:][::-1] for text in texts]))  # noqa: RUF071
    cores = (text[start : len(text) - end] for text in texts)
    return [f"{'…' * bool(start)}{shortened(core)}{'…' * bool(end)}" for core in cores]
