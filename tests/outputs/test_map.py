"""The page in a real browser."""

import re
import threading
from itertools import combinations
from urllib.parse import quote, urlsplit

import pytest
from PIL import Image
from selenium.webdriver import ActionChains

from rigd.errors import InputError
from rigd.outputs import newest
from tests.helpers import wait_for
from tests.outputs.chromium import contrast, emulate, screenshot, touch
from tests.outputs.samples import AWKWARD, MARKUP, OFFICE, TOKEN, WALKED, update, with_plan
from tests.outputs.test_http import scrape


def element(browser, selector):
    return browser.find_element("css selector", selector)


def text(browser, selector):
    return browser.execute_script(
        "return document.querySelector(arguments[0])?.textContent", selector
    )


def count(browser, selector):
    return browser.execute_script("return document.querySelectorAll(arguments[0]).length", selector)


def box(browser, selector):
    script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
    return browser.execute_script(script, selector)


def centre(browser, selector):
    found = box(browser, selector)
    return found["x"] + found["width"] / 2, found["y"] + found["height"] / 2


def boxes(browser, selector):
    """Left, top, right and bottom, less the pixel that a font leaves blank."""
    script = """return [...document.querySelectorAll(arguments[0])]
        .map((node) => node.getBoundingClientRect())
        .map((box) => [box.left + 1, box.top + 1, box.right - 1, box.bottom - 1])"""
    return browser.execute_script(script, selector)


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def press(browser, *buttons):
    """Returns once the page has drawn the result."""
    for button in buttons:
        element(browser, button).click()
    browser.execute_script("return new Promise((done) => requestAnimationFrame(done))")


def mark(number):
    return f"#marks circle:nth-of-type({number})"


def until(browser, label):
    wait_for(lambda: text(browser, "#status") == label)


class Daemon:
    """Publishes one fix again and again, so that it stays fresh however slow the test is."""

    thread = None

    def show(self, output, condition, **fields):
        """Returns once the page has caught up."""

        def repeat():
            while not self.ending.wait(0.03):
                output.publish(update(**fields))

        self.stop()
        self.ending, self.thread = threading.Event(), threading.Thread(target=repeat)
        self.thread.start()
        wait_for(condition)

    def stop(self):
        if self.thread:
            self.ending.set()
            self.thread.join()


@pytest.fixture
def daemon(serve):
    """Asks for `serve`, so that it stops before the outputs close."""
    yield (daemon := Daemon())
    daemon.stop()


@pytest.fixture
def output(serve, browser):
    output = serve()
    browser.get(output.url)
    until(browser, "Waiting")
    return output


def test_the_rig_stands_on_its_mark_with_heading_and_radius_to_scale(browser, output, daemon):
    assert not element(browser, "#dot").is_displayed()
    daemon.show(output, lambda: text(browser, "#place") == "laboratory, near 3", radius95_m=1.2)
    assert [text(browser, f"#{name}") for name in ("x", "y", "radius-m")] == [
        "4.00 m",
        "1.60 m",
        "1.2 m",
    ]
    x, y = centre(browser, "#dot")
    assert (x, y) == pytest.approx(centre(browser, mark(3)), abs=0.5)
    assert box(browser, "#radius")["right"] == pytest.approx(centre(browser, mark(4))[0], abs=1)
    arrow_x, arrow_y = centre(browser, "#arrow")
    assert arrow_x == pytest.approx(x, abs=0.5)
    assert arrow_y < y  # a heading of 90 degrees is +y, which is up
    assert centre(browser, "#transmitters g:nth-child(3)")[1] < y
    likely, other = (box(browser, f"#belief circle:nth-child({n})")["width"] for n in (1, 2))
    assert likely**2 / other**2 == pytest.approx(0.8 / 0.2, rel=0.02)
    addresses = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {urlsplit(entry["name"]).netloc for entry in addresses} == {urlsplit(output.url).netloc}


