"""SC-AFN's samples: frame sets of a mark, or pictures of it and its neighbour, mixed."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.gallery import Gallery
from rigd.models.networks.places import Places, RowsByMark
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.settings import SAMPLES


class PictureSamples:
    """Draws from the `usable` frame sets of a gallery."""

    def __init__(
        self, gallery: Gallery, usable: NDArray[np.bool_], marks: int, recipe: Recipe
    ) -> None:
        self._gallery, self._recipe = gallery, recipe
        usable = usable & gallery.shown.any(1) & (recipe.augment | ~gallery.altered)
        self._rows = RowsByMark(gallery.mark, usable, marks)
        self.surveyed = self._rows.surveyed

    def draw(self, places: Places, rng: np.random.Generator) -> dict[str, Floats]:
        if not self._recipe.augment:
            rows = self._rows.pick(places.mark, rng)
            details = self._gallery.details[rows] * self.surveyed[places.mark, None]
            return {"encoded": self._gallery.encoded[rows].astype(np.float32), "details": details}
        slots = np.arange(self._gallery.details.shape[1])
        shape = len(places.mark), len(slots)
        borrowed = rng.random(shape) < places.share[:, None]
        marks = np.where(borrowed, places.neighbour[:, None], places.mark[:, None])
        rows = self._rows.pick(marks, rng)
        luck = rng.random(shape)
        kept = (luck > SAMPLES.camera_loss) | (luck == luck.max(1, keepdims=True))
        encoded = self._gallery.encoded[rows, slots].astype(np.float32)
        # Noise for every number would take longer than learning from it.
        noise = SAMPLES.descriptor_noise * rng.standard_normal(
            (256, *encoded.shape[2:]), np.float32
        )
        encoded += noise[rng.integers(len(noise), size=shape)]
        details = self._gallery.details[rows, slots] * kept * self.surveyed[marks]
        return {"encoded": encoded, "details": details}
