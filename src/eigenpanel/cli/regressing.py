"""Fit a regression and its standard errors to files that are read whole or streamed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from eigenpanel.cli.loading import Loaded, unusable
from eigenpanel.cli.passes import Passes
from eigenpanel.data.notes import noted
from eigenpanel.errors import InputError
from eigenpanel.models.inference import Inference
from eigenpanel.models.pcr import PCR, regression_of
from eigenpanel.models.uncertainty import infer_from_stream


@dataclass(frozen=True, eq=False)
class Regressed:
    model: PCR
    result: PCR | Inference
    X: pd.DataFrame  # with the notes, and without rows if they were streamed
    y: pd.Series | None
    pairs: Iterable[tuple[pd.DataFrame, pd.Series]]  # which may be read once

    def fitted_values(self) -> Iterator[pd.DataFrame]:
        for X, y in self.pairs:
            if (used := ~unusable(X, self.model.missing)).any():
                actual, fitted = y.to_numpy()[used], self.model.predict(X[used])
                columns = {"actual": actual, "fitted": fitted, "residual": actual - fitted}
                yield pd.DataFrame(columns, X.index[used])


def regressed(model: PCR, data: Loaded | Passes, lag: int, errors: str) -> Regressed:
    infer: Callable[[str], Inference]
    pairs: Iterable[tuple[pd.DataFrame, pd.Series]]
    if isinstance(data, Loaded):
        X, y = data.predictors_and_target(lag)
        infer, pairs = partial(model.fit(X, y).inference, X, y), [(X, y)]
    else:
        if errors not in ("auto", "classical", "none"):
            raise InputError(
                f"--errors {errors} needs all the rows at once. Use classical or none."
            )
        data.pair(lag, model.missing)
        stream = model.fit_chunks(data)._stream
        assert stream is not None
        infer, pairs = (
            partial(infer_from_stream, regression_of(model), stream),
            data.chunks("Scoring"),
        )
        X, y = data.frame, None
    result: PCR | Inference = model
    try:
        result = model if errors == "none" else infer(errors)
    except InputError as error:
        if errors != "auto":
            raise
        noted(X, f"Standard errors are left out. {error}")
    return Regressed(model, result, X, y, pairs)
