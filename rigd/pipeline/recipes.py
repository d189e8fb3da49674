"""A recipe as users give it: by name or as a TOML file, with single settings on top."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rigd.errors import InputError
from rigd.models.networks.recipe import RECIPES, Recipe
from rigd.site.text import explain, read_text

_MAX_BYTES = 2**20


def read_recipe(name_or_file: str = "default", overrides: Sequence[str] = ()) -> Recipe:
    """A file changes the recipe that its `base` names. Each override is a `KEY=VALUE`."""
    if name_or_file in RECIPES:
        recipe = RECIPES[name_or_file]
    else:
        changes = _read_file(Path(name_or_file))
        if (base := str(changes.pop("base", "default"))) not in RECIPES:
            raise InputError(f"{name_or_file}: base: use {' or '.join(RECIPES)}, not {base!r}")
        recipe = _changed(RECIPES[base], changes, name_or_file)
    for override in overrides:
        recipe = _changed(recipe, _parsed(override), f"--set {override}")
    return recipe


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"{path}: no such recipe; use {', '.join(RECIPES)}, or a TOML file")
    try:
        return tomllib.loads("\n".join(read_text(path, _MAX_BYTES).splitlines()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _parsed(override: str) -> dict[str, Any]:
    """The value is TOML, or plain text, as a shell takes the quotes off."""
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"--set {override}: give KEY=VALUE, such as sc_afn.combine=concatenate")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        value = text.strip()
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return dict(value)


def _changed(recipe: Recipe, changes: Mapping[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(_merged(recipe.model_dump(), changes))
    except ValidationError as error:
        first = error.errors()[0]
        table = f"in [{first['loc'][0]}], " if len(first["loc"]) > 1 else ""
        raise InputError(f"{source}: {table}{explain(first)}") from None


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
