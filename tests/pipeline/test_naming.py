"""How verbs find the site, model and recordings that users name, and what they say of a slip."""

import json
import shutil
import subprocess

import pytest

from tests.helpers import RIGD, ROOT, contents, json_lines, rigd


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return shutil.copytree(ROOT / "tests/released/map_2", tmp_path_factory.mktemp("home") / "lab")


@pytest.fixture(scope="module")
def takes(site):
    return sorted((site / "surveys/reference").iterdir(), key=lambda take: int(take.name))


def test_a_take_goes_by_its_listed_name_and_a_folder_for_all_in_it(site, takes):
    names = f"reference/{takes[1].name}", f"surveys/reference/{takes[0].name}", takes[0].parent
    fixes = json_lines(rigd("locate", "--site", site, "--json", *names).stdout)
    assert [fix["take"] for fix in fixes] == list(map(str, [takes[1], takes[0], *takes]))
    assert all(fix["status"] != "none" for fix in fixes)


def test_a_replay_finds_the_site_that_it_lies_in(site, takes):
    fixes = rigd("serve", "--replay", takes[0], "--speed", 0, "--json", cwd=site.parent).stdout
    assert json_lines(fixes)[-1]["status"] != "none"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("serve", "did you mean --site lab?"),
        ("status --site labb", "did you mean --site lab?"),
        ("serve --model lab", "it is a site, whose model is lab/model"),
        ("explain lab/surveys/reference", "takes or walks; name one, such as lab/surveys/"),
        ("locate --site lab lab", "neither a take or walk"),
        ("locate --site lab reference/99", "reference/99: No such file"),
        ("evaluate --site lab --report report.pdf", "let its name end in .html"),
    ],
)
def test_a_slip_is_named_and_writes_nothing(site, typed, cause):
    before = contents(site.parent)
    assert cause in rigd(*typed.split(), cwd=site.parent, code=1).stderr
    assert contents(site.parent) == before


def test_a_folder_inside_a_site_points_to_it(site):
    assert f"did you mean --site {site}?" in rigd("status", cwd=site / "surveys", code=1).stderr


def test_watch_doubts_a_folder_that_is_no_site_and_suggests_the_likest_first(site, tmp_path):
    for name in ("attic", "hall", "lab", "yard"):
        (tmp_path / name).mkdir()
        shutil.copy(site / "site.toml", tmp_path / name)
    command = [RIGD, "watch", "--site", "yart"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as watch:
        said = watch.stderr.readline()
        watch.terminate()
    assert "did you mean --site yard or" in said


def test_watch_says_when_an_endpoint_does_not_answer(tmp_path):
    command = [RIGD, "watch", "--connect", f"ipc://{tmp_path}/nobody"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watch:
        said = watch.stderr.readline()
        watch.terminate()
    assert "check the address, and --keys" in said


def test_the_options_of_takes_may_stand_before_its_subcommand(site, takes):
    listed = json.loads(rigd("takes", "--site", site, "--json", "list").stdout)
    assert {row["path"] for row in listed} >= set(map(str, takes))


def test_a_mistyped_verb_is_answered_with_the_likeliest():
    assert "'train'" in rigd("trian", code=2).stderr
