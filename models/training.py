"""From a survey to the files of `coarse` and its parts. Importing this imports TensorFlow."""

from rigd.models.coarse.radio_map import fit_radio_map
from rigd.models.coarse.training import train_estimators
from rigd.models.learning.data import TrainingData
from rigd.models.memo import Memo, afresh
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.training import train_three
from rigd.models.observation import Progress, Survey


def train_coarse(
    survey: Survey, recipe: Recipe, progress: Progress, memo: Memo = afresh
) -> dict[str, bytes]:
    """The paper's networks and rigd's own estimators. The same input gives the same bytes."""
    data = TrainingData(survey, recipe.inputs, recipe.seed, progress, memo)
    return train_three(data, recipe, fit_radio_map) | train_estimators(data)


def train_networks(survey: Survey, recipe: Recipe, progress: Progress) -> dict[str, bytes]:
    """The paper's networks alone, just as `train_coarse` gives them."""
    data = TrainingData(survey, recipe.inputs, recipe.seed, progress)
    return train_three(data, recipe, fit_radio_map)
