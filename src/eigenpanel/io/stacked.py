"""The tables of a text file that holds several, one under another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenpanel.data.dates import DATE_SHAPE
from eigenpanel.errors import InputError
from eigenpanel.io.layout import Layout, find_layout
from eigenpanel.io.limits import MAX_INTERRUPTIONS, TooLargeError
from eigenpanel.io.lines import SAMPLE_LINES, filled_records, text_of
from eigenpanel.io.numbers import MISSING
from eigenpanel.io.roles import DATE_NAME, ID_NAME, is_figure, is_text, mostly

Flags = NDArray[np.bool_]


@dataclass(eq=False)
class Section:
    """One table. Positions count lines from 0."""

    title: str
    layout: Layout  # from its first few rows, with lines counted from `start`
    start: int
    stop: int
    page_breaks: list[tuple[int, int]] = field(default_factory=list)

    def body(self, lines: pa.Array, first: int) -> pa.Buffer:
        """Its text from line `first` on. Repeated headers are blanked, to keep line numbers."""
        kept = np.ones(max(self.stop - first, 0), bool)
        for start, stop in self.page_breaks:
            kept[start - first : stop - first] = False
        return text_of(pc.if_else(kept, lines[first : self.stop], pa.scalar("", lines.type)))


def layout_at(lines: pa.Array, start: int, stop: int, separator: str, above: int = 0) -> Layout:
    sample = lines[start : min(stop, start + SAMPLE_LINES)].to_pylist()
    return find_layout(filled_records([line + "\n" for line in sample], separator, above))


def find_sections(lines: pa.Array, first: Layout, separator: str) -> list[Section]:
    """A new header starts a new table, unless it repeats the last one above other dates."""
    sections = [Section(_title(first), first, 0, len(lines))]
    is_row, gaps = _rows_and_gaps(lines, first, separator)
    repeated = None
    starts = list(_headers(lines, gaps, first, separator))
    stops = [*(start for start, _ in starts[1:]), len(lines)]
    for (start, layout), stop in zip(starts, stops, strict=False):
        table, new = sections[-1], Section(_title(layout), layout, start, stop)
        if _is_alike(table, new):
            repeated = _repeats(lines, is_row, first, separator) if repeated is None else repeated
            if 2 * repeated[start:stop].sum() <= is_row[start:stop].sum():
                table.page_breaks.append((start, start + layout.last_line))
                table.stop = stop
                continue
        table.stop = start
        sections.append(new)
    return sections


def _title(layout: Layout) -> str:
    """The line above the names, unless it is a sentence."""
    title = ", ".join(filter(None, layout.titles[-1][1])) if layout.titles else ""
    return "" if title.endswith(".") and len(title) > 30 else title


def _matches(lines: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(lines, pattern).to_numpy(zero_copy_only=False)


def _rows_and_gaps(
    lines: pa.Array, first: Layout, separator: str
) -> tuple[Flags, NDArray[np.intp]]:
    """Which lines are rows of data, and the start and stop of each run of other text among them."""
    mark = re.escape(separator)
    pad, empty = r'[ "]*', rf'[\s"{mark}]*'
    marks = ".,".replace(separator, "")
    value = rf"(?:{DATE_SHAPE}|[-+(]?[{marks}]?\d[\d{marks}]*(?:e[-+]?\d+)?[%)]?){pad}"
    leading = rf'^(?:[ "\d]*{mark}){{{min(first.margin, 100)}}}'
    before = (leading if first.head.dates[:1] == (0,) else f"(?:^|{mark})") + pad
    is_row = _matches(lines, rf"(?i){before}{value}(?:{mark}|$)")
    is_row &= ~pc.equal(lines, lines[first.names_line - 1]).to_numpy(zero_copy_only=False)
    is_row[: first.last_line] = False
    filled = np.flatnonzero(~_matches(lines, f"^{empty}$"))
    filled = filled[filled >= first.last_line]
    other = ~is_row[filled]
    # A date alone on its line is a title if a header follows.
    before_text = np.flatnonzero(other[1:] & ~other[:-1])
    lone = rf'^{empty}(?:"[^"]*"|[^{mark}]*){empty}$'
    other[before_text] = _matches(lines.take(filled[before_text]), lone)
    edges = np.flatnonzero(np.diff(other, prepend=False, append=False))
    return is_row, np.append(filled, len(lines))[edges].reshape(-1, 2)


def _headers(
    lines: pa.Array, gaps: NDArray[np.intp], first: Layout, separator: str
) -> Iterator[tuple[int, Layout]]:
    """The gaps that hold a header, each by its start and the layout that begins there."""
    known: dict[tuple[object, ...], Layout | None] = {}
    for (start, stop), end in zip(gaps.tolist(), [*gaps[1:, 0], len(lines)], strict=False):
        start = max(start, stop - SAMPLE_LINES // 2) if stop < len(lines) else start
        text = lines[start - 1 : min(stop + 1, start + SAMPLE_LINES)].to_pylist()
        after_blank = not text[0].strip(f' "{separator}')
        key = (after_blank, *text[1 : 1 + stop - start], _digits(text[-1]))
        if key not in known:
            if len(known) == MAX_INTERRUPTIONS:
                raise TooLargeError(f"Text interrupts its rows over {MAX_INTERRUPTIONS:,} times.")
            try:
                layout = layout_at(lines, start, min(stop + 10, end), separator)
                found = start + layout.names_line <= stop and _is_header(layout, first, after_blank)
            except InputError:
                found = False
            known[key] = layout if found else None
        if (header := known[key]) is not None:
            yield start, header


def _is_header(layout: Layout, first: Layout, after_blank: bool) -> bool:
    """A damaged row must stay in its table, to be refused with its line."""
    head = layout.head
    names = [name for name in head.names[1:] if name]
    if head.names == first.head.names:
        return True
    if not any(is_figure(cell) for row in head.sample for cell in row[1:]):
        return False
    if len(set(names) - MISSING) < max(len(names), 1):
        return False
    if any(map(DATE_NAME.fullmatch, head.names)) or (layout.titles and head.dates):
        return True
    return not mostly(is_figure, names) and bool(after_blank or layout.titles or not head.names[0])


def _digits(line: str) -> int:
    """The length of a line's leading digits, which tells YYYYMM from YYYY."""
    text = line.lstrip(' "')
    length = len(text) - len(text.lstrip("0123456789"))
    return length if length in (4, 6, 8) else 0


