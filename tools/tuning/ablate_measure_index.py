"""What MI-FRM's measure index gains: python -m tools.tuning.ablate_measure_index SITE

Three fusions of the same two features are compared: MI-FRM, MI-FRM without its triplet training,
and a softmax straight on the concatenated features. Each is judged on reference marks that were
left out, and on the site's test takes by survey.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from rigd.models.coarse.belief_product import BeliefProduct
from rigd.models.coarse.belief_product_training import train_classifier
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.coarse.training import train_each
from rigd.models.learning.descent import Tensor, weight
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import tf
from rigd.models.observation import Observation, Survey
from rigd.pipeline.survey import Reference, load_reference
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from rigd.system.terminal import show_progress
from tools.tuning.validate_networks import Query, folds


class Concatenation(BeliefProduct):
    """No fingerprint: the classifier, with its weights tied alike, reads both features."""

    def __init__(self, floor: Floor) -> None:
        super().__init__(floor)
        self.classifier_weights = weight(self, [[0.5, 0.0], [0.5, 0.0]])

    def fingerprint(self, joined: Tensor) -> Tensor:
        return joined

    def classify(self, fingerprint: Tensor) -> Tensor:
        return self.tied_dense(fingerprint, tf.convert_to_tensor(self.classifier_weights))


def fusions(survey: Survey) -> dict[str, CoarseLocator]:
    training = train_each(survey, 0, show_progress)
    if "mi-frm" not in training.networks:
        raise click.ClickException("the site needs both CSI and pictures")
    radio, pictures = training.networks["lc-dnn"], training.networks["sc-afn"]
    variants = {"measure index": training}
    for name, build in {
        "no triplet training": BeliefProduct,
        "concatenation": Concatenation,
    }.items():
        rng = np.random.default_rng(0)
        fused = train_classifier(build(training.floor), radio, pictures, training.trials, rng)
        variants[name] = replace(training, networks={**training.networks, "mi-frm": fused})
    return {name: CoarseLocator(variant.files()) for name, variant in variants.items()}


def query_of(entry: SiteTake, reference: Reference) -> Query:
    take = Take(entry.path)
    pictures = take.pictures(min(take.frame_sets)) if take.frame_sets else {}
    radio = reference.radio.radio(take.packets()) if reference.radio else None
    views = [pictures.get(camera.name) for camera in reference.cameras]
    return Query(np.array([entry.point.x, entry.point.y]), Observation(radio, views))


def errors_m(variants: dict[str, CoarseLocator], query: Query) -> list[float]:
    answers = [networks.locate("mi-frm", query.observation).xy for networks in variants.values()]
    return [float(np.linalg.norm(query.xy - xy)) if xy else np.nan for xy in answers]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    site, rows = Site.open(folder), defaultdict[str, list[list[float]]](list)
    reference = load_reference(site, site.takes("reference"))
    for rest, asked in folds(reference.survey, "marks"):
        variants = fusions(rest)
        rows["marks left out"] += [errors_m(variants, query) for query in asked]
    variants = fusions(reference.survey)
    for entry in site.takes("test"):
        rows[entry.survey].append(errors_m(variants, query_of(entry, reference)))
    click.echo(f"{'mean error m':16}" + "".join(f"{name:>21}" for name in variants))
    for name, errors in rows.items():
        click.echo(f"{name:16}" + "".join(f"{mean:21.3f}" for mean in np.nanmean(errors, axis=0)))


if __name__ == "__main__":
    main()
