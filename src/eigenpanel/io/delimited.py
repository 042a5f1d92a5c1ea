"""The cells of a delimited text file, parsed by Arrow."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from eigenpanel.data.dates import looks_like_a_date
from eigenpanel.errors import InputError, counted
from eigenpanel.io import lines as text_lines
from eigenpanel.io.header import Record
from eigenpanel.io.layout import Layout, find_layout
from eigenpanel.io.limits import MAX_LINE_BYTES, MAX_REMARKS, TooLargeError
from eigenpanel.io.lines import Text, all_lines, first_lines, lines_of, records, stream_of
from eigenpanel.io.numbers import NULL_VALUES
from eigenpanel.io.roles import ID_NAME, is_figure, is_text, mostly
from eigenpanel.io.source import Body, Options, Source, choice_note, matching_table
from eigenpanel.io.stacked import find_sections, layout_at


def open_delimited(path: Path, options: Options, separator: str | None = None) -> Source:
    """Only the first lines are read here, unless `options` ask for a table further down."""
    text: Text = path
    sample = first_lines(text)
    separator = separator or text_lines.find_separator(sample)
    if separator == " ":
        text = text_lines.text_of(text_lines.spaces_to_tabs(all_lines(text)))
        sample, separator = first_lines(text), "\t"
    layout = find_layout(text_lines.filled_records(sample, separator), options.digit_names)
    preamble = "".join(sample[: layout.last_line])
    # Arrow would take 0005 for 5, and 1.234 for a fraction where it may be a thousand.
    as_text = options.digit_names or options.decimal == "," or separator == ";"
    table = _Table(text, layout, separator, as_text)
    if options.table is not None:
        table = table.section(options.table)
    head = table.layout.head
    return Source(head, table.read, separator, preamble=preamble, read_text=table.read_text)


@dataclass(frozen=True, eq=False)
class _Table:
    text: Text
    layout: Layout
    separator: str
    as_text: bool  # whether even clean numbers are left as they are written
    above: int = 0  # the lines of the file that come before `text`
    alone: bool = False  # whether `text` is known to hold no other table
    notes: tuple[str, ...] = ()
    block: int = MAX_LINE_BYTES  # parsed at a time, and no shorter than a line

    def read(self, wanted: list[int]) -> Body:
        """Clean numbers are converted as they are parsed. If any is not, all come as text.

        One cell may show that "1.234" in another is a thousand, so they cannot be judged apart.
        """
        if line := text_lines.cut_inside_quotes(self.text, self.separator):
            raise InputError(f"Line {self.above + line} ends inside quotes. Complete or remove it.")
        head = self.layout.head
        text = dict.fromkeys(wanted, pa.string())
        labels = {j for j in wanted if j in head.dates or ID_NAME.fullmatch(head.names[j])}
        series = [
            j for j in wanted if head.names[j] and j not in labels and not is_text(head.cells(j))
        ]
        # Numbers all the way down prove that no header follows, unless the names are numbers too.
        provable = series and not mostly(is_figure, [head.names[j] for j in series])
        if not self.as_text and (self.alone or provable):
            with suppress(pa.ArrowInvalid):
                return self._parse(text | dict.fromkeys(series, pa.float64()))
        if not self.alone:
            return self.section(1).read(wanted)
        try:
            return self._parse(text)
        except pa.ArrowInvalid:
            self._refuse_misfit()
            raise

    def read_text(self, text: pa.Buffer, wanted: list[int]) -> Body:
        """Small blocks stay in the cache, and share a short text out evenly among the threads."""
        return replace(self, text=text, block=max(1 << 20, self.layout.width << 10)).read(wanted)

    def section(self, asked: str | int) -> "_Table":
        """One of the tables that the text may hold."""
        lines = all_lines(self.text)
        sections = find_sections(lines, self.layout, self.separator)
        names = [section.title or f"table {i}" for i, section in enumerate(sections, 1)]
        at = matching_table(asked, names)
        chosen, layout = sections[at], self.layout
        notes = choice_note("table", names, at)
        if chosen.page_breaks:
            notes += (f"Read on past {counted(len(chosen.page_breaks), 'repeat')} of the header.",)
        if not notes:
            return replace(self, alone=True)
        if at:
            layout = layout_at(lines, chosen.start, chosen.stop, self.separator, chosen.start)
        text = chosen.body(lines, layout.last_line)
        return replace(
            self, text=text, layout=layout, above=layout.last_line, alone=True, notes=notes
        )

    def _parse(self, types: dict[int, pa.DataType]) -> Body:
        remarks: list[bool] = []  # for each line of another width, whether it says something

        def on_misfit(row: arrow_csv.InvalidRow) -> str:
            found = text_lines.filled_records([row.text], self.separator)
            remarks.append(bool(found))
            damaged = found and self._has_data(found[0][1])
            return "error" if damaged or len(remarks) > MAX_REMARKS else "skip"

        try:
            table = self._arrow(types, on_misfit if self.alone else None)
        except pa.ArrowInvalid as error:
            if self.alone or "CSV parse error" not in str(error):
                raise
            # Arrow prints a traceback if a line that it hands to Python is not UTF-8.
            text_lines.check_decodes(self.text)
            table = self._arrow(types, on_misfit)
        finally:
            if len(remarks) > MAX_REMARKS:
                raise TooLargeError(f"Over {MAX_REMARKS:,} of its lines are not rows of the table.")
        return Body(
            table.columns, self._line_of, len(self.layout.titles) + sum(remarks), self.notes
        )

    def _arrow(
        self, types: dict[int, pa.DataType], on_misfit: Callable[[arrow_csv.InvalidRow], str] | None
    ) -> pa.Table:
        layout = self.layout
        return arrow_csv.read_csv(
            stream_of(self.text),
            arrow_csv.ReadOptions(
                skip_rows=layout.last_line - self.above,
                column_names=[str(j - layout.margin) for j in range(layout.width)],
                block_size=self.block,
            ),
            arrow_csv.ParseOptions(delimiter=self.separator, invalid_row_handler=on_misfit),
            arrow_csv.ConvertOptions(
                include_columns=[str(j) for j in types],
                column_types={str(j): kind for j, kind in types.items()},
                null_values=NULL_VALUES,
            ),
        )

    def _has_data(self, cells: list[str]) -> bool:
        """Whether a line of the wrong length is a damaged row, and not a remark like a footer."""
        cells, dates = cells[self.layout.margin :], self.layout.head.dates
        if dates[:1] == (0,):
            cells = cells[:1]
        dated = any(looks_like_a_date(cells[j]) for j in dates if j < len(cells))
        return dated or any(map(is_figure, cells))

    def _records(self) -> Iterator[Record]:
        """This reads the text again, cell by cell, so it is for error messages."""
        found = records(lines_of(self.text), self.separator, self.above)
        return (record for record in found if record[0] > self.layout.last_line)

    def _refuse_misfit(self) -> None:
        line, width = 0, self.layout.width
        for line, cells in self._records():
            if len(cells) != width and self._has_data(cells):
                raise InputError(
                    f"Line {line} has {counted(len(cells), 'cell')} but the header has "
                    f"{width}. Complete or remove that line."
                )
        if not line:
            raise InputError("It has a header but no rows.")

    def _line_of(self, row: int) -> str:
        lines = (line for line, cells in self._records() if len(cells) == self.layout.width)
        return f"Line {next(islice(lines, row, None), '?')}"
