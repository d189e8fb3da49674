"""Tables and files that could be misread give the right result, or a message with the cause."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from rigd.commands.demo import DEMO_SITE as WALKED_SITE
from rigd.errors import InputError
from rigd.evaluation.exam import Exam
from rigd.pipeline.survey import load_survey
from rigd.site.config import Room, SiteConfig
from rigd.site.importing.cameras import name_frames
from rigd.site.importing.importer import import_manifest
from rigd.site.layout import layout_flaws
from rigd.site.mark_grid import grid_of_marks
from rigd.site.points import Point, read_points
from rigd.site.site import Site
from rigd.site.take import Take
from tests.helpers import DEMO_SITE, contents, json_lines, rigd
from tools.sim.logs import log_bytes

MARKS = "id,x,y\n1,1.2,0.6\n2,3,0.6\n3,1.2,1.8\n4,3,1.8\n"


def run_import(site, *rows, header="file,point,x,y"):
    (manifest := site.with_name("more.csv")).write_text("\n".join([header, *rows]))
    return import_manifest(manifest, site, lambda items, _: items)


@pytest.mark.parametrize(
    "rows",
    [
        *("Total,8.4,4.8", "GRAND TOTAL:,9,9", "Moyenne,2.1,1.2", "合计,8.4,4.8", "Итого,8.4,"),
        *("Kokku,8.4,4.8", ",8.4,4.8", "max,3,1.8", "Media,2.1,1.2", "Sum,8.4,4.8\nCount,4,4"),
        *("Notes,see the plan", "Measured by tape on 3 May", "# second floor"),
    ],
)
def test_totals_and_notes_are_no_marks(tmp_path, capsys, rows):
    (tmp_path / "points.csv").write_text(MARKS + rows)
    assert list(read_points(tmp_path / "points.csv")) == ["1", "2", "3", "4"]
    assert "line 6" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "row",
    ["centre,2.1,1.2", "media room,5,5", "Max,2,2", "5,8.4,4.8", "by the door,1e-05,2E+00"],
)
def test_a_mark_that_only_resembles_a_total_stays(tmp_path, row):
    (tmp_path / "points.csv").write_text(MARKS + row)
    assert len(read_points(tmp_path / "points.csv")) == 5


def test_a_total_stays_in_the_table_and_a_surveyed_mark_may_have_any_name(small_site):
    with (small_site / "points.csv").open("a") as table:
        table.write("Sum,10,0\n")
    small_site.with_name("new.dat").write_bytes(log_bytes(30))
    run_import(small_site, "new.dat,Total,7,7", "Average,,7,7")
    assert list(Site.open(small_site).points) == ["1", "2", "3", "4", "Total"]
    assert "Sum,10,0" in (small_site / "points.csv").read_text()


def flaws(spacing, room_m=None, more=()):
    marks = [Point(id=f"{x}{y}", x=x * spacing, y=y * spacing) for x in (1, 2, 3) for y in (1, 2)]
    outline = room_m and ((0, 0), (room_m, 0), (room_m, room_m), (0, room_m))
    config = SiteConfig(name="s", rooms=[Room(name="r", outline=outline)] if room_m else [])
    return [(flaw.is_sure, flaw.text) for flaw in layout_flaws([*marks, *more], config)]


@pytest.mark.parametrize(("spacing", "room_m"), [(120, None), (1200, 5), (20, 1), (120, 500)])
def test_other_units_are_named(spacing, room_m):
    ((is_sure, text),) = flaws(spacing, room_m)
    assert is_sure and "centimetres or millimetres" in text


def test_sound_layouts_have_no_flaw_and_one_stray_row_is_named():
    on_a_mark = Point(id="t", x=1, y=1, role="test"), Point(id="b", x=1, y=1, heading_deg=180)
    assert flaws(1, more=on_a_mark) == flaws(10) == flaws(60, 250) == flaws(30, 400) == []
    ((_, text),) = flaws(1, more=[Point(id="cm", x=120, y=240)])
    assert "'cm'" in text and "centimetres" in text


def test_two_marks_at_one_place_open_but_train_no_model(small_site):
    (small_site / "surveys/reference/3/take.json").unlink()
    table = small_site / "points.csv"
    table.write_text(table.read_text().replace("3,3.0", "3,2.0"))
    assert "'2' and '3' are at the same place" in rigd("status", "--site", small_site).stdout
    with pytest.raises(InputError, match="'2' and '3' are at the same place"):
        load_survey(Site.open(small_site))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["copy.dat,7,7,0"], "same recording as .*reference/1"),
        (["copy.dat,1,1,0,test"], "same recording as .*reference/1"),
        (["new.dat,7,7,0", "new.dat,8,8,0"], "same recording as .*reference/7"),
        (["cam0_000.jpg,7,7,0", "cam0_001.jpg,8,8,0"], "same recording as .*reference/7"),
        (["new.dat,7,1,0"], "'1' and '7' are at the same place"),
    ],
)
def test_an_import_refuses_a_recording_or_a_place_twice(small_site, rows, cause):
    work = small_site.parent
    (work / "copy.dat").write_bytes((work / "1.dat").read_bytes() + bytes(100))
    (work / "new.dat").write_bytes(log_bytes(30))
    for name in ("cam0_000.jpg", "cam0_001.jpg"):
        shutil.copy(DEMO_SITE / "walk/cam0_000.jpg", work / name)
    before = contents(small_site)
    with pytest.raises(InputError, match=cause):
        run_import(small_site, *rows, header="file,point,x,y,role")
    assert contents(small_site) == before


def test_a_cut_copy_is_refused_but_the_next_stretch_of_a_log_is_not(small_site):
    small_site.with_name("cut.dat").write_bytes(log_bytes(400, first=1100))
    with pytest.raises(InputError, match="in part the same recording as reference/1"):
        run_import(small_site, "cut.dat,7,7,0")
    small_site.with_name("next.dat").write_bytes(log_bytes(400, first=1195))
    assert run_import(small_site, "next.dat,7,7,0") == (1, 0)


def test_a_take_that_was_copied_to_another_mark_by_hand_trains_no_model(small_site):
    takes = small_site / "surveys/reference"
    (takes / "3/take.json").unlink()
    shutil.copy(takes / "1/csi.dat", takes / "3")
    with pytest.raises(InputError, match="reference/3 is the same recording as reference/1"):
        load_survey(Site.open(small_site))
    (takes / "3/csi.dat").write_bytes(log_bytes(100, first=1050))
    assert "1 is in part the same recording as" in rigd("status", "--site", small_site).stdout


@pytest.mark.parametrize("copied", ["csi.dat", "cam?_000.jpg"])
def test_a_test_take_with_readings_of_the_survey_is_not_scored(tmp_path, copied):
    site = shutil.copytree(DEMO_SITE, tmp_path / "site", ignore=shutil.ignore_patterns("walk"))
    for file in site.glob(f"surveys/reference/1/{copied}"):
        shutil.copy(file, site / "surveys/between/104")
    scored = [take.name for take in Exam.of(Site.open(site)).takes]
    assert len(scored) == 5 and "between/104" not in scored


def test_a_test_take_that_was_copied_to_another_point_is_refused(tmp_path):
    site = shutil.copytree(WALKED_SITE, tmp_path / "site", ignore=shutil.ignore_patterns("walks"))
    shutil.copytree(site / "surveys/later/5", site / "surveys/later/6", dirs_exist_ok=True)
    with pytest.raises(InputError, match="later/6 is the same recording as later/5"):
        Exam.of(Site.open(site))


def test_a_test_walk_that_was_cut_from_the_survey_walk_is_not_scored(tmp_path):
    site = shutil.copytree(WALKED_SITE, tmp_path / "site", ignore=shutil.ignore_patterns("later"))
    cut = shutil.ignore_patterns("cam?_00?.jpg", "take.json")
    shutil.copytree(site / "walks/survey", site / "walks/errand", ignore=cut, dirs_exist_ok=True)
    with pytest.raises(InputError, match="errand is in part the same recording as walks/survey"):
        Exam.of(Site.open(site))


@pytest.mark.parametrize(
    "names",
    [
        *("IMG_2041.JPG IMG_2042.JPG", "DSC_0001.jpg", "DSC00012.JPG", "20240501_101500.jpg"),
        *("PXL_20240501_101500123.jpg", "img_0.png img_1.png", "A_1.jpg A_2.jpg", "CAM_0042.JPG"),
    ],
)
def test_a_phones_file_name_is_no_cameras(names):
    with pytest.raises(InputError, match=r"which camera.*column 'camera'"):
        name_frames([(Path(name), None) for name in names.split()], (), "line 2")


@pytest.mark.parametrize(
    "names", ["cam2_017.jpg", "usb_000.jpg", "n_005.jpg s_005.jpg", "rear_003.jpg"]
)
def test_a_rigs_file_name_is_believed(names):
    assert (
        list(name_frames([(Path(name), None) for name in names.split()], (), "")) == names.split()
    )


def test_a_folder_keeps_its_times_and_a_png_becomes_a_frame(small_site):
    (folder := small_site.with_name("take")).mkdir()
    Image.open(DEMO_SITE / "walk/cam0_000.jpg").save(folder / "cam0_0.png")
    (folder / "times.csv").write_text("file,time_s\ncam0_0.png,0.25\n")
    run_import(small_site, "take,7,7,0")
    take = Take(small_site / "surveys/reference/7")
    assert list(take.pictures(0)) == ["cam0"]
    assert (take.path / "times.csv").read_text() == "file,time_s\ncam0_000.jpg,0.25\n"


def test_imported_takes_are_dated_by_the_manifest_or_their_files(small_site):
    for n, name in enumerate(("april", "march", "zed")):
        small_site.with_name(name).write_bytes(log_bytes(30, first=100 * n))
    os.utime(small_site.with_name("april"), (4e9, 4e9))
    os.utime(small_site.with_name("zed"), (1e9, 1e9))
    rows = "april,1,1,0,april", "march,1,1,0,march,2095-03-01", "zed,1,1,0,zed"
    run_import(small_site, *rows, header="file,point,x,y,survey,recorded_at")
    days = [visit.day for visit in load_survey(Site.open(small_site)).visits if visit.mark == 0]
    assert days == ["zed", "reference", "march", "april"]


@pytest.mark.parametrize("command", ["import manifest.csv", "init --room lab:4x3"])
def test_a_command_killed_between_the_two_tables_can_be_run_again(small_site, command):
    work = small_site.parent
    rigd(*command.split(), "--site", "whole/s", cwd=work)
    (work / "cut/s").mkdir(parents=True)
    (work / "cut/s/points.csv").write_text("id,x,y\nmine,0,0\n")
    assert "not overwriting" in rigd(*command.split(), "--site", "cut/s", cwd=work, code=1).stderr
    shutil.copy(work / "whole/s/points.csv", work / "cut/s")
    rigd(*command.split(), "--site", "cut/s", cwd=work)
    assert contents(work / "cut") == contents(work / "whole")


def write_workbook(path, *sheets):
    """The least that is an .xlsx file. Four cells of its column D are merged."""
    space = 'xmlns="http://schemas.openxmlformats.org'
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(value):
        if value == "#N/A":
            return f'<c t="e"><v>{value}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def links(kind, targets):
        rows = (
            f'<Relationship Id="r{n}" Type="{relation}/{kind}" Target="{t}"/>'
            for n, t in enumerate(targets)
        )
        return f'<Relationships {space}/package/2006/relationships">{"".join(rows)}</Relationships>'

    main, numbers = f'{space}/spreadsheetml/2006/main" xmlns:r="{relation}"', range(len(sheets))
    merge = '<mergeCells><mergeCell ref="D3:D6"/></mergeCells>'
    with zipfile.ZipFile(path, "w") as book:
        names = "".join(f'<sheet name="s{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
        book.writestr("_rels/.rels", links("officeDocument", ["xl/workbook.xml"]))
        book.writestr("xl/workbook.xml", f"<workbook {main}><sheets>{names}</sheets></workbook>")
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            links("worksheet", [f"worksheets/{n}.xml" for n in numbers]),
        )
        for n, rows in enumerate(sheets):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/worksheets/{n}.xml",
                f"<worksheet {main}><sheetData>{data}</sheetData>{merge}</worksheet>",
            )


def test_a_workbook_gives_the_same_site(small_site):
    work = small_site.parent
    rows = [[f"{n}.dat", n, n + 2e-16, "" if n > 1 else 0, "test" * (n == 4)] for n in (1, 2, 3, 4)]
    sheet = [["Survey of May"], ["File", "Point", "X", "Y", "Role"], *rows, ["Total", "", 10, 0]]
    write_workbook(work / "manifest.XLSX", [["read me"]], sheet)
    rigd("import", work / "manifest.XLSX", "--site", work / "book/site")
    assert contents(work / "book/site") == contents(small_site)
    write_workbook(work / "two.xlsx", sheet, sheet)
    (work / "cut.xlsx").write_bytes((work / "two.xlsx").read_bytes()[:200])
    write_workbook(work / "error.xlsx", [*sheet[:2], [*rows[0][:4], "#N/A"]])
    for name, cause in (("two", "several sheets"), ("cut", "not a workbook"), ("error", "#n/a")):
        with pytest.raises(InputError, match=cause):
            import_manifest(work / f"{name}.xlsx", small_site, lambda items, _: items)


def test_an_open_document_sheet_is_read(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = (map(text.format, ("id", "x", "y")), map(number.format, (7, 0.5, 2)))
    cells = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "points.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="s">{cells}</table:table>')
    assert read_points(tmp_path / "points.ods")["7"].place == (0.5, 2, 0)


def test_init_takes_a_room_by_its_corners(tmp_path):
    crossed = rigd("init", "--site", tmp_path, "--room", "x:0,0 4,4 4,0 0,4", code=1)
    assert "walls cross" in crossed.stderr
    rigd("init", "--site", tmp_path, "--room", "wing:0,0 8,0 8,3 3,3 3,7 0,7", "--room", "b:2x2")
    site = Site.open(tmp_path)
    rooms = [site.config.room_at(point.x, point.y) for point in site.points.values()]
    assert rooms == ["wing"] * 20 + ["b"]


@settings(max_examples=20)
@given(st.floats(1.4, 4), st.floats(1.4, 4), st.floats(0, 360))
def test_marks_keep_clear_of_the_walls_and_reach_every_wing(width, depth, turn_deg):
    corners = [(0, 0), (9, 0), (9, 8), (9 - width, 8), (9 - width, depth), (0, depth)]
    outline = shapely.affinity.rotate(shapely.Polygon(corners), turn_deg)
    marks = grid_of_marks([Room(name="L", outline=outline.exterior.coords[:-1])], 1.2)
    places = shapely.points([(mark.x, mark.y) for mark in marks])
    assert outline.buffer(-0.49).contains(shapely.multipoints(places))
    assert shapely.multipoints(places).buffer(2.0).contains(outline)
    assert np.sort(shapely.distance(places[:, None], places))[:, 1].min() > 1.19


def test_locate_and_serve_say_when_the_site_has_changed(tmp_path):
    site = shutil.copytree(Path(__file__).parents[1] / "released/map_2", tmp_path / "site")
    config = (
        (site / "site.toml").read_text().replace('"cam3"', '"rear"').replace("laboratory", "lab")
    )
    (site / "site.toml").write_text(config.replace("yaw_deg = 90", "yaw_deg = 80"))
    table = (site / "points.csv").read_text()
    (site / "points.csv").write_text(table.replace("\n4,", "\n4,1").replace("\n5,", "\nfive,"))
    for verb in (["locate"], ["serve", "--speed", 0, "--replay"]):
        done = rigd(*verb, site / "surveys/reference/16", "--model", site / "model", "--json")
        said = json.dumps(json_lines(done.stdout)[0]["warnings"])
        for change in ("cam3 removed", "cam1 at another yaw", "lab added", "4 moved", "5 removed"):
            assert change in said and change in done.stderr
