"""Several files as one frame, joined by date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from eigenpanel.errors import InputError, counted, listing, printable
from eigenpanel.io.fields import mixed_closes


@dataclass(frozen=True, eq=False)
class Part:
    """What one file gave. Its frame's notes do not name it."""

    name: str
    stem: str
    frame: pd.DataFrame


def join(parts: Sequence[Part]) -> pd.DataFrame:
    """Series of one name become one if they continue each other, else each takes its stem."""
    by_name: dict[str, list[tuple[Part, pd.Series]]] = {}
    for part in parts:
        for name, series in on_plain_dates(part).items():
            by_name.setdefault(name, []).append((part, series))
    columns, codes, stacked, renamed = dict[str, pd.Series](), dict[str, int](), [], []
    for name, pieces in by_name.items():
        found = {name: pieces[0]}
        if len(pieces) > 1 and (whole := _continued([s for _, s in pieces])) is not None:
            found = {name: (pieces[-1][0], whole)}
            stacked.append(name)
        elif len(pieces) > 1:
            found = {
                p.stem if p.frame.shape[1] == 1 else f"{p.stem} {name}": (p, s) for p, s in pieces
            }
            renamed.append(name)
            if (
                len(found) < len(pieces)
                or any(new != name and new in by_name for new in found)
                or columns.keys() & found
            ):
                raise InputError(
                    f"The files {listing(part.name for part, _ in pieces)} have different series "
                    f"named {name!r}, and their names do not tell them apart. Rename a file."
                )
        for new, (part, series) in found.items():
            columns[new] = series
            if code := part.frame.attrs.get("codes", {}).get(name):
                codes[new] = code
    frame = (
        pd.concat(columns, axis=1, sort=False).sort_index().rename_axis(parts[0].frame.index.name)
    )
    notes = merged_notes(parts)
    if stacked:
        notes.append(f"Stacked the files' rows of {listing(stacked)}, which continue each other.")
    if renamed:
        notes.append(
            f"Several files have {listing(renamed)}, so those series took their file's name."
        )
    fields = {part.name: part.frame.attrs["field"] for part in parts if "field" in part.frame.attrs}
    frame.attrs = {"notes": (*notes, *mixed_closes(fields)), "codes": codes}
    if fields:
        frame.attrs["field"] = next(iter(fields.values()))
    return frame


def on_plain_dates(part: Part) -> pd.DataFrame:
    """Without a time zone, as in text files: midnight keeps its day, and other times become UTC."""
    dates = part.frame.index
    if not isinstance(dates, pd.DatetimeIndex):
        raise InputError(
            f"{printable(part.name)} has no dates, so it cannot be joined with others."
        )
    if dates.tz is not None:
        local = dates.tz_localize(None)
        dates = local if local.is_normalized else dates.tz_convert(None)
    return pd.DataFrame(part.frame.to_numpy(), dates, part.frame.columns, copy=False)


def _continued(pieces: list[pd.Series]) -> pd.Series | None:
    """The pieces as one series, if each begins after the last or agrees with it where they meet."""
    filled = sorted((p.dropna() for p in pieces if p.notna().any()), key=lambda p: p.index[0])
    whole, *later = filled or pieces[:1]
    for piece in later:
        shared = whole.index.intersection(piece.index)
        agree = len(shared) and (whole[shared] == piece[shared]).all()
        if not (agree or piece.index[0] > whole.index[-1]):
            return None
        whole = whole.combine_first(piece)
    return whole


def merged_notes(parts: Sequence[Part]) -> list[str]:
    """Notes that differ only in their figures are given once, for the first file that has them."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for part in parts:
        for note in part.frame.attrs["notes"]:
            alike.setdefault(re.sub(r"\d[\d,]*", "", note), []).append((part.name, note))
    notes = []
    for (name, note), *more in alike.values():
        likewise = f" (and likewise {counted(len(more), 'other')})" if more else ""
        notes.append(f"{printable(name)}{likewise}: {note}")
    return notes
