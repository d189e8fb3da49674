"""The page in a real browser."""

import re
import threading
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import ActionChains

from rigd.outputs import newest
from tests.helpers import wait_for
from tests.outputs.chromium import emulate
from tests.outputs.samples import AWKWARD, MARKUP, OFFICE, TOKEN, update, with_plan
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
    wait_for(lambda: box(browser, "#plan")["width"])
    plan = box(browser, "#plan")
    expected = plan["left"] + plan["width"] * 4 / 16, plan["bottom"] - plan["height"] * 1.6 / 10
    assert centre(browser, mark(3)) == pytest.approx(expected, abs=0.5)
    script = "const image = new Image(); image.src = plan.href.baseVal;"
    assert browser.execute_script(f"{script} return image.decode().then(() => image.width)") == 160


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


def test_the_token_is_asked_for_once_and_leaves_the_address_bar(
    browser, serve, as_if_public, daemon
):
    output = serve()
    browser.get(output.url)
    element(browser, "input").send_keys(TOKEN + "\n")
    until(browser, "Waiting")
    assert browser.current_url == output.url
    browser.refresh()
    daemon.show(output, lambda: text(browser, "#status") == "Fine fix")
