from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.errors import DriverError
from rigd.errors import InputError
from rigd.plots.coverage import coverage_figure, plot_coverage
from rigd.plots.figure import house_style
from rigd.plots.log import log_figure, plot_log
from rigd.plots.timeline import BINS, MAX_SENDERS, Timeline
from tests.outputs.samples import AWKWARD, OFFICE, WALKED, with_plan
from tools.sim.logs import csi_record, frame_record, log_bytes

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def timeline_of(content, folder, batch=100):
    (folder / "csi.dat").write_bytes(content)
    packets, timeline = read_log(folder / "csi.dat"), Timeline()
    for start in range(0, len(packets), batch):
        timeline.add(packets[start : start + batch])
    return timeline


def test_coverage_sorts_the_marks_and_keeps_their_names():
    with house_style():
        figure = coverage_figure(AWKWARD, {"__proto__"})
    (axes,) = figure.axes
    drawn = {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections}
    assert drawn == {"surveyed: 1": [[2, 2]], "weak: 1": [[4, 2]], "missing: 1": [[6, 2]]}
    assert {"_<i>", "<b>$a^$</b>", "实验室"} <= {text.get_text() for text in axes.texts}


def test_a_letter_that_the_font_lacks_comes_from_another_that_is_installed(monkeypatch, tmp_path):
    monkeypatch.setattr("rigd.plots.figure._OTHER_SCRIPTS", ("Absent", "STIXGeneral"))
    floor = replace(OFFICE, config=OFFICE.config.model_copy(update={"name": "\u24d0"}))
    plot_coverage(floor, (), tmp_path / "plot.svg")
    assert "STIXGeneral" in (tmp_path / "plot.svg").read_text()


def test_coverage_shows_a_walks_pieces_its_stops_and_what_it_missed():
    with house_style():
        (axes,) = coverage_figure(WALKED, ()).axes
    drawn = {artist.get_label(): artist for artist in axes.get_children()}
    assert drawn["stops: 2"].get_offsets().tolist() == [[1.6, 1.6], [4, 1.6]]
    assert np.isnan(drawn["walk survey"].get_xdata()).tolist() == [0, 0, 1, 0, 0, 1]
    missed = next(artist for name, artist in drawn.items() if str(name).startswith("not covered"))
    # The second is within reach of the walk, but behind a wall.
    assert missed.get_path().contains_points([(2, 7), (8, 8.5), (5, 2)]).tolist() == [1, 1, 0]


def test_the_suffix_chooses_the_format(tmp_path):
    config = AWKWARD.config.model_copy(update={"name": "$\\frac$ --> \x01"})
    floor = with_plan(replace(AWKWARD, config=config), tmp_path / "plan.png")
    for name in ("a.PNG", "a.svg", "a.pdf"):
        plot_coverage(floor, (), tmp_path / name)
    with Image.open(tmp_path / "a.PNG") as image:
        assert image.format == "PNG"
    assert ElementTree.parse(tmp_path / "a.svg").find(".//{*}image") is not None
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_site_without_marks_or_rooms_has_a_plot_too(tmp_path):
    config = OFFICE.config.model_copy(update={"rooms": (), "transmitters": ()})
    plot_coverage(replace(OFFICE, config=config, marks=()), (), tmp_path / "a.svg")
    assert "missing: 0" in (tmp_path / "a.svg").read_text()


def test_a_bad_suffix_or_log_writes_nothing(tmp_path):
    (log := tmp_path / "empty.dat").touch()
    with pytest.raises(InputError, match=r"a\.jpg: .* must end in \.png, \.svg or \.pdf"):
        plot_log(log, tmp_path / "a.jpg")
    with pytest.raises(InputError, match="must end in"):
        plot_coverage(OFFICE, (), tmp_path / "a")
    with pytest.raises(DriverError, match="empty"):
        plot_log(log, tmp_path / "a.png")
    assert list(tmp_path.iterdir()) == [log]


def test_a_sender_that_falls_silent_shows_in_rate_and_amplitude(tmp_path):
    """Ten seconds in which the card's clock wraps; sender 2 stops half-way."""
    senders = [(n, 1 + n % 2) for n in range(2000) if n < 1000 or n % 2 == 0]
    matrix = np.full((30, 3, 1), 10 + 0j) * np.where(np.arange(30) < 15, 1, 10)[:, None, None]
    content = b"".join(
        frame_record(sender) + csi_record(count, 2**32 - 10**6 + n * 5000, matrix)
        for count, (n, sender) in enumerate(senders)
    )
    with house_style():
        figure = log_figure(timeline_of(content, tmp_path), "log")
    first, second = (axes.images[0].get_array() for axes in figure.axes[:2])
    assert not first.mask.any()
    assert np.allclose(first[-1] - first[0], 20, atol=0.01)  # ten times the amplitude
    assert second.mask.mean() == pytest.approx(0.5, abs=0.02)
    steady, stopping = (patch.get_data() for patch in figure.axes[2].patches)
    assert steady.edges[-1] == pytest.approx(9.99)
    assert steady.values == pytest.approx(100, rel=0.04)
    assert (stopping.values[0], stopping.values[-1]) == pytest.approx((100, 0), abs=4)


def test_hours_of_many_senders_take_no_more_room(tmp_path):
    timeline = timeline_of(log_bytes(600, senders=20, interval_us=30_000_000), tmp_path)
    assert timeline.duration_s == 599 * 30
    assert len(timeline.tracks) == MAX_SENDERS + 1
    assert {len(track.power) for track in timeline.tracks.values()} == {BINS}
    assert sum(track.packets.sum() for track in timeline.tracks.values()) == 600


@pytest.mark.parametrize("options", [{"packets": 1}, {"packets": 50, "interval_us": 0}])
def test_a_log_without_duration_has_a_plot_too(tmp_path, options):
    (log := tmp_path / "_$x^$.dat").write_bytes(log_bytes(senders=0, **options))
    plot_log(log, tmp_path / "a.svg")
    assert "Sender unknown" in (tmp_path / "a.svg").read_text()
