"""A recipe: every choice in training the paper's networks. The defaults are rigd's best."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rigd.models.fingerprinting.description import Position
from rigd.models.learning.selection import Listed, Selection

Width = Annotated[int, Field(ge=1, le=4096)]
Channels = Annotated[int, Field(ge=1, le=512)]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Descent(_Section):
    """Adam, with the paper's 0.9, 0.999 and 1e-8."""

    rate: Annotated[float, Field(gt=0, le=1)] = 0.01
    # Whether the rate falls to nothing along a cosine.
    decay: bool = True
    batch: Annotated[int, Field(ge=1, le=512)] = 64
    # An epoch draws this many samples for each mark.
    samples_per_mark: Annotated[int, Field(ge=1, le=10_000)] = 20


class LcDnnRecipe(_Section):
    # Each range of this many tones has kernels of its own.
    window: Literal[1, 2, 3, 5, 6, 10, 15, 30] = 5
    kernels: Annotated[int, Field(ge=1, le=256)] = 8
    # Whether the kernels also read the power of each transmitter's echoes.
    echoes: bool = True
    dense: Annotated[Listed[Width], Field(max_length=8)] = (128,)
    feature: Width = 64
    dropout: Dropout = 0.1
    epochs: Epochs = 30


class ScAfnRecipe(_Section):
    cnn: Literal["pretrained", "scratch"] = "pretrained"
    # The channels of each convolution that is learned: the whole CNN, or its last layers.
    channels: Annotated[Listed[Channels], Field(min_length=1, max_length=5)] = (256,)
    combine: Literal["add", "concatenate"] = "add"
    # Whether a faint picture counts less. A blank one never counts.
    weigh_by_detail: bool = True
    # The most frame sets of one take that are learned from.
    frame_sets: Annotated[int, Field(ge=1, le=1_000)] = 1
    feature: Width = 128
    dropout: Dropout = 0.1
    epochs: Epochs = 20


class MiFrmRecipe(_Section):
    fingerprint: Width = 256
    # Without it, the fingerprint's layer is trained with the classifier, by cross-entropy.
    measure_index: bool = True
    margin: Annotated[float, Field(gt=0, le=1_000)] = 8.0
    triplet_epochs: Epochs = 8
    epochs: Epochs = 40


class Recipe(_Section):
    """The same survey and recipe give the same files on one machine."""

    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    # Whether samples are disturbed, and mixed with those of neighbouring marks.
    augment: bool = True
    # Whether rigd's radio map makes up LC-DNN's samples for the floor between the marks.
    teacher: bool = True
    # How far a label reaches over the neighbours, in mark spacings. 0 is one-hot.
    label_spread: Annotated[float, Field(ge=0, le=10)] = 0.4
    # The marks' probability-weighted mean, or the softmax's class.
    position: Position = "mean"
    # Whether the softmax's temperature is fitted to readings that it has not learned from.
    calibrate: bool = True
    inputs: Selection = Selection()
    descent: Descent = Descent()
    lc_dnn: LcDnnRecipe = LcDnnRecipe()
    sc_afn: ScAfnRecipe = ScAfnRecipe()
    mi_frm: MiFrmRecipe = MiFrmRecipe()


RECIPES = {
    "default": Recipe(),
    # The paper gives no sizes, margin or epochs, so those are rigd's.
    "paper": Recipe(
        augment=False,
        teacher=False,
        label_spread=0,
        position="class",
        calibrate=False,
        descent=Descent(rate=0.001, decay=False, batch=32),
        lc_dnn=LcDnnRecipe(echoes=False, dropout=0, epochs=20),
        sc_afn=ScAfnRecipe(
            cnn="scratch",
            channels=(8, 16, 32),
            weigh_by_detail=False,
            frame_sets=40,
            dropout=0.25,
            epochs=8,
        ),
        # Without augmentation, untrained fingerprints would keep a small margin already.
        mi_frm=MiFrmRecipe(margin=48),
    ),
}
