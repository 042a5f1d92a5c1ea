"""What a pass over chunks has read and dropped, in a form that merges."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from eigenpanel.core.arrays import Array
from eigenpanel.data.notes import dropped_rows
from eigenpanel.errors import counted

_CELLS = re.compile(r"(\d[\d,]*) cells?\b")


@dataclass(frozen=True, eq=False)
class Rows:
    count: int = 0
    ends: pd.Index = field(default_factory=lambda: pd.Index([]))  # the first two labels, the last

    def __add__(self, other: "Rows") -> "Rows":
        if not (self.count and other.count):
            return self if self.count else other
        return Rows(self.count + other.count, _ends(self.ends.append(other.ends)))


def _ends(labels: pd.Index) -> pd.Index:
    return labels.take([0, 1, -1]) if len(labels) > 3 else labels


@dataclass(eq=False)
class Tally:
    rows: defaultdict[str, Rows] = field(default_factory=lambda: defaultdict(Rows))  # by their fate
    cells: Counter[str] = field(default_factory=Counter)  # by note, with its count of cells masked
    lowest: dict[int, Array] = field(default_factory=dict)  # of each column, by file

    def add(self, fate: str, labels: pd.Index) -> None:
        self.rows[fate] += Rows(len(labels), _ends(labels))

    def note(self, *sentences: str) -> None:
        for sentence in sentences:
            count = found[1].replace(",", "") if (found := _CELLS.search(sentence)) else 0
            self.cells[_masked(sentence)] += int(count)

    def lower(self, file: int, lowest: Array) -> None:
        self.lowest[file] = np.minimum(self.lowest.get(file, lowest), lowest)

    def update(self, later: "Tally") -> None:
        for fate, rows in later.rows.items():
            self.rows[fate] += rows
        self.cells.update(later.cells)
        for file, lowest in later.lowest.items():
            self.lower(file, lowest)

    def dropped(self, *reasons: str) -> list[str]:
        found = ((self.rows[reason], reason) for reason in reasons)
        return [dropped_rows(rows.ends, reason, rows.count) for rows, reason in found if rows.count]

    def completed(self, notes: list[str]) -> list[str]:
        """Notes on a sample, with the counts of all the chunks and whatever else they noted."""
        notes = [note for note in notes if not _CELLS.search(note)]
        others = (key for key in self.cells if not any(key in note for note in notes))
        return notes + [key.replace("\0", counted(self.cells[key], "cell")) for key in others]


def _masked(sentence: str) -> str:
    return _CELLS.sub("\0", sentence, count=1)
