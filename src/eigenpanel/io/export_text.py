"""Labels that stay text when a spreadsheet opens a CSV file."""

import pyarrow as pa
from pyarrow import compute

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def inert_table(table: pa.Table) -> pa.Table:
    """A name or a cell that would run as a formula, even in quotes, gets an apostrophe.

    >>> inert_table(pa.table({"@a": ["=1+1", "-5", "a=b", None], "b": [-1, 0, 1, 2]})).to_pydict()
    {"'@a": ["'=1+1", '-5', 'a=b', None], 'b': [-1, 0, 1, 2]}
    """
    names = _inert(pa.array(table.column_names)).to_pylist()
    texts = pa.string(), pa.large_string()
    return pa.table([_inert(c) if c.type in texts else c for c in table.columns], names)


def _inert(texts: pa.Array) -> pa.Array:
    formula, number = (compute.match_substring_regex(texts, form) for form in (_FORMULA, _NUMBER))
    marked = compute.utf8_replace_slice(texts, 0, 0, "'")
    return compute.if_else(compute.and_not(formula, number), marked, texts)
