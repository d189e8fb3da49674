"""Training again reuses what it made before, and only that."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rigd.models.vision.landmark_map import MAP_FILE
from rigd.models.vision.mapping import mapper
from rigd.pipeline import stage_cache
from rigd.pipeline.stage_cache import cache_folder, cached, trim_cache
from rigd.pipeline.survey import load_survey
from rigd.pipeline.training import train_site
from rigd.site.site import Site
from tests.helpers import DEMO_SITE
from tests.networks.surveys import HASTY
from tools.sim.rooms import quietly


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def number(inputs, value):
    return int(cached(inputs, lambda: {"n": np.full(1000, value)})["n"][0])


def test_an_entry_is_private_and_reused_unless_it_is_damaged():
    assert [number("a", 1), number("a", 2)] == [1, 1]
    (entry,) = cache_folder().iterdir()
    assert not (entry.stat().st_mode | cache_folder().stat().st_mode) & 0o077
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-9], whole[:4000] + b"x" + whole[4001:]):
        entry.write_bytes(damaged)
        assert number("a", 3) == 3


def test_the_least_recently_used_make_room(monkeypatch):
    monkeypatch.setattr(stage_cache, "MAX_CACHE_BYTES", 20_000)
    for inputs in "abcdef":
        number(inputs, 1)
    trim_cache()
    assert 0 < sum(entry.stat().st_size for entry in cache_folder().iterdir()) <= 20_000


def test_training_does_without_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    assert [number("a", 1), number("a", 2)] == [1, 2]


def test_takes_are_mapped_again_after_any_change_to_them(tmp_path, monkeypatch):
    site, runs = shutil.copytree(DEMO_SITE, tmp_path / "site"), []
    monkeypatch.setattr(mapper, "map_marks", lambda *_: runs.append(1) or "too dark")

    def mapped(survey):
        before = len(runs)
        assert "too dark" in mapper.build_map(survey, quietly, cached).notes[0]
        return len(runs) > before

    survey = load_survey(Site.open(DEMO_SITE))
    assert mapped(survey) and not mapped(load_survey(Site.open(site)))
    assert mapped(replace(survey, marks_xy=survey.marks_xy + 0.01))
    assert mapped(replace(survey, cameras=[replace(c, fov_deg=61) for c in survey.cameras]))
    frame = next(site.glob("surveys/reference/*/cam3_*.jpg"))
    frame.write_bytes(frame.read_bytes() + b"\0")
    assert mapped(load_survey(Site.open(site)))


def test_after_a_mark_is_redone_the_model_is_as_from_scratch(tmp_path):
    site = shutil.copytree(DEMO_SITE, tmp_path / "site")
    redone, *others = sorted(site.glob("surveys/reference/*"), key=lambda take: int(take.name))
    for take in others[4:]:
        shutil.rmtree(take)

    def trained():
        before = set(cache_folder().glob("*"))
        model = train_site(Site.open(site), site / "model", HASTY, quietly)
        return model.manifest.sha256, len(set(cache_folder().glob("*")) - before)

    first, _ = trained()
    for frame in redone.glob("*.jpg"):
        cv2.imwrite(frame, np.roll(cv2.imread(frame), 3, axis=1))
    again, made_again = trained()
    shutil.rmtree(cache_folder())
    from_scratch, made = trained()
    assert again == from_scratch and again[MAP_FILE] != first[MAP_FILE]
    assert made_again < made / 3
