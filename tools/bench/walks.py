"""Map survey walks from their stops alone, and score each path against its truth.

python -m tools.bench.walks SITE... [--cases]

With `--cases`: also with three stops, a wrong stop, a dark stretch, a later walk if the site has an
`extension`, and with the walk gone over ten times, to and fro.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rigd.models.arrays import Floats, norm
from rigd.models.observation import Survey, Views, Walk
from rigd.models.vision.mapping.mapper import build_map
from rigd.models.vision.mapping.walks.places import WalkedPath
from rigd.pipeline.survey import load_reference
from rigd.site import walk as recorded
from rigd.site.site import Site
from tools.sim.rooms import quietly

_TYPO_M, _DARK_S, _LAPS = 1.0, 5.0, 10


def _darkened(walk: Walk) -> Walk:
    def views(index: int) -> Views:
        dark = 0 < walk.times_s[index] - 0.4 * walk.times_s[-1] < _DARK_S
        return [None if dark else view for view in walk.views(index)]

    return replace(walk, views=views)


def _to_and_fro(walk: Walk) -> Walk:
    """Played backwards, a rolling shutter is wrong, so this is for time and memory only."""
    count = len(walk.times_s)
    sets = np.concatenate([np.arange(count)[:: (-1) ** lap] for lap in range(_LAPS)])
    times_s = walk.times_s[0] + np.arange(len(sets)) * np.diff(walk.times_s).mean()
    frame_times_s = walk.frame_times_s[sets] + (times_s - walk.times_s[sets])[:, None]
    return Walk(
        "laps", times_s, frame_times_s, lambda n: walk.views(sets[n]), walk.radio, walk.stops
    )


def _cases(site: Site, survey: Survey) -> Iterator[tuple[str, Survey]]:
    (walk,) = survey.walks
    first, second, *rest = walk.stops
    wrong = replace(second, xy=(second.xy[0] + _TYPO_M, second.xy[1]))
    three = [stop for stop in walk.stops if stop.name != second.name]
    yield "three stops", replace(survey, walks=[replace(walk, stops=three)])
    yield "a wrong stop", replace(survey, walks=[replace(walk, stops=[first, wrong, *rest])])
    yield "a dark stretch", replace(survey, walks=[_darkened(walk)])
    if (site.path / "extension").exists():
        walks = [*site.walks("reference"), recorded.Walk(site.path / "extension")]
        yield "extended", load_reference(site, [], walks).survey
    yield "ten times as long", replace(survey, walks=[_to_and_fro(walk)])


def _errors_m(path: WalkedPath, truth_file: Path) -> Floats:
    truth, rows = np.loadtxt(truth_file, delimiter=",", skiprows=1), np.vstack(path.pieces)
    true_xy = [np.interp(rows[:, 0], truth[:, 1], truth[:, axis]) for axis in (2, 3)]
    return norm(rows[:, 1:3] - np.column_stack(true_xy))


def _report(site: Site, title: str, survey: Survey) -> None:
    started = time.process_time()
    result = build_map(survey, quietly)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{site.path.name}, {title}: {time.process_time() - started:.0f} s, {peak_gb:.1f} GB")
    for name, path in result.paths.items():
        if (truth_file := site.path / f"{name}-truth.csv").exists():
            cm = 100 * _errors_m(path, truth_file)
            print(f"  {name}: {len(cm)} sets, mean {cm.mean():.1f} cm, worst {cm.max():.1f} cm")
    for note in result.notes:
        print(f"  {note}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", type=Path)
    parser.add_argument("--cases", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for site in map(Site.open, arguments.sites):
        survey = load_reference(site, [], site.walks("reference")).survey
        _report(site, "as recorded", survey)
        for title, case in _cases(site, survey) if arguments.cases else ():
            _report(site, title, case)


if __name__ == "__main__":
    main()
