import numpy as np

from rigd.pipeline.model import Model
from rigd.site.site import Site
from tests.helpers import rigd
from tools.bench.trials import cold_trials


def test_a_room_that_two_distant_marks_see_gives_no_confident_wrong_fix(shared_data, tmp_path):
    """Marks 48 and 51 are the meeting room's only ones, and two moves between them fit."""
    office, site = Site.open(shared_data / "office"), tmp_path / "site"
    (site / "surveys" / "reference").mkdir(parents=True)
    for name in ("site.toml", "points.csv"):
        (site / name).symlink_to(office.path / name)
    for take in office.takes("reference")[2::3]:
        (site / "surveys" / "reference" / take.path.name).symlink_to(take.path)
    rigd("train", "--site", site, "--out", tmp_path / "model")
    inside = [take for take in office.takes("test") if take.point.y > 8.3]
    trials = cold_trials(Model.load(tmp_path / "model"), inside)
    assert len(trials) > 10 and np.median([trial.error_m for trial in trials]) < 0.5
    assert all(trial.error_m < trial.estimate.radius95_m for trial in trials)
