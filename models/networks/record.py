"""`training.json`: how a model's networks were trained, and how that went."""

from pydantic import BaseModel, ConfigDict

from rigd.models.networks.recipe import Recipe

RECORD_FILE = "training.json"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Separation(_Strict):
    """How well fingerprints keep marks apart, over triplets whose anchors were not learned from."""

    # The measure index: the share of triplets whose negative is further by the whole margin.
    index: float
    # The share whose negative is further at all.
    ordered: float
    triplet_loss: float


class MeasureIndex(_Strict):
    """Before the fingerprint's layer is trained, and after."""

    before: Separation
    after: Separation


class Record(_Strict):
    recipe: Recipe
    # The mean loss of each epoch, by stage: lc-dnn, sc-afn, measure-index and mi-frm.
    losses: dict[str, list[float]]
    # None without MI-FRM.
    measure_index: MeasureIndex | None
