import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.errors import InputError
from rigd.pipeline.survey import load_survey
from rigd.site import summary_rows
from rigd.site.config import read_config
from rigd.site.create import points_text
from rigd.site.points import MAX_MARKS, Point, read_points
from rigd.site.site import Site
from rigd.site.text import check_name
from tests.helpers import DEMO_SITE, contents, rigd
from tools.sim.logs import log_bytes

CONFIG = """\
name = "büro"

[[rooms]]
name = "lab"
outline = [
    [0, 0], [4, 0],
    [4, 3], [0, 3],
]

[[cameras]]
name = "cam0"
yaw_deg = 0

[[cameras]]
name = "cam1"
yaw_deg = 90
"""
POINTS = "id,x,y,role,heading_deg\n007,1.5,-2.25,reference,90\nTür,1.200,3,test,0\n"


def write(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("yaw_deg = 90", "yaw_dg = 90", "line 16: unknown key 'yaw_dg'"),
        ("yaw_deg = 90", "", "line 14: 'yaw_deg' is missing"),
        ("yaw_deg = 90", "yaw_deg = nan", "line 16: yaw_deg: .*finite"),
        ('"cam1"', '"cam0"', "line 15: duplicate name 'cam0'"),
        ('"cam1"', '"../cam1"', "line 15: name: .*slash"),
        ('"cam1"', '"csi"', "line 15: 'csi' is another sensor's name"),
        ("[[rooms]]", "[[room]]", "line 3: unknown key 'room'"),
        ("[4, 3], [0, 3],", "", "line 5: outline: .*at least 3"),
        ('name = "büro"', 'nmae = "x"', "line 1: unknown key 'nmae'"),
        ("yaw_deg = 0", "yaw_deg = ", "line 12"),
    ],
)
def test_a_fault_in_the_configuration_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"site\.toml.*{message}"):
        read_config(write(tmp_path, "site.toml", CONFIG.replace(old, new)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_configuration_reads_as_windows_editors_save_it(tmp_path, encoding):
    saved = write(tmp_path, "windows.toml", CONFIG.replace("\n", "\r\n"), encoding)
    assert read_config(saved) == read_config(write(tmp_path, "site.toml", CONFIG))


@pytest.mark.parametrize(
    "text",
    [
        POINTS,
        POINTS.replace(",", ";").replace(".", ","),
        POINTS.replace(",", "\t"),
        "\ufeff" + POINTS.replace("\n", "\r\n"),
        POINTS.replace("id,x,y,role,heading_deg", "ID,X,Y,Role,Heading deg").replace("te", "Te"),
        POINTS.replace(",", ", "),
        "Marks, second floor\n\n" + POINTS.replace("\n", "\n,,,,\n\n"),
        "sep=;\n" + POINTS.replace(",", ";").replace("\n", ";\n"),
        'Y,role,note,x,id,heading_deg\n"-2,25",,"by the\ndoor","1,5",007,90\n3,test,,"1,2",Tür\n',
    ],
)
def test_points_read_the_same_as_people_save_them(tmp_path, text):
    assert list(read_points(write(tmp_path, "points.csv", text)).values()) == [
        Point(id="007", x=1.5, y=-2.25, heading_deg=90),
        Point(id="Tür", x=1.2, y=3, role="test"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,y\n1,0,0\n\n1,2,2\n", "line 4: duplicate id '1', first on line 2"),
        ("id,x,y\n1,1,5,2,5\n", "line 2: 5 cells under 3 columns; decimal commas"),
        ("id,x,y,role,heading_deg\n1,1,5,2,5\n", "line 2: role"),
        ("id;x;y\n1;1.234,5;0\n", "line 2: x: '1.234,5' is ambiguous"),
        ("id;x;y\n1;1,5;2,5\n2;1.234;0\n", "line 3: '1.234' is ambiguous"),
        ('id,x,y\n1,"1,200",600\n', "line 2: '1,200' is ambiguous"),
        ("id,x,y,\n1,2,3,test\n", "unknown column 'number 4'; is it 'role'"),
        ("id,x,y\n1,nan,0\n", "line 2: x"),
        ("id,x,y\n1,2\n", "line 2: 'y' is missing"),
        ("id,x,z\n1,2,3\n", "line 1: no header with the column 'y'"),
        ("id,x,y,x\n1,2,3,4\n", "line 1: the column 'x' stands twice"),
        ("id,x,y,heading\n1,2,3,4\n", "line 1: unknown column 'heading'; is it 'heading_deg'"),
        ("id,x,y,kind\n1,2,3,test\n", "line 1: unknown column 'kind'; is it 'role'"),
        ("id,x,y,role\n1,2,3,tset\n", "line 2: role.*'tset'"),
        ('id,x,y,note\n1,2,3,"open\n2,3,4,x\n', "quotation mark"),
        ("id,x,y\n../up,2,3\n", "line 2: id.*slash"),
        ("id,x,y\n" + "".join(f"{n},{n},0\n" for n in range(MAX_MARKS + 1)), "limit of 2000"),
    ],
    ids=lambda value: value[:40],
)
def test_an_ambiguous_or_faulty_table_is_refused_by_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"points\.csv.*{message}"):
        read_points(write(tmp_path, "points.csv", text))


def test_a_legacy_code_page_is_refused_by_cause(tmp_path):
    with pytest.raises(InputError, match="line 3: not UTF-8"):
        read_points(write(tmp_path, "points.csv", POINTS, "cp1252"))


def is_name(text):
    if (summary_rows._SURE | summary_rows._LIKELY) & set(summary_rows._words(text)):
        return False  # a row of totals
    try:
        return check_name(text) == text.strip()
    except ValueError:
        return False


@given(st.lists(st.text(max_size=8).filter(is_name), unique=True), st.floats(-1e4, 1e4))
def test_written_points_read_back(tmp_path, ids, x):
    points = {name: Point(id=name, x=x, y=-x) for name in ids}
    assert read_points(write(tmp_path, "points.csv", points_text(points.values()))) == points


@given(*[st.text("./\\a\0 ~", max_size=6)] * 2)
def test_no_name_leads_outside_the_site(survey, point):
    site = Site.open(DEMO_SITE)
    try:
        path = site.take_path(survey, point)
    except InputError:
        return
    assert path.resolve().parent.parent == (DEMO_SITE / "surveys").resolve()


def test_init_lays_out_a_grid_and_never_overwrites(tmp_path):
    rigd("init", "--site", tmp_path, "--room", 'the "lab":4x3', "--room", "hall:2x6@0,3")
    site = Site.open(tmp_path)
    rooms = [site.config.room_at(point.x, point.y) for point in site.points.values()]
    assert rooms == ['the "lab"'] * 6 + ["hall"] * 5
    assert [camera.yaw_deg for camera in site.config.cameras] == [0, 90, 180, 270]
    before = contents(tmp_path)
    assert "already exists" in rigd("init", "--site", tmp_path, code=1).stderr
    assert contents(tmp_path) == before


def test_init_takes_the_marks_of_a_walk(tmp_path):
    init = "init", "--site", tmp_path, "--room", "lab:16x4", "--marks"
    assert "three places" in rigd(*init, "1,1 15,1", code=2).stderr
    assert "centimetres" in rigd(*init, "100,100 1500,100 1500,340", code=1).stderr
    assert not rigd(*init, "1,1 15,1 15,3.4").stderr
    marks = [(point.id, point.x, point.y) for point in Site.open(tmp_path).points.values()]
    assert marks == [("1", 1, 1), ("2", 15, 1), ("3", 15, 3.4)]


def test_init_doubts_marks_that_would_spoil_the_walk_and_status_says_what_comes_next(tmp_path):
    done = rigd("init", "--site", tmp_path, "--room", "lab:16x4", "--marks", "1,1 9,1 17,1.1")
    assert "all in a row" in done.stderr and "mark 3 at 17,1.1 lies in no room" in done.stderr
    assert f"`rigd doctor --site {tmp_path}`" in done.stdout
    assert "`rigd collect`, then `rigd train`" in rigd("status", "--site", tmp_path).stdout


def test_init_refuses_too_many_marks_and_writes_nothing(tmp_path):
    assert "limit" in rigd("init", "--site", tmp_path / "s", "--room", "a:900x900", code=1).stderr
    assert not contents(tmp_path)


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(DEMO_SITE, tmp_path / "site", ignore=shutil.ignore_patterns("walk"))


def test_training_sees_no_test_take(site):
    again = shutil.copytree(site / "surveys/reference/2", site / "surveys/again/2")
    (again / "take.json").write_text('{"role": "Test"}')
    (site / "surveys/between/102/take.json").write_text('{"role": "reference"}')
    survey = load_survey(Site.open(site))
    assert {visit.day for visit in survey.visits} == {"reference"}
    assert len(survey.visits) == len(survey.mark_names) == 24


@pytest.mark.parametrize("text", ['{"role": "te', '{"rol": "test"}', '{"format": 2}', "[]"])
def test_a_take_whose_role_is_in_doubt_stops_training(site, text):
    (site / "surveys/reference/2/take.json").write_text(text)
    assert "2/take.json" in rigd("train", "--site", site, code=1).stderr
    assert not (site / "model").exists()


def test_takes_of_different_widths_stop_training_by_name(site):
    (site / "surveys/reference/5/csi.dat").write_bytes(log_bytes(40, rate=0x901))
    assert "reference/5: recorded at 40 MHz" in rigd("train", "--site", site, code=1).stderr


def test_status_names_what_is_weak_and_missing(site):
    shutil.rmtree(site / "surveys/reference/3")
    (site / "surveys/reference/4/cam2_000.jpg").write_bytes(b"\xff\xd8cut")
    (site / "surveys/reference/5/csi.dat").write_bytes(log_bytes(90, senders=3))
    (site / "surveys/reference/3").mkdir()
    (site / "surveys/between/102/take.json").write_text("{")
    (site / "surveys/reference/6/take.json").write_text('{"point": "7"}')
    (site / "surveys/reference/7/photo.png").touch()
    status = json.loads(rigd("status", "--site", site, "--json").stdout)
    assert status["missing_marks"] == ["3"]
    weak = {take["point"]: take["problems"] for take in status["takes"] if take["problems"]}
    assert weak["4"] == ["cam2_000.jpg: truncated", "cam2 missing"]
    assert "not JSON" in weak["102"][0] and "as point '7'" in weak["6"][0]
    assert weak["7"][0].startswith("photo.png: left out")
    assert weak["5"][0].startswith("tx4 silent")
    assert "23 of 24 marks" in rigd("status", cwd=site).stdout


def test_a_survey_on_a_disk_that_is_gone_is_an_error(site):
    (site / "surveys/may").symlink_to("/nowhere/may")
    assert "surveys/may: No such file" in rigd("train", "--site", site, code=1).stderr


def test_status_knows_when_the_model_is_out_of_date(site, demo_model):
    def is_current():
        return "has changed" not in rigd("status", "--site", site, "--model", demo_model).stdout

    assert is_current()
    config = (site / "site.toml").read_text()
    (site / "site.toml").write_text(config.replace("yaw_deg = 90", "yaw_deg = 80"))
    assert not is_current()
    (site / "site.toml").write_text(config)
    (site / "surveys/reference/5/csi.dat").write_bytes(log_bytes(90))
    assert not is_current()
