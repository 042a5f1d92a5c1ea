"""What `--save` stores about the input, and the input options that repeat it."""

from collections.abc import Hashable, Mapping
from typing import Any

import click
from click.core import ParameterSource

from eigenpanel.cli.options import LAYOUT_OPTIONS
from eigenpanel.data.recipe import Recipe


def remember_recipe(kinds: Mapping[Hashable, Any], lag: int = 0) -> None:
    click.get_current_context().meta["recipe"] = Recipe(_reading_given(), dict(kinds), lag)


def reading_as_in(recipe: Recipe) -> dict[str, Any]:
    """An option that is given now wins over the saved one."""
    return recipe.reading | _reading_given()


def _reading_given() -> dict[str, Any]:
    ctx = click.get_current_context()
    typed = ParameterSource.COMMANDLINE
    return {
        name: ctx.params[name] for name in LAYOUT_OPTIONS if ctx.get_parameter_source(name) is typed
    }
