"""One series per ticker, out of tables that have several fields for each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eigenpanel.errors import InputError, listing
from eigenpanel.io.source import Levels

# These match names as `_plain` leaves them. The closes are in order of preference.
_CLOSES = (
    r"adj(usted)?(clos(e|ing)(price)?|price|last)?|(close|price)adj(usted)?",
    r"(px|tr|trade)?(price)?clos(e|ing)(price)?|closelast",
    r"(px)?last(price)?|(px)?settle|prc(c[dm])?|trdprc1|schluss(kurs)?",
    r"price",
)
_ANY_CLOSE = re.compile("|".join(_CLOSES))
_NOT_PLAIN = re.compile(r"^\d\. |[\W_]")
_OTHER_BARS = re.compile(r"(?:px)?(?:(open|high|low)(?:price)?|(vol)(?:ume)?)")
_FIELD = r"(?i:open|high|low|(?:adj(?:usted)?\.?[ _]?)?close|adjusted|volume)"
_TWO_PARTS = (
    re.compile(r"\('(.*)', '(.*)'\)"),  # as pandas flattens two levels
    re.compile(rf"(.+?)[._ ]({_FIELD})"),
    re.compile(rf"({_FIELD})[._ ](.+)"),
)


@dataclass(frozen=True, eq=False)
class Pick:
    positions: dict[str, int]  # of the columns that are kept, by their new name
    field: str | None = None
    notes: tuple[str, ...] = ()


def flat_names(levels: Levels) -> list[str]:
    """One name per column, from the levels that tell the columns apart.

    >>> flat_names([("US", "rate", "2Y"), ("UK", "rate", "5Y")])
    ['US 2Y', 'UK 5Y']
    """
    varied = [level for level in zip(*levels, strict=True) if len(set(level)) > 1]
    if not varied:
        return [parts[0] for parts in levels]
    return [" ".join(filter(None, parts)) for parts in zip(*varied, strict=True)]


def split_names(names: Sequence[str]) -> Levels:
    """Names such as 'AAPL.Close' as ticker and field, if all are of one such form."""
    for form in _TWO_PARTS:
        if all(map(form.fullmatch, names)):
            return [match.groups() for name in names if (match := form.fullmatch(name))]
    return [(name,) for name in names]


def is_adjusted(field: str) -> bool:
    return _close_rank(field) == 0


def is_close(field: str) -> bool:
    return _close_rank(field) is not None


def pick_field(levels: Levels, asked: str | None, stem: str, *, joining: bool) -> Pick | None:
    """The field asked for, or else the adjusted close, or else the close. None keeps everything.

    A lone ticker is named by `stem`, and keeps its other fields unless it is `joining` others.
    """
    by_level = [list(dict.fromkeys(level)) for level in zip(*levels, strict=True)]
    rankings = [{f: r for f in level if (r := _rank(f, asked)) is not None} for level in by_level]
    at = max((i for i, ranks in enumerate(rankings) if ranks), default=None)
    if at is None:
        fields = [] if asked is None else next(filter(_is_bars, by_level), [])
        if asked is not None and (fields or not joining):
            raise InputError(
                f"There is no field {asked!r}. Give --field (field= in read_table) one of "
                f"{listing(fields or by_level[-1], 12)}."
            )
        return None
    fields, ranks = by_level[at], rankings[at]
    tickers = [parts[:at] + parts[at + 1 :] for parts in levels]
    alone = len(set(tickers)) == 1
    if asked is None and (not (joining and _is_bars(fields)) if alone else len(fields) == 1):
        return None
    best: dict[tuple[str, ...], int] = {}
    for _, j in sorted(
        (ranks[parts[at]], j) for j, parts in enumerate(levels) if parts[at] in ranks
    ):
        best.setdefault(tickers[j], j)
    order = list(dict.fromkeys(tickers))
    names = dict(zip(order, [stem] if alone else flat_names(order), strict=True))
    taken = list(dict.fromkeys(levels[j][at] for j in best.values()))
    notes = [f"Took the field {', or else '.join(map(repr, taken))}."]
    if others := [field for field in fields if field not in taken]:
        notes[0] += f" --field chooses among the others: {listing(others, 10)}."
    if lacking := [names[ticker] for ticker in order if ticker not in best]:
        notes.append(f"Left out {listing(lacking)}, without that field.")
    notes += mixed_closes({names[ticker]: levels[j][at] for ticker, j in best.items()})
    return Pick({names[t]: best[t] for t in order if t in best}, taken[0], tuple(notes))


def mixed_closes(fields: dict[str, str]) -> list[str]:
    """A note if only some of the tickers, which are the keys, have an adjusted close."""
    plain = [name for name, field in fields.items() if not is_adjusted(field)]
    if 0 < len(plain) < len(fields):
        return [f"Adjusted closes are mixed with ones that may be unadjusted: {listing(plain)}."]
    return []


def _plain(name: str) -> str:
    """'5. Adjusted_Close' becomes 'adjustedclose'."""
    return _NOT_PLAIN.sub("", name.casefold())


def _close_rank(field: str) -> int | None:
    if not _ANY_CLOSE.fullmatch(plain := _plain(field)):
        return None
    return next(i for i, close in enumerate(_CLOSES) if re.fullmatch(close, plain))


def _kind(field: str) -> str | None:
    """The part of a price bar that a field is, in whichever vendor's spelling."""
    if is_close(field):
        return "adjusted" if is_adjusted(field) else "close"
    match = _OTHER_BARS.fullmatch(_plain(field))
    return match and (match[1] or match[2])


def _rank(field: str, asked: str | None) -> int | None:
    """How well a field answers the request: the lower the better, and None for not at all."""
    if asked is None:
        return _close_rank(field)
    if field == asked or _plain(field) == _plain(asked) != "":
        return -2 if field == asked else -1
    return (_close_rank(field) or 0) if _kind(field) == (_kind(asked) or "") else None


def _is_bars(fields: Iterable[str]) -> bool:
    """Whether these are one ticker's prices, and not a table with a series named 'Price'."""
    kinds = [_kind(field) for field in fields]
    known = 2 * kinds.count(None) < len(kinds) or {"high", "low"} <= set(kinds)
    return known and ("close" in kinds or "adjusted" in kinds)
