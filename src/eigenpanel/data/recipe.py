"""How a command got from a raw file to the rows of a fit, for another file to go the same way."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Recipe:
    reading: dict[str, Any]  # the options of `read_table` that were given
    transforms: dict[Any, str | int]  # of each column: a transform's name, or a FRED-MD code
    lag: int = 0  # of the predictors behind the target
