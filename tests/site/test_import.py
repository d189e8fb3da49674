import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from rigd.pipeline.survey import load_survey
from rigd.site.importing.importer import import_manifest
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, contents, rigd
from tools.sim.logs import frame_record, log_bytes

MANIFEST = """\
file,point,x,y,survey,role
a.dat,A,0.5,0,mon,reference
b.dat,B,1.5,0,mon,reference
c.dat,A,0.5,0,tue,test
"""


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    for number, name in enumerate("abcd"):
        (folder / f"{name}.dat").write_bytes(log_bytes(30, senders=0, first=100 * number))
    return folder


def run_import(source, text=MANIFEST, site="site", code=0):
    (source / "manifest.csv").write_text(text)
    return rigd("import", source / "manifest.csv", "--site", source.parent / site, code=code)


def test_import_keeps_roles_spares_its_sources_and_can_run_twice(source, tmp_path):
    run_import(source)
    before = contents(tmp_path)
    assert "0 takes imported, 3 already there" in run_import(source).stdout
    assert contents(tmp_path) == before
    site = Site.open(tmp_path / "site")
    assert [(t.survey, t.point.id) for t in site.takes("test")] == [("tue", "A")]
    survey = load_survey(site)
    assert (survey.transmitters, [visit.day for visit in survey.visits]) == (1, ["mon", "mon"])
    assert (site.path / "surveys/mon/A/csi.dat").read_bytes() == (source / "a.dat").read_bytes()