def test_faults_are_shown(browser, output, daemon):
    faults = {"silent": ["tx2"], "warnings": ("tx2 silent",), "heading_deg": None}
    daemon.show(output, lambda: text(browser, "#status") == "Coarse fix", status="coarse", **faults)
    assert text(browser, "#warnings") == "tx2 silent"
    assert text(browser, "#sensors .bad") == "tx2silent"
    assert text(browser, "#transmitters .bad") == "tx2"
    assert box(browser, "#arrow")["width"] == 0


def test_a_lost_or_stale_fix_leaves_only_a_ghost(browser, output, daemon):
    def is_ghost():
        return count(browser, "#rig.old") == 1 and text(browser, "#x") == "\N{EN DASH}"

    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    assert not is_ghost()
    daemon.show(output, lambda: text(browser, "#status") == "No position", status="none")
    assert is_ghost()
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    daemon.stop()
    until(browser, "Stale")
    assert is_ghost()
    assert count(browser, "#belief circle, #sensors .ok, #transmitters .ok") == 0
    assert re.search(r"Last position \d+ s ago", text(browser, "#notice"))


def test_a_fix_that_was_held_up_on_its_way_never_looks_fresh(browser, output, monkeypatch):
    clock = newest.steady_s
    monkeypatch.setattr(newest, "steady_s", lambda: clock() - 30)
    output.publish(update())
    until(browser, "Stale")
    assert re.search(r"Last position [2-9]\d s ago", text(browser, "#notice"))


def test_the_trail_breaks_at_a_jump(browser, output, daemon):
    for x in (2, 2.5, 9, 9.5):
        daemon.show(output, lambda: text(browser, "#x") == f"{x:.2f} m", x=x)  # noqa: B023
    script = "return [...trail.children].map((path) => path.getBBox().width)"
    metre_px = (centre(browser, mark(4))[0] - centre(browser, mark(3))[0]) / 1.2
    assert sum(browser.execute_script(script)) == pytest.approx(metre_px, abs=1)


def test_the_rate_is_the_daemons_and_not_the_pages(browser, output):
    def over_ten_a_second():
        for _ in range(20):
            output.publish(update())
        return re.fullmatch(r"\d{2,} /s", rate := text(browser, "#rate")) and int(rate[:-3]) > 12

    wait_for(over_ten_a_second)


def test_a_hidden_tab_gives_its_stream_up(browser, output, daemon):
    script = """
        Object.defineProperty(document, "hidden", { value: arguments[0], configurable: true });
        document.dispatchEvent(new Event("visibilitychange"))"""
    browser.execute_script(script, True)
    wait_for(lambda: scrape(output)[("rigd_event_streams",)] == 0)
    browser.execute_script(script, False)
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")


def test_the_page_comes_back_with_the_daemon(browser, output, serve, daemon):
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    daemon.stop()
    output.close()
    until(browser, "Offline")
    assert count(browser, "#rig.old") == 1
    again = serve(address=urlsplit(output.url).netloc)
    daemon.show(again, lambda: text(browser, "#x") == "7.00 m", x=7)
    assert count(browser, "#rig.old") == 0


def test_names_stay_text_and_coverage_follows_a_new_floor(browser, output, daemon):
    output.show_floor(AWKWARD)
    names = {"room": "<b>", "point": "<i>", "warnings": (MARKUP,), "belief": {"__proto__": 1}}
    daemon.show(output, lambda: text(browser, "#warnings") == MARKUP, **names)
    assert (text(browser, "#site"), browser.title) == (MARKUP, f"{MARKUP} · rigd")
    assert text(browser, "#room-names") == "<b>$a^$</b>"
    assert text(browser, "#place") == "<b>, near <i>"
    assert count(browser, "img, b, i") == 0
    assert text(browser, "#coverage") == "2 of 3 marks surveyed"
    assert (count(browser, "#marks .missing"), count(browser, "#belief circle")) == (1, 1)


def test_the_plan_lies_at_its_extent(browser, output, tmp_path):
    output.show_floor(with_plan(OFFICE, tmp_path / "plan.jpg"))
    # Until it is first drawn, it has the size of its picture.
    wait_for(lambda: count(browser, "#plan[width]"))
    plan = box(browser, "#plan")
    expected = plan["left"] + plan["width"] * 4 / 16, plan["bottom"] - plan["height"] * 1.6 / 10
    assert centre(browser, mark(3)) == pytest.approx(expected, abs=0.5)
    script = "const image = new Image(); image.src = plan.href.baseVal;"
    assert browser.execute_script(f"{script} return image.decode().then(() => image.width)") == 160


