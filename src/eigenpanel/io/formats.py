"""From a path to one table, through whatever packs it. A format is known by its first bytes."""

import codecs
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import pyarrow as pa

from eigenpanel.errors import InputError, listing, printable
from eigenpanel.io.delimited import open_delimited
from eigenpanel.io.limits import MAX_NESTING, TooLargeError
from eigenpanel.io.parquet import open_parquet
from eigenpanel.io.plain import plain_text
from eigenpanel.io.roles import is_figure, mostly
from eigenpanel.io.scratch import Scratch
from eigenpanel.io.source import Options, Source, UnknownTableError, choice_note, matching_table
from eigenpanel.io.workbook import open_sheet, sheet_names

_CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


def open_source(name: str, options: Options, scratch: Scratch) -> Source:
    path = Path(name)
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped into it.")
        path = scratch.store(sys.stdin.buffer.read)
    elif path.is_fifo():
        with path.open("rb") as pipe:
            path = scratch.store(pipe.read)
    scratch.limit_by(path)
    return _open(path, options, scratch, 0)


def _open(path: Path, options: Options, scratch: Scratch, depth: int) -> Source:
    if depth > MAX_NESTING:
        raise TooLargeError(f"It is packed more than {MAX_NESTING} times over. Unpack it first.")
    with path.open("rb") as file:
        magic = file.read(8)
    if codec := next((name for start, name in _CODECS.items() if magic.startswith(start)), None):
        with pa.input_stream(path, compression=codec) as stream:
            return _open(scratch.store(stream.read), options, scratch, depth + 1)
    if magic.startswith(b"PAR1"):
        matching_table(1 if options.table is None else options.table, ["table 1"])
        return open_parquet(path, options)
    if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _open_zip(path, options, scratch, depth)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        return _open_workbook(path, options, scratch)
    if codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        with path.open(encoding=options.encoding, newline="") as text:
            path = scratch.store(lambda size: text.read(size).encode())
    return plain_text(path, options) or open_delimited(path, options)


def _open_workbook(path: Path, options: Options, scratch: Scratch) -> Source:
    return _choose("sheet", sheet_names(path), partial(open_sheet, path, scratch), options)


def _open_zip(path: Path, options: Options, scratch: Scratch, depth: int) -> Source:
    with _zip_errors():
        archive = scratch.enter_context(zipfile.ZipFile(path))
    scratch.check_room(sum(member.file_size for member in archive.infolist()))
    if _WORKBOOK_PARTS & set(archive.namelist()):
        return _open_workbook(path, options, scratch)
    # macOS adds a hidden twin of each file.
    names = [n for n in archive.namelist() if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."]

    def open_member(number: int, options: Options) -> Source:
        with _zip_errors(), archive.open(names[number]) as member:
            unpacked = scratch.store(member.read)
        return _open(unpacked, options, scratch, depth + 1)

    return _choose("file", names, open_member, options)


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _ZIP_ERRORS as error:
        raise InputError(f"It is not a readable zip archive ({printable(error)}).") from None


def _choose(
    kind: str, names: list[str], open_part: Callable[[int, Options], Source], options: Options
) -> Source:
    """The sheet or member that was asked for. "Sheet/Title" asks for a table stacked inside."""
    asked = options.table
    if not names:
        raise InputError("It is empty.")
    if asked is None:
        at, source = _first_table(kind, names, lambda number: open_part(number, options))
    else:
        inside = (i for i, name in enumerate(names) if str(asked).startswith(f"{name}/"))
        if (outer := next(inside, None)) is not None:
            at, asked = outer, str(asked)[len(names[outer]) + 1 :]
        elif len(names) == 1 and str(asked).casefold() != names[0].casefold():
            try:
                return open_part(0, options)
            except UnknownTableError:
                if str(asked).isdigit() or str(asked).casefold() not in names[0].casefold():
                    raise
                at, asked = 0, None
        else:
            at, asked = matching_table(asked, names), None
        source = open_part(at, replace(options, table=asked))
    return replace(source, notes=choice_note(kind, names, at) + source.notes)


def _first_table(
    kind: str, names: list[str], open_part: Callable[[int], Source]
) -> tuple[int, Source]:
    """Pass over covers and read-me files: a table has dated numbers, or two columns of numbers."""
    slight, errors = [], []
    for number, name in enumerate(names):
        try:
            source = open_part(number)
        except TooLargeError:
            raise
        except (InputError, UnicodeError) as error:
            errors.append((name, error))
            continue
        head = source.head
        series = [j for j in range(len(head.names)) if j not in head.dates]
        numeric = sum(mostly(is_figure, head.cells(j)) for j in series)
        if source.plain or numeric > (not head.dates) or (head.dates and len(head.sample) >= 20):
            passed = f"Found no table in {listing(names[:number])}."
            return number, replace(source, notes=(passed,) * bool(number) + source.notes)
        slight.append((number, source))
    if slight:
        return slight[0]
    name, problem = errors[0]
    if isinstance(problem, InputError) and len(names) > 1:
        raise InputError(f"No {kind} holds a table. Of {name!r}: {problem}")
    raise problem