def _is_alike(table: Section, new: Section) -> bool:
    """Whether the names and the kind of date agree, and the titles but for a page number."""
    titles = {re.sub(r"\d+", "", title) for title in (table.title, new.title) if title}
    heads = table.layout.head, new.layout.head
    kinds = {_digits(row[0]) for head in heads for row in head.sample[:1] if 0 in head.dates}
    same = heads[0].names == heads[1].names and table.layout.margin == new.layout.margin
    return same and len(titles) < 2 and len(kinds) < 2


def _repeats(lines: pa.Array, is_row: Flags, first: Layout, separator: str) -> Flags:
    """Which rows have the date and the other labels of an earlier row."""
    head, mark = first.head, re.escape(separator)
    labels = [
        j
        for j, name in enumerate(head.names[:10])
        if j in head.dates or ID_NAME.fullmatch(name) or is_text(head.cells(j))
    ]
    cell = rf'(?:"[^"]*"|[^{mark}])*'
    pattern = (
        rf"^(?P<labels>{cell}(?:{mark}{cell}){{{min(first.margin + max(labels, default=0), 20)}}})"
    )
    keys = pc.struct_field(pc.extract_regex(lines.filter(is_row), pattern), [0])
    repeated = np.zeros(len(lines), bool)
    repeated[is_row] = keys.to_pandas().duplicated().to_numpy()
    return repeated