@pytest.mark.parametrize("progressive", [False, True])
def test_half_a_jpeg_is_no_plan(serve, tmp_path, progressive):
    Image.effect_noise((320, 200), 40).save(path := tmp_path / "plan.jpg", progressive=progressive)
    serve(floor := with_plan(OFFICE, path, None))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="not a whole PNG or JPEG"):
        serve(floor)


def test_drag_follow_and_fit(browser, output, daemon):
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    x, y = centre(browser, mark(3))
    ActionChains(browser, 0).drag_and_drop_by_offset(element(browser, "#map"), 50, -20).perform()
    wait_for(lambda: centre(browser, mark(3)) == pytest.approx((x + 50, y - 20), abs=1))
    element(browser, "#follow").click()
    width = box(browser, "#map")["width"]
    daemon.show(output, lambda: 0.6 < centre(browser, "#dot")[0] / width < 0.7, x=60)
    element(browser, "#fit").click()
    wait_for(lambda: count(browser, mark(3)) and centre(browser, mark(3)) == pytest.approx((x, y)))


def test_a_phone_shows_the_whole_floor_and_the_position_in_the_dark(browser, output, daemon):
    emulate(browser, 360, 740, "dark")
    daemon.show(
        output, lambda: text(browser, "#x") == "4.00 m" and box(browser, "#walls")["right"] < 360
    )
    assert box(browser, "#walls")["width"] > 300
    assert box(browser, "#map")["bottom"] < box(browser, "#radius-m")["bottom"] < 740
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    colour = element(browser, "body").value_of_css_property("background-color")
    assert max(map(int, re.findall(r"\d+", colour))) < 60


@pytest.mark.parametrize("screen", [(390, 844), (320, 568), (568, 320)])
def test_labels_give_way_to_each_other_on_a_phone(browser, output, daemon, screen):
    emulate(browser, *screen)
    daemon.show(output, lambda: text(browser, "#nearest") == "3")
    for buttons in ((), ["#zoom-out"] * 2, ("#fit", "#follow", "#zoom-in")):
        press(browser, *buttons)
        labels = boxes(browser, "#map text")
        others = boxes(browser, "#marks circle, .mast, #dot, #scale, nav")
        assert not any(overlap(*pair) for pair in combinations(labels, 2))
        assert not any(overlap(label, other) for label in labels for other in others)
        (screen_box,) = boxes(browser, "#map")
        assert all(left >= 0 and right <= screen_box[2] + 1 for left, _, right, _ in labels)
        assert not overlap(*boxes(browser, "#scale, nav"))
        assert text(browser, "#nearest") == "3"
    assert "laboratory" in text(browser, "#room-names")  # though its corners are out of sight


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_marks_trail_and_arrow_stand_out_on_any_plan(browser, output, daemon, tmp_path, scheme):
    emulate(browser, 900, 500, scheme)
    for x in (3, 4):
        daemon.show(output, lambda: text(browser, "#x") == f"{x:.2f} m", x=x, y=2.2)  # noqa: B023
    for number, colour in enumerate(("#808080", "#1668e3", "#123f9a", "black")):
        output.show_floor(with_plan(OFFICE, path := tmp_path / f"{number}.png", colour=colour))
        address = f"plan?{path.stat().st_mtime_ns}"
        wait_for(lambda: count(browser, f"[href='{address}']"))  # noqa: B023
        browser.execute_script("return plan.decode()")
        pixels = screenshot(browser)
        for selector in (mark(8), "#arrow", "#trail"):
            x, y = map(int, centre(browser, selector))
            around = pixels[y - 6 : y + 7, x - 6 : x + 7].reshape(-1, 3)
            assert max(contrast(pixels[y, x], pixel) for pixel in around) > 3, selector
        x, y = map(int, centre(browser, mark(8)))
        assert contrast(pixels[y, x], pixels[y - 10, x + 10]) > 2.5  # even without its halo


