"""Numbers as people write them. One decimal mark is chosen for a whole file."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenpanel.core.arrays import Array
from eigenpanel.core.products import pass_cost
from eigenpanel.core.threads import in_parts
from eigenpanel.errors import InputError, listing
from eigenpanel.io.source import Where

_MARKERS: tuple[str, ...] = (
    "",
    ".",
    "..",
    "-",
    "--",
    "NA",
    "N/A",
    "#N/A",
    "#N/A N/A",
    "ND",
    "NaN",
    "NULL",
    "None",
)
_MARKERS += (":", "...", "\N{EN DASH}", "\N{EM DASH}", "n.a.", "N/D", "<NA>", "(NA)")
# A spreadsheet's errors, as it writes them to text.
_MARKERS += ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NV", "#N/B", "#N/D", "#WERT!")
_MARKERS += ("#N/A Field Not Applicable", "#N/A Invalid Security")
MISSING = {form for m in _MARKERS for form in (m, m.lower(), m.upper(), m.title())}
NULL_VALUES = sorted(MISSING)

_NUMBER_KINDS = (
    *(pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal),
    *(pa.types.is_boolean, pa.types.is_null),
)

# By decimal mark. Thousands are grouped by the other mark, an apostrophe or a space.
# In India, the groups before the last have two digits.
_NUMBER = {
    mark: rf"(?i)^[+-]?((([1-9]\d{{0,2}}([{other}]\d\d)*([{other}'’ ]\d{{3}})+|\d+)([{mark}]\d*)?"  # noqa: RUF001
    rf"|[{mark}]\d+)(e[+-]?\d+)?|inf(inity)?)$"
    for mark, other in (".,", ",.")
}
_MULTIPLES = {"[Kk]": "e3", "M": "e6", "B": "e9", "T": "e12"}
_MULTIPLE = r"\d ?[KkMBT]$"


def number_columns(
    columns: dict[str, pa.ChunkedArray],
    separator: str | None,
    decimal: str | None,
    where: Where | None,
) -> tuple[dict[str, pa.ChunkedArray], list[str]]:
    """The columns that hold mostly numbers, as float64, and notes on how they were read.

    A stray word in one is an error at `where`, or missing if there is no `where`.
    """
    texts = {name: _tidied(c) for name, c in columns.items() if pa.types.is_string(c.type)}
    mark = decimal or _decimal_mark(texts.values(), separator)
    numbers = {}
    for name, column in columns.items():
        if name not in texts:
            if pa.types.is_float64(column.type):
                numbers[name] = column
            elif any(is_kind(column.type) for is_kind in _NUMBER_KINDS):
                numbers[name] = column.cast(pa.float64(), safe=False)
        elif (parsed := _to_numbers(texts[name], mark)).null_count == texts[name].null_count:
            numbers[name] = parsed
        elif not is_words(column):
            numbers[name] = parsed
            if where:
                row = pc.index(pc.and_(texts[name].is_valid(), parsed.is_null()), True).as_py()
                raise InputError(f"{where(row)}: {_stray(column[row].as_py(), name, mark)}")
    notes = ["Read the comma as the decimal mark."] if mark == "," and not decimal else []
    for pattern, note in (
        ("%", "Dropped the % sign in {}, so 5% is 5."),
        (r"\d ?[KkMBT]\s*$", "Read K, M and B as thousands, millions and billions in {}."),
    ):
        if names := [n for n in texts if n in numbers and _has(columns[n], pattern)]:
            notes.append(note.format(listing(names)))
    return numbers, notes


def as_matrix(columns: Sequence[pa.ChunkedArray]) -> Array:
    """Columns of floats side by side, with no copy in between. A null becomes NaN."""
    # Arrow's pool has the pages that parsing has just let go of, where NumPy's would be fresh.
    memory = pa.allocate_buffer(8 * len(columns[0]) * len(columns))
    values = np.ndarray((len(columns[0]), len(columns)), np.float64, memory, order="F")

    def of_part(part: range) -> None:
        for j in part:
            chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in columns[j].chunks]
            np.concatenate(chunks, out=values[:, j])

    if values.size:  # short columns would only queue for the GIL
        in_parts(
            of_part, len(columns), pass_cost(len(values), len(columns), 0) * (len(values) > 10_000)
        )
    return values


def _stray(cell: str, name: str, mark: str) -> str:
    if re.fullmatch(r"[\d.,]+-", cell):
        return f"{cell!r} in column {name!r} is not a number. Put its minus sign in front."
    if re.fullmatch(r"[-+]?[\d.,]+", cell):
        return f"{cell!r} in column {name!r} is not a number with the decimal mark {mark!r}."
    return f"{cell!r} in column {name!r} is not a number. Correct it, or leave the cell empty."


def is_blank(column: pa.ChunkedArray) -> bool:
    cells = _tidied(column) if pa.types.is_string(column.type) else column
    return bool(cells.null_count == len(column))


def is_row_numbers(column: pa.ChunkedArray) -> bool:
    """Whether the cells are whole numbers that never repeat."""
    if pa.types.is_string(column.type):
        column = _tidied(column)
        whole = pc.all(pc.utf8_is_digit(column)).as_py()
    else:
        whole = pa.types.is_integer(column.type)
    return bool(whole) and pc.count_distinct(column).as_py() == len(column) - column.null_count


def is_words(column: pa.ChunkedArray) -> bool:
    """Whether most cells are numbers with neither decimal mark."""
    if not pa.types.is_string(column.type):
        return False
    # Columns of words are mostly a few words repeated, so each is judged once.
    cells, counts = pc.value_counts(column).flatten()
    text = _tidied(cells)
    numbers = counts.filter(pc.or_(_fits(text, "."), _fits(text, ",")))
    return 2 * _count(numbers) < _count(counts.filter(text.is_valid()))


def _tidied(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop padding, currency and percent signs; (1.5) is -1.5, 2K is 2e3 and a marker is null."""
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(text, pa.array(NULL_VALUES)), None, text)
    if not _has(text, r"[^0-9.,eE+-]"):
        return text
    for pattern, replacement in (
        (r"\p{Zs}*[\p{Sc}%]\p{Zs}*", ""),
        (r"\p{Zs}", " "),
        (r"^\x{2212}(.*)|^\((.*)\)$", r"-\1\2"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    # Whole numbers with M and no other multiple are tenors: 1M, 3M, 1Y.
    if _has(text, _MULTIPLE) and _has(text, r"^[-+\d.,]*(\d ?[KkB]|[.,]\d+ ?[MT]|\d{3})$"):
        for letter, exponent in _MULTIPLES.items():
            text = pc.replace_substring_regex(text, rf"(\d) ?{letter}$", rf"\1{exponent}")
    return text


def _has(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _decimal_mark(columns: Iterable[pa.ChunkedArray], separator: str | None) -> str:
    """The mark that more cells need. 1,234 and 1.234 fit either, so they have no vote."""
    # Commas between cells speak for a decimal point. Semicolons cast doubt on a point, too.
    suspect = {",": None, ";": "[.,]"}.get(separator or "", ",")
    votes, doubtful = {".": 0, ",": 0}, None
    for text in columns:
        point, comma = _fits(text, "."), _fits(text, ",")
        votes["."] += _count(pc.and_not(point, comma))
        votes[","] += _count(pc.and_not(comma, point))
        if suspect and not doubtful:
            either = text.filter(pc.and_(point, comma))
            either = either.filter(pc.match_substring_regex(either, suspect))
            doubtful = either[0].as_py() if len(either) else None
    if votes["."] == votes[","] and doubtful:
        raise InputError(
            f"In {doubtful!r} the mark may set off decimals or thousands. Give the decimal "
            "mark with --decimal (decimal= in read_table)."
        )
    return "," if votes[","] > votes["."] else "."


def _to_numbers(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Tidied text as float64, with null for each cell that is not a number."""
    text = pc.if_else(_fits(text, mark), text, None)
    text = pc.replace_substring_regex(text, rf"[^0-9A-Za-z+{mark}-]", "")
    return pc.cast(pc.replace_substring(text, ",", "."), pa.float64())


def _fits(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, _NUMBER[mark])


def _count(flags: pa.ChunkedArray) -> int:
    return pc.sum(flags).as_py() or 0
