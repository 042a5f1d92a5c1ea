"""Take new files through a saved model's steps."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eigenpanel.cli.recipes import reading_as_in
from eigenpanel.cli.routes import prepared_chunks
from eigenpanel.core.gaps import screened
from eigenpanel.data.notes import EMPTY, empty_rows, notes_of
from eigenpanel.data.recipe import Recipe
from eigenpanel.data.tally import Tally
from eigenpanel.errors import InputError, counted
from eigenpanel.io.saved import load_with_recipe
from eigenpanel.models.scoring import scoring_of


class Application:
    """`source` holds the input options. `notes` are whole once the tables have been read."""

    def __init__(self, path: str, source: Mapping[str, Any]) -> None:
        model, recipe = load_with_recipe(path)
        self._lag = 0 if recipe is None else recipe.lag
        self.scoring = scoring_of(model, self._lag)
        self.notes: list[str] = []
        self._source = {**source, **self._as_in(recipe)}
        if self.scoring.series is not None and {source["columns"], source["exclude"]} != {None}:
            raise InputError("This model names its series. Leave out --columns and --exclude.")

    def _as_in(self, recipe: Recipe | None) -> dict[str, Any]:
        if (series := self.scoring.series) is None:
            return {"by_default": self.scoring.transform}
        names = [str(label) for label in series]
        if recipe is None:
            return {"columns": names, "by_default": self.scoring.transform}
        kinds = {name: recipe.transforms[name] for name in names}
        return {"columns": names, "by_default": kinds, **reading_as_in(recipe)}

    def tables(self) -> Iterator[pd.DataFrame]:
        tally, gaps, wild, series = Tally(), 0, 0, self.scoring.series
        for chunk in prepared_chunks(**self._source):
            self.notes = list(notes_of(chunk))
            tally.add(EMPTY, chunk.index[empty := empty_rows(chunk.to_numpy())])
            if len(X := chunk[~empty]):
                yield self.scoring.table(X if series is None else X.set_axis(series, axis=1))
                gaps += (lacking := int(np.isnan(values := X.to_numpy()).sum()))
                if (limits := self.scoring.limits) is not None:
                    wild += int(np.isnan(screened(values, limits)).sum()) - lacking
        self.notes += tally.dropped(EMPTY)
        if wild:
            self.notes.append(f"Took {counted(wild, 'value')} beyond the saved screen as missing.")
        if filled := gaps + wild:
            self.notes.append(f"Filled {counted(filled, 'gap')} from the other values of the row.")
        if self._lag:
            self.notes.append(f"Each row predicts the target {counted(self._lag, 'row')} later.")
