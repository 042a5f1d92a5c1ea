"""Sizes far above those of real tables, past which a file is refused before it fills the memory."""

from eigenpanel.errors import InputError

MAX_LINE_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 16 << 30
# Real tables shrink 3 to 30 times, and a run of one byte 1,000 times.
MAX_EXPANSION = 100
FREE_UNPACKED_BYTES = 256 << 20  # up to here, any expansion is allowed
MAX_NESTING = 3
# Text between the rows is looked at in Python, at microseconds a line and milliseconds a passage.
MAX_REMARKS = 100_000
MAX_INTERRUPTIONS = 20_000
MAX_PIVOT_CELLS = 250_000_000
MAX_SHEET_CELLS = 25_000_000
MAX_SHEET_MEMORY = 4 << 30
MAX_SHEET_SECONDS = 120


class TooLargeError(InputError):
    """A limit was passed, which is no reason to try the file's next table instead."""


def check_line_length(length: int) -> None:
    if length >= MAX_LINE_BYTES:
        raise TooLargeError(f"It has a line over the limit of {MAX_LINE_BYTES >> 20} MB.")
