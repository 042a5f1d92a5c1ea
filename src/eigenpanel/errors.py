"""What eigenpanel raises and warns, and how its messages name things."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """The data or an option cannot give a right answer. The message names the remedy."""


class InputTypeError(InputError, TypeError):
    """An `InputError` about a value's type, which scikit-learn expects as a `TypeError`."""


class NotOfferedError(InputError, AttributeError):
    """A method that these options rule out. `hasattr` then says no, as scikit-learn expects."""


class NotStreamableError(InputError):
    """Reading in chunks might not give the answer that reading whole does."""


class DataWarning(UserWarning):
    """The result is right, but something about the data deserves a look."""


def listing(labels: Iterable[object], most: int = 6) -> str:
    """Quote labels for a message, leaving out the end of a long list.

    >>> listing(["a", 7, "c"], most=2)
    "'a', 7 and 1 more"
    """
    rest = iter(labels)
    shown = ", ".join(
        repr(str(x)) if isinstance(x, str) else printable(x) for x in islice(rest, most)
    )
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def close_to(name: object, labels: Iterable[object]) -> list[object]:
    """The labels that a mistyped name may mean, in any letter case.

    >>> close_to("indpr", ["INDPRO", "UNRATE"])
    ['INDPRO']
    """
    folded = {str(x).casefold(): x for x in labels}
    return [folded[key] for key in get_close_matches(str(name).casefold(), folded)]


def counted(number: int, noun: str) -> str:
    """A number and its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(label: object) -> str:
    r"""A label with its control characters spelled out, so that it cannot steer a terminal.

    >>> printable("a\x1b[31m")
    'a\\x1b[31m'
    """
    return "".join(
        c if c.isprintable() or c == "\N{IDEOGRAPHIC SPACE}" else repr(c)[1:-1] for c in str(label)
    )


def label(name: object) -> str:
    """A row or column label for a table: printable, and a date without its midnight."""
    return printable(name).removesuffix(" 00:00:00")
