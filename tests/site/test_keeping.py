"""Nothing is lost to `--redo`, to training or to an output, and takes are closed to others."""

import itertools
import os
import shutil
import stat
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

from rigd.daemon.plan import Request, read_plan
from rigd.errors import InputError
from rigd.pipeline.model_shelf import model_shelf
from rigd.site import catalogue, editing
from rigd.site.outputs import check_outputs
from rigd.site.site import Site
from rigd.system import atomic
from tests.helpers import DEMO_SITE, contents, rigd
from tools.sim.logs import log_bytes

RELEASED = Path(__file__).parents[1] / "released"
NEW_LOG = log_bytes(200, first=9000)


def redo(site, log=NEW_LOG, *more, code=0):
    (replay := site.parent / "new.dat").write_bytes(log)
    options = "--replay", replay, "--speed", 0, "--packets", 200, "--point", 1, "--redo", *more
    return rigd("collect", "--site", site, *options, code=code, umask=0)


@pytest.mark.parametrize("linked", [None, "reference/1", "reference"])
def test_a_redo_keeps_the_old_take_and_the_users_files(small_site, tmp_path, linked):
    take = small_site / "surveys/reference/1"
    (take / "notes.txt").write_text("door open")
    if linked:
        (link := small_site / "surveys" / linked).rename(tmp_path / "archive")
        link.symlink_to(os.path.relpath(tmp_path / "archive", link.parent))
    old = contents(take)
    kept = redo(small_site).stdout.partition("is kept in ")[2].partition(";")[0]
    assert contents(Path(kept)) == old
    assert (take / "csi.dat").read_bytes() == NEW_LOG and (take / "notes.txt").exists()
    assert linked != "reference/1" or contents(tmp_path / "archive") == old
    rigd("takes", "restore", "reference/1", "--site", small_site)
    assert contents(take) == old


@pytest.mark.parametrize(
    ("log", "more", "cause"),
    [
        (log_bytes(5), [], "5 packets against 200"),
        (log_bytes(5), ["--packets", 5], "5 packets against 100"),
        (log_bytes(200, senders=3), [], "tx4 silent"),
        (log_bytes(200, rate=0x901), [], "40 MHz wide"),
    ],
    ids=["short", "asked for few", "a transmitter less", "another width"],
)
def test_a_clearly_worse_take_is_only_set_aside(small_site, log, more, cause):
    before = contents(small_site / "surveys")
    error = redo(small_site, log, *more, code=1).stderr
    assert cause in error and "rigd takes restore reference/1.1" in error
    assert contents(small_site / "surveys") == before
    assert (small_site / "surveys.set-aside/reference/1.1/csi.dat").read_bytes() == log


def test_a_redo_without_pictures_does_not_replace_a_take_with_them(small_site):
    shutil.copy(DEMO_SITE / "walk/cam0_000.jpg", small_site / "surveys/reference/1")
    assert "0 frames of cam0" in redo(small_site, code=1).stderr


def test_takes_are_closed_to_others_but_the_tables_are_not(small_site):
    def is_open(path, rights=stat.S_IRWXG | stat.S_IRWXO):
        return bool(path.stat().st_mode & rights)

    site = small_site.with_name("other")
    rigd("import", site.with_name("manifest.csv"), "--site", site, umask=0)
    redo(site)
    assert not any(map(is_open, [*site.glob("surveys*/*/*"), *site.glob("surveys*/*/*/*")]))
    assert not any(map(is_open, [site / "surveys", site / "surveys.set-aside/reference"]))
    assert all(is_open(site / name, stat.S_IROTH) for name in (".", "site.toml", "points.csv"))


@pytest.mark.parametrize("linked", [False, True])
def test_a_replaced_model_is_kept_and_can_be_put_back(tmp_path, linked):
    folder, old, new = tmp_path / "model", RELEASED / "map_1/model", RELEASED / "map_2/model"
    shutil.copytree(old, tmp_path / "archive" if linked else folder)
    if linked:
        folder.symlink_to("archive")
    assert "no such earlier model" in rigd("train", "--undo", cwd=tmp_path, code=1).stderr
    shelf = model_shelf(folder)
    with shelf.staging() as draft:
        shutil.copytree(new, draft, dirs_exist_ok=True)
        shelf.replace(draft)
    assert not linked or contents(tmp_path / "archive") == contents(old)
    for expected in (old, new):
        rigd("train", "--undo", cwd=tmp_path)
        assert contents(folder) == contents(expected)


