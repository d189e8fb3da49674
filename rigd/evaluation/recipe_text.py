"""A recipe in the words that would give it again."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rigd.models.networks.recipe import RECIPES, Recipe


def settings_of(recipe: Recipe) -> dict[str, str]:
    """Each as `--set` would give it."""

    def flattened(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in table.items():
            if isinstance(value, dict):
                yield from flattened(value, f"{prefix}{key}.")
            elif value is not None:
                yield f"{prefix}{key}", json.dumps(value, ensure_ascii=False)

    return dict(flattened(recipe.model_dump(exclude={"seed"}), ""))


def recipe_in_words(recipe: Recipe) -> str:
    """The named recipe that is most like it, and what differs from that."""
    settings = settings_of(recipe).items()
    changes = {
        name: [f"{key}={value}" for key, value in settings if settings_of(named).get(key) != value]
        for name, named in RECIPES.items()
    }
    name = min(changes, key=lambda name: len(changes[name]))
    return f"the {name} recipe" + (f", but {', '.join(changes[name])}" if changes[name] else "")