def test_follow_outlasts_a_slip_and_a_pinch_but_not_a_drag(browser, output, daemon):
    emulate(browser, 390, 844)
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    press(browser, "#follow")
    width = box(browser, "#walls")["width"]
    tap = [("Start", (100, 200)), ("Move", (103, 202)), ("End",)]
    pinch = [
        *tap[:2],
        ("Start", (103, 202), (203, 202)),
        ("Move", (53, 202), (253, 202)),
        ("End", (53, 202)),
        ("End",),
    ]
    for step in (*tap, *pinch):
        touch(browser, *step)
    wait_for(lambda: box(browser, "#walls")["width"] == pytest.approx(2 * width, rel=0.02))
    assert count(browser, "#follow[aria-pressed=true]")
    assert centre(browser, "#dot") == pytest.approx(centre(browser, "#map"), abs=1)
    for step in (tap[0], ("Move", (160, 200)), ("End",)):
        touch(browser, *step)
    wait_for(lambda: count(browser, "#follow[aria-pressed=false]"))


def test_without_the_daemon_the_floor_stays_clear_and_follow_finds_the_ghost(
    browser, output, daemon
):
    emulate(browser, 390, 844)
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
    daemon.stop()
    output.close()
    until(browser, "Offline")
    assert box(browser, "#map")["bottom"] <= box(browser, "#notice")["top"] < 800
    press(browser, "#follow")
    assert centre(browser, "#dot") == pytest.approx(centre(browser, "#map"), abs=1)


def test_a_survey_walk_shows_its_path_its_stops_and_what_it_missed(browser, output):
    output.show_floor(WALKED)
    wait_for(lambda: count(browser, "#marks .stop") == 2)
    assert count(browser, "#marks .missing") == 1
    assert re.match(r"2 of 3 marks surveyed · 1 walk · [45]\d % of", text(browser, "#coverage"))
    metre_px = (centre(browser, mark(2))[0] - centre(browser, mark(1))[0]) / 1.2
    assert box(browser, "#walks .walk")["width"] == pytest.approx(14 * metre_px, abs=3)
    script = "return uncovered.isPointInFill(new DOMPoint(...arguments))"
    meeting, laboratory = (boxes(browser, "#rooms polygon")[n] for n in (2, 0))
    for (left, top, right, bottom), missed in ((meeting, True), (laboratory, False)):
        assert browser.execute_script(script, (left + right) / 2, (top + bottom) / 2) == missed


def test_the_token_is_asked_for_once_and_never_stays_in_the_address_bar(
    browser, serve, monkeypatch, daemon
):
    monkeypatch.setenv("RIGD_HTTP_TOKEN", TOKEN)
    output = serve()
    browser.get(output.url)
    assert text(browser, "[role=alert]") == ""
    element(browser, "input").send_keys("mistyped\n")
    wait_for(lambda: "not the token" in (text(browser, "[role=alert]") or ""))
    assert "mistyped" not in browser.current_url
    browser.get(f"{output.url}?token=mistyped")
    assert "not the token" in text(browser, "[role=alert]")
    assert "mistyped" not in browser.current_url
    element(browser, "input").send_keys(TOKEN + " \n")
    until(browser, "Waiting")
    assert browser.current_url == output.url
    browser.refresh()
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")


def test_an_open_map_asks_for_a_changed_token(browser, serve, monkeypatch):
    monkeypatch.setenv("RIGD_HTTP_TOKEN", TOKEN)
    output = serve()
    browser.get(f"{output.url}?token={quote(TOKEN)}")
    until(browser, "Waiting")
    assert browser.current_url == output.url
    output.close()
    monkeypatch.setenv("RIGD_HTTP_TOKEN", TOKEN[::-1])
    serve(address=urlsplit(output.url).netloc)
    wait_for(lambda: "no longer valid" in (text(browser, "[role=alert]") or ""))
    element(browser, "input").send_keys(TOKEN[::-1] + "\n")
    until(browser, "Waiting")
