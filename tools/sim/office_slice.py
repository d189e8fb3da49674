"""Cut the tests' slice out of the simulated office: python -m tools.sim.office_slice OFFICE"""

import shutil
from pathlib import Path

import click
import numpy as np

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.site.create import points_text
from rigd.site.points import Point
from rigd.site.site import Site
from rigd.site.take import LOG_FILE, Take

TARGET = Path(__file__).parents[2] / "tests" / "office_slice"
WALK_FRAME_SETS = 58
WALK_THINNING = 4  # of each transmitter's packets, one in so many is kept
MARKS, TEST_TAKES = 24, 6
PACKETS_A_TAKE = 120


def copy_take(source: Path, target: Path, frame_sets: int, packets: Packets) -> None:
    """The first frame sets, with the given packets as the log."""
    target.mkdir(parents=True)
    for files in list(Take(source).frame_sets.values())[:frame_sets]:
        for name in files.values():
            shutil.copyfile(source / name, target / name)
    (target / LOG_FILE).write_bytes(packets.to_log())


def thinned(packets: Packets) -> Packets:
    """Fewer packets, counted anew so that the gaps hide no sender."""
    by_sender = [np.flatnonzero(packets.sender == s) for s in np.unique(packets.sender) if s > 0]
    kept = packets[np.sort(np.concatenate([rows[::WALK_THINNING] for rows in by_sender]))]
    records = [r[:5] + n.to_bytes(2, "little") + r[7:] for n, r in enumerate(kept.records)]
    return Packets.of(kept.sender.tolist(), records, kept.leads.tolist())


@click.command()
@click.argument("office", type=click.Path(path_type=Path, exists=True))
def main(office: Path) -> None:
    site = Site.open(office)
    truth_lines = (office / "walk" / "truth.csv").read_text().splitlines(keepends=True)
    truth = np.loadtxt(truth_lines[1:], delimiter=",")

    def distance_m(point: Point) -> float:
        return float(np.hypot(*(truth[:WALK_FRAME_SETS, 2:4] - (point.x, point.y)).T).min())

    by_distance = sorted(site.takes(), key=lambda take: distance_m(take.point))
    takes = [take for take in by_distance if take.role == "reference"][:MARKS]
    takes += [take for take in by_distance if take.survey == "between"][:TEST_TAKES]

    shutil.rmtree(TARGET, ignore_errors=True)
    for take in takes:
        packets = read_log(take.path / LOG_FILE)[:PACKETS_A_TAKE]
        copy_take(take.path, TARGET / take.path.relative_to(office), 1, packets)
    walk = read_log(office / "walk" / LOG_FILE)
    walk = walk[walk.steps_s().cumsum() < truth[WALK_FRAME_SETS, 1]]
    copy_take(office / "walk", TARGET / "walk", WALK_FRAME_SETS, thinned(walk))
    (TARGET / "walk" / "truth.csv").write_text("".join(truth_lines[: WALK_FRAME_SETS + 1]))
    used = {take.point.id for take in takes}
    (TARGET / "points.csv").write_text(points_text(p for p in site.points.values() if p.id in used))
    config = (office / "site.toml").read_text()
    (TARGET / "site.toml").write_text(config.replace('"office"', '"simulated office"', 1))


if __name__ == "__main__":
    main()
