"""Kill commands that change a site; is anything lost? python -m tools.checks.kills OFFICE

Most of a run is start-up, so most kills are aimed at the milliseconds after its first write.
"""

import hashlib
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click

from rigd.site import catalogue
from rigd.site.create import points_text
from rigd.site.site import Site
from rigd.site.table import table_text
from rigd.site.take import LOG_FILE, Take
from tools.processes import FOLDER, RIGD, cost_of

MARKS = 6
AIM_S = {"collect": 0.12, "import": 0.02, "takes": 0.01}  # about as long as each one writes


def state_of(folder: Path) -> set[tuple[str, int]]:
    """Changes with any write near the top of a site, except to an import's draft."""
    paths = (path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))
    state = set()
    for path in paths:
        if path.relative_to(folder).parts[0] != ".unfinished" and not path.match(".*.unfinished"):
            try:
                state.add((str(path), os.lstat(path).st_ctime_ns))
            except FileNotFoundError:
                state.add((str(path), 0))
    return state


def recordings(site: Path) -> Counter[str]:
    """Every take's content, in use or set aside. Fails on one that is not what it says."""
    opened, found = Site.open(site), Counter[str]()
    for entry in (*catalogue.in_use(opened), *catalogue.set_aside(opened)):
        take = Take(entry.path)
        for number in take.frame_sets:
            take.pictures(number)
        if len(take.packets()) != take.info.packets or take.problems:
            raise click.ClickException(f"{entry.path} is half-written: {take.problems}")
        found[take.fingerprint()] += 1
        if (notes := entry.path / "notes.txt").exists():
            found[hashlib.sha256(notes.read_bytes()).hexdigest()] = 1
    return found


class Trial:
    def __init__(self, office: Path, scratch: Path) -> None:
        self.office, self.scratch, self.site = office, scratch, scratch / "site"
        self.chance = random.Random(0)
        self.outcomes: Counter[str] = Counter()
        takes = Site.open(office).takes("reference")[:MARKS]
        rows = [[t.path.resolve(), t.point.id, t.point.x, t.point.y] for t in takes]
        (scratch / "manifest.csv").write_text(table_text([["file", "point", "x", "y"], *rows]))
        self.run_s = cost_of([RIGD, *self._import(self.site)]).wall_s
        self.imported = recordings(self.site)
        for take in Site.open(self.site).takes():
            (take.path / "notes.txt").write_text(take.name)
        linked = Site.open(self.site).takes()[0].path
        linked.symlink_to(linked.rename(scratch / "archive"))
        self.archived = (scratch / "archive" / LOG_FILE).read_bytes()

    def kill_import(self) -> None:
        """Into an empty folder. A second run must end the job."""
        shutil.rmtree(site := self.scratch / "imported", ignore_errors=True)
        site.mkdir()
        self._kill("import", site, self._import(site))
        subprocess.run([RIGD, *self._import(site)], check=True, capture_output=True)
        if recordings(site) != self.imported:
            raise click.ClickException("the second run of an import gave other takes")

    def kill_redo(self) -> None:
        """The mark must never be without a take."""
        take = self.chance.choice(Site.open(self.site).takes())
        options = f"--speed 0 --frames 2 --redo --point {take.point.id} --replay".split()
        self._change("collect --redo", ["collect", *options, str(self.office / "walk")])
        if not (take.path / LOG_FILE).exists():
            raise click.ClickException(f"{take.name} was left without a take")

    def kill_takes(self) -> None:
        site = Site.open(self.site)
        used, kept = catalogue.in_use(site), catalogue.set_aside(site)
        one, other = self.chance.sample(used, 2)
        choices = [["move", one.name, other.name, "--swap"]]
        choices += [["role", one.name, self.chance.choice(["reference", "test"])]]
        choices += [["set-aside", one.name]] * (len(used) > MARKS / 2)
        choices += [["restore", self.chance.choice(kept).name]] if kept else []
        arguments = self.chance.choice(choices)
        self._change(f"takes {arguments[0]}", ["takes", *arguments])
        self._settle("table")

    def kill_settle(self) -> None:
        """After a renumbering. A second run must leave each recording at its place."""

        def places() -> set[tuple[str, float, float]]:
            takes = Site.open(self.site).takes()
            return {(t.open().fingerprint(), t.point.x, t.point.y) for t in takes}

        self._settle("table")
        before, points = places(), list(Site.open(self.site).points.values())
        ids = self.chance.sample([point.id for point in points], len(points))
        renamed = (p.model_copy(update={"id": name}) for p, name in zip(points, ids, strict=True))
        (self.site / "points.csv").write_text(points_text(renamed))
        self._change("takes settle", ["takes", "settle", "--trust", "takes"])
        self._settle("takes")
        if places() != before:
            raise click.ClickException("a renumbering moved a recording")

    def _import(self, site: Path) -> list[str]:
        return ["import", str(self.scratch / "manifest.csv"), "--site", str(site)]

    def _settle(self, trust: str) -> None:
        if Site.open(self.site).misplaced():
            command = [RIGD, "takes", "settle", "--trust", trust, "--site", str(self.site)]
            subprocess.run(command, check=True, capture_output=True)

    def _change(self, kind: str, arguments: list[str]) -> None:
        before = recordings(self.site)
        self._kill(kind, self.site, [*arguments, "--site", str(self.site)])
        if before - recordings(self.site):
            raise click.ClickException(f"`rigd {' '.join(arguments)}` lost a take or a user's file")
        if (self.scratch / "archive" / LOG_FILE).read_bytes() != self.archived:
            raise click.ClickException(f"`rigd {' '.join(arguments)}` changed the archive")

    def _kill(self, kind: str, site: Path, arguments: list[str]) -> None:
        aimed, before, quiet = self.chance.random() < 2 / 3, state_of(site), subprocess.DEVNULL
        with subprocess.Popen([RIGD, *arguments], stdout=quiet, stderr=quiet) as process:
            while aimed and process.poll() is None and state_of(site) == before:
                time.sleep(0.002)
            time.sleep(self.chance.uniform(0, AIM_S[arguments[0]] if aimed else self.run_s))
            process.kill()
        if process.returncode < 0:
            moment = "before" if state_of(site) == before else "after"
            self.outcomes[f"{kind}, killed {moment} its first write"] += 1


@click.command()
@click.argument("office", type=FOLDER)
@click.option("--kills", default=100, show_default=True)
def main(office: Path, kills: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(office, Path(scratch))
        turns: list[Callable[[], None]] = [trial.kill_redo, trial.kill_import, trial.kill_settle]
        while trial.outcomes.total() < kills:
            trial.chance.choice([*turns, trial.kill_takes, trial.kill_takes])()
    for outcome, count in sorted(trial.outcomes.items()):
        click.echo(f"{count:4}  {outcome}")
    click.echo(f"{kills} kills: no take or user's file lost, none half-written")


if __name__ == "__main__":
    main()
