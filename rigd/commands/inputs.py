"""The site, model and recordings that a verb's arguments name between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rigd.commands.options import is_given, model_folder
from rigd.errors import InputError
from rigd.site import catalogue
from rigd.site.site import Site, is_site, natural_order, require_site
from rigd.site.take import Take
from rigd.site.walk import walks_in


@dataclass(frozen=True)
class Inputs:
    site: Path
    model: Path
    own_site: Path | None  # the model's; a model that is named alone may have none
    recordings: Sequence[Path]

    @classmethod
    def of(cls, site: Path, model: Path | None, *typed: Path, needs_model: bool = True) -> Self:
        """Where nothing else names a site or a model, it is the first recording's site."""
        recordings = [_recording(site, path) for path in typed]
        if model:
            own_site = site if is_given("site") else _site_round(model)
            return cls(site, model, own_site, recordings)
        if not model_folder(site, None).exists():
            if recordings and not is_given("site"):
                site = next(filter(is_site, (site, *recordings[0].absolute().parents)), site)
            if needs_model:
                require_site(site)
        return cls(site, model_folder(site, None), site, recordings)

    @property
    def recording(self) -> Path:
        """For a verb that takes one take or walk."""
        found = recordings_in(self.recordings[0])
        if len(found) > 1:
            raise InputError(
                f"{self.recordings[0]}: holds {len(found)} takes or walks; name one, such as"
                f" {found[-1]}"
            )
        return found[0]


def recordings_in(path: Path) -> list[Path]:
    """The take or walk itself, however empty, or those in a folder of them."""
    take = Take(path)
    if take.log or take.frame_sets or not any(path.glob("*/")):
        return [path]
    return sorted((walk.path for walk in walks_in(path)), key=natural_order)


def _recording(site: Path, typed: Path) -> Path:
    """By its path, or else as `rigd takes` lists it. A slip is an error before any long part."""
    if not typed.exists() and is_site(site):
        entries = catalogue.in_use(Site.open(site))
        if catalogue.matching(entries, str(typed)):
            return catalogue.find(entries, str(typed)).path
    typed.stat()
    return typed


def _site_round(model: Path) -> Path | None:
    return next(filter(is_site, (model.absolute().parent.resolve(), model.resolve().parent)), None)
