"""One frame set, ready to be matched."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask
from rigd.models.observation import Views
from rigd.models.vision.features.corners import Detail, Features, extract, turned_over
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.features.settings import CORNERS
from rigd.models.vision.geometry.rig import Motion, Rays, Rig
from rigd.models.vision.geometry.state import State
from rigd.models.vision.localizing.cells import CELLS, cells_of


@dataclass(frozen=True)
class Pictures:
    """Those of one frame set. Each level of their corners is found once, on demand."""

    views: Views
    offsets_s: Floats  # by picture, from the set's time
    projection: Projection
    attached: Mask  # by cell: filled by something that moves with the rig
    _corners: dict[Detail, Features] = field(default_factory=dict)
    _features: dict[tuple[tuple[Detail, ...], bytes], Features] = field(default_factory=dict)

    def query(self, details: tuple[Detail, ...], state: State) -> "Query":
        rig = state.rig
        if (key := (details, rig.upside_down.tobytes())) not in self._features:
            for detail in details:
                if detail not in self._corners:
                    views = self.views if detail is details[0] else self._textured(details[0])
                    self._corners[detail] = extract(views, rig.fov_deg, detail)
            found = turned_over(self.corners(details), rig.upside_down)
            self._features[key] = self.projection(found)
        cameras = np.flatnonzero([view is not None for view in self.views])
        return Query(self._features[key], cameras, rig, Source(self, details, state))

    def corners(self, details: tuple[Detail, ...]) -> Features:
        """Those of an earlier query, with their descriptors in full."""
        return Features.join([self._corners[detail] for detail in details])

    def _textured(self, detail: Detail) -> Views:
        """A closer look at a bare wall would cost as much as any, and find only noise."""
        corners = self._corners[detail]
        bold = np.bincount(corners.view, corners.strength > CORNERS.bold_strength, len(self.views))
        bare = bold < CORNERS.bare_share * bold.sum()
        return [None if skip else view for view, skip in zip(self.views, bare, strict=True)]


@dataclass(frozen=True)
class Source:
    """What a query was made from."""

    pictures: Pictures
    details: tuple[Detail, ...]
    state: State


@dataclass(frozen=True)
class Query:
    """Features, with the rig that turns them into rays."""

    features: Features
    cameras: Ints  # those that gave a picture
    rig: Rig
    source: Source | None = None  # a keyframe's pictures are no longer at hand

    @cached_property
    def motion(self) -> Motion | None:
        if self.source is None or not self.source.state.twist.any():
            return None
        return Motion(self.source.state.twist, self.source.pictures.offsets_s)

    @cached_property
    def rays(self) -> Rays:
        return self.rig.rays(self.features, self.motion)

    @cached_property
    def cells(self) -> Ints:
        return cells_of(self.rays.direction)

    @property
    def attached(self) -> Mask:
        return self.source.pictures.attached if self.source else np.zeros(CELLS, bool)

    @cached_property
    def texture(self) -> Floats:
        """By cell, from 0 to 1: how much there is that could be recognised."""
        bold = self.cells[self.features.strength > CORNERS.bold_strength]
        texture: Floats = np.minimum(np.bincount(bold, minlength=CELLS) / 4, 1) * ~self.attached
        return texture

    @property
    def made_from(self) -> Source:
        assert self.source is not None
        return self.source

    def under(self, state: State) -> "Query":
        """The same features, as that rig would have seen them at that speed."""
        return self.made_from.pictures.query(self.made_from.details, state)

    def with_detail(self, detail: Detail) -> "Query":
        """With more features after those that it has, if they can be had."""
        if (source := self.source) is None or detail in source.details:
            return self
        return source.pictures.query((*source.details, detail), source.state)

    def turned_over(self, rows: Ints) -> Floats:
        """The descriptors of these features, had their pictures been the other way up."""
        source = self.made_from
        corners = source.pictures.corners(source.details)[rows]
        return source.pictures.projection(turned_over(corners, ~self.rig.upside_down)).descriptor

    def only(self, cameras: Ints) -> "Query":
        features = self.features[np.isin(self.features.view, cameras)]
        return replace(self, features=features, cameras=cameras)