def test_status_says_how_much_room_is_taken_by_what_is_set_aside(small_site, tmp_path):
    shelf = model_shelf(small_site / "model")
    for name in ("one", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "landmarks.npz").write_bytes(bytes(1_500_000))
        shelf.keep(tmp_path / name)
    (tmp_path / "link").symlink_to(RELEASED / "map_1/model")
    shelf.keep(tmp_path / "link")
    os.truncate(small_site / "surveys/reference/1/csi.dat", 7_000_000)
    rigd("takes", "set-aside", "reference/1", "--site", small_site)
    lines = rigd("status", "--site", small_site).stdout.splitlines()
    said = [line.split(": ")[1] for line in lines if line.startswith("set aside")]
    assert said == ["1 take, 7.0 MB", f"3 earlier models in {shelf.folder}, 3.0 MB"]


@pytest.fixture
def work(small_site):
    """A site with a plan, a model and links, beside another site and an import's sources."""
    work = small_site.parent
    shutil.copytree(RELEASED / "map_1", work / "other")
    shutil.copytree(RELEASED / "map_1/model", work / "copied-model")
    with (small_site / "site.toml").open("a") as config:
        config.write('[floor_plan]\nimage = "plan.png"\nextent = [0, 0, 1, 1]\n')
    (small_site / "plan.png").write_bytes(b"Matplotlib drew this plan")
    Image.new("RGB", (8, 8)).save(work / "photo.png")
    (small_site / "surveys/reference/2").rename(work / "archive")
    (work / "archive/take.json").unlink()
    (work / "archive/notes.txt").write_text("mine")
    (small_site / "surveys/reference/2").symlink_to(work / "archive")
    (work / "soft.svg").symlink_to(work / "other/model/networks.json")
    (work / "hard.svg").hardlink_to(small_site / "site.toml")
    (work / "2.dat").rename(work / "log.csv")
    return work


def test_no_output_goes_over_what_cant_be_made_again(work):
    protected = """
        site/points.csv site/../site/site.toml site/plan.png site/surveys/reference/1/plot.svg
        site/surveys/plots site/walks other/points.csv other/model/manifest.json
        copied-model/networks.json archive/notes.txt archive/times.csv soft.svg hard.svg
        manifest.csv 1.dat log.csv photo.png
    """
    for name in protected.split():
        with pytest.raises(InputError, match="not overwriting"):
            check_outputs([work / name], [work / "site"])
    (work / "site/errors.csv").write_text("method,survey,point,x,y\nauto,test,4,0,0\n")
    free = "site/errors.csv site/plots site/model archive/plot.png copied-model/rig.json /dev/null"
    check_outputs([work / name for name in free.split()], [work / "site"])
    with pytest.raises(InputError, match="two outputs"):
        check_outputs([work / "a.csv", work / "site/../a.csv"])


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --csv points.csv",
        "evaluate --report ../hard.svg",
        "evaluate --plots surveys/reference/1",
        "status --plot plan.png",
        "inspect ../1.dat --plot ../photo.png",
        "train --out surveys/reference/9",
    ],
)
def test_every_verb_checks_its_outputs_first(work, command):
    before = contents(work)
    assert "not overwriting" in rigd(*command.split(), cwd=work / "site", code=1).stderr
    assert contents(work) == before


def killed_at(step, change):
    """Run `change` in a child that dies, with no cleaning up, at its n-th write to the disk."""
    if not (child := os.fork()):
        steps = itertools.count()
        os.fsync = lambda _: next(steps) == step and os._exit(9)
        try:
            change()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_step_loses_no_take(small_site, tmp_path, monkeypatch, can_exchange):
    def logs(site):
        entries = [*catalogue.in_use(site), *catalogue.set_aside(site)]
        return {(entry.path / "csi.dat").read_bytes() for entry in entries}

    def change(site):
        shelf = site.shelf(site.take_path("reference", "1"))
        with shelf.staging() as draft:
            atomic.fill(draft, {"csi.dat": NEW_LOG}, shelf.place)
            shelf.replace(draft)
        editing.restore(catalogue.find(catalogue.set_aside(site), "1"))
        editing.give_to(
            catalogue.find(catalogue.in_use(site), "1"), "reference", site.points["2"], True
        )

    if not can_exchange:
        monkeypatch.setattr(atomic, "_RENAMEAT2", None)
    before = logs(Site.open(small_site))
    for step in itertools.count():
        site = Site.open(shutil.copytree(small_site, tmp_path / str(step)))
        was_killed = killed_at(step, partial(change, site))
        assert logs(site) >= before
        if not was_killed:
            break
    assert step > 10 and logs(site) == {*before, NEW_LOG}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_service_needs_no_take(small_site, monkeypatch):
    def start_as_another_user():
        os.setuid(65534) if os.geteuid() == 0 else Path("surveys").chmod(0)
        assert not os.access("surveys/reference/1/csi.dat", os.R_OK)
        assert read_plan(Request(Path(), Path("model"))).floor.marks

    shutil.copytree(RELEASED / "map_2/model", small_site / "model")
    monkeypatch.chdir(small_site)
    assert not killed_at(None, start_as_another_user)
    Path("surveys").chmod(0o700)