def test_a_manifest_as_a_spreadsheet_saves_it_gives_the_same_site(source, tmp_path):
    run_import(source, site="one/site")
    rows = [
        "\ufeffSurvey of May;;;;;",
        "Role; Survey; Y; X; Point; File",
        f"Reference; mon; 0; 0,5; A; {source}/a.dat",
        ";;;;;",
        "reference; Mon; 0,0; 1,50; B; ..\\logs\\b.dat",
        "TEST; tue; 0; 0,5; A; c.dat",
    ]
    run_import(source, "\r\n".join(rows), site="other/site")
    assert contents(tmp_path / "one") == contents(tmp_path / "other")


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.dat,C,2,0,mon,reference", "line 5: .*gone.dat: no such file"),
        ("manifest.csv,C,2,0,mon,reference", "manifest.csv: the file is text"),
        ("wide.dat,C,2,0,mon,reference", "wide.dat: recorded at 40 MHz"),
        ("d.dat,A,9,0,wed,reference", "line 5: point 'A' is at"),
        ("d.dat,A,0.5,0,mon,reference", "line 5: .*already has"),
        ("d.dat,A,0.5,0,mon,test", "line 5: .*both a reference and a test row"),
        ("c.dat,A,0.5,0,wed,reference", "line 5: c.dat is listed both"),
        ("d.dat,C,2,0,../../out,reference", "line 5: survey"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(source, tmp_path, existing, row, cause):
    (source / "wide.dat").write_bytes(log_bytes(30, senders=0, rate=0x901))
    if existing:
        run_import(source, "\n".join(MANIFEST.splitlines()[:3]))
    (source / "manifest.csv").write_text(MANIFEST + row)
    before = contents(tmp_path)
    with pytest.raises(AssertionError, match=cause):
        run_import(source, MANIFEST + row)
    assert contents(tmp_path) == before


def test_another_take_in_the_same_place_is_never_replaced(source, tmp_path):
    run_import(source)
    before = contents(tmp_path / "site")
    done = run_import(source, MANIFEST.replace("a.dat", "d.dat"), code=1)
    assert "already holds another take" in done.stderr
    assert contents(tmp_path / "site") == before


def test_extending_a_site_keeps_its_own_columns_and_its_test_takes(source, tmp_path):
    run_import(source, "file,point,x,y,role\nc.dat,A,0.5,0,test\n")
    (tmp_path / "site/points.csv").write_text("Origin: NW\nID;X;Y;role;\nA;0,5;0;test;door\n")
    run_import(source, "file,point,x,y,role\na.dat,A,0.5,0,reference\nb.dat,B,1.5,0\n")
    site = Site.open(tmp_path / "site")
    assert (site.path / "points.csv").read_text().splitlines() == [
        *("Origin: NW", "ID;X;Y;role;;heading_deg"),
        *("A;0,5;0;reference;door;", "B;1,5;0,0;reference;;0,0"),
    ]
    roles = {(take.survey, take.point.id): take.role for take in site.takes()}
    assert roles == {
        ("reference", "A"): "reference",
        ("reference", "B"): "reference",
        ("test", "A"): "test",
    }


def test_strays_are_counted_and_neighbours_are_not_stored(source, tmp_path):
    neighbour = frame_record(9, to=b"NEIGHB", payload=b"private")
    (source / "a.dat").write_bytes(log_bytes(40) + neighbour + log_bytes(3, first=40, rate=0x901))
    (source / "b.dat").write_bytes(log_bytes(40, first=50))
    assert "3 stray packets" in run_import(source).stderr
    take = tmp_path / "site/surveys/mon/A"
    assert b"private" not in (take / "csi.dat").read_bytes()
    assert json.loads((take / "take.json").read_text())["skipped"]["other_width"] == 3
    survey = load_survey(Site.open(tmp_path / "site"))
    assert (survey.transmitters, len(survey.visits[0].radio().csi)) == (4, 40)


def test_frames_come_as_files_or_as_whole_takes(source, tmp_path):
    shutil.copy(DEMO_SITE / "walk/cam0_000.jpg", source / "IMG_0042.JPG")
    shutil.copy(DEMO_SITE / "walk/cam1_000.jpg", source / "cam1_000.jpg")
    rows = [
        "IMG_0042.JPG,A,0,0,cam0",
        "cam1_000.jpg,A,0,0,",
        f"{DEMO_SITE}/surveys/reference/2,B,1,0",
    ]
    run_import(source, "\n".join(["file,point,x,y,camera", *rows]))
    survey = load_survey(Site.open(tmp_path / "site"))
    assert [camera.yaw_deg for camera in survey.cameras] == [0, 90, 180, 270]
    assert [view is not None for view in survey.visits[0].views(0)] == [True, True, False, False]
    assert all(survey.visits[1].views(0))


def test_a_row_without_a_role_never_turns_a_test_take_into_a_reference(source, tmp_path):
    run_import(source, "file,point,x,y,role\nc.dat,A,0,0,test\n")
    run_import(source, "file,point,x,y,role\nb.dat,B,1,0,test\n", "other")
    run_import(
        source, "file,point,x,y,survey\na.dat,A,0,0,mon\n../other/surveys/test/B/csi.dat,B,1,0\n"
    )
    assert [take.role for take in Site.open(tmp_path / "site").takes()] == ["test"] * 3


def test_a_source_that_differs_from_its_take_json_is_refused(source, tmp_path):
    run_import(source)
    shutil.copy(source / "d.dat", tmp_path / "site/surveys/mon/A/csi.dat")
    done = run_import(source, "file,point,x,y\n../site/surveys/mon/A,A,0,0\n", "other", code=1)
    assert "swapped" in done.stderr


def test_only_reference_logs_name_the_transmitters_and_a_lone_one_keeps_its_address(source):
    for name, senders in (("a", 1), ("b", 1), ("c", 4)):
        (source / f"{name}.dat").write_bytes(log_bytes(40, senders, 100 * ord(name)))
    run_import(source)
    (transmitter,) = Site.open(source.parent / "site").config.transmitters
    assert transmitter.address == "02:00:00:00:00:01"


def test_takes_reach_a_survey_on_another_disk(small_site, tmp_path, monkeypatch):
    def rename_within_a_disk(source, target):
        if (disk in source.parents) != (disk in target.parents):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    rename = os.rename
    (disk := tmp_path.resolve() / "disk").mkdir()
    (small_site / "surveys/may").symlink_to(disk)
    (tmp_path / "new.dat").write_bytes(log_bytes(30))
    (tmp_path / "m.csv").write_text("file,point,x,y,survey\nnew.dat,1,1,0,may")
    monkeypatch.setattr(Path, "rename", rename_within_a_disk)
    import_manifest(tmp_path / "m.csv", small_site, lambda items, _: items)
    assert (disk / "1/csi.dat").read_bytes() == log_bytes(30)
