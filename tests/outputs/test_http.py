import http.client
import json
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from itertools import takewhile
from urllib.parse import quote, urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rigd.errors import InputError
from rigd.outputs import newest, plan
from rigd.outputs.web import clients, server, stream
from tests.helpers import wait_for
from tests.outputs.samples import AWKWARD, MARKUP, OFFICE, TOKEN, update, with_plan

ROUTES = ["/", "/main.js", "/api/fix", "/api/events", "/feed", "/metrics", "/plan", "/nothing"]


def request(output, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(output.url).netloc, timeout=20)
    connection.request(method, path, headers={"Connection": "close", **headers})
    return connection.getresponse()


def get(output, path, **headers):
    with request(output, path, **headers) as response:
        return response.status, response.read()


def status(output, path, **options):
    with request(output, path, **options) as response:
        return response.status


def connect(output):
    return socket.create_connection(("127.0.0.1", urlsplit(output.url).port), timeout=20)


def events(response):
    """Name and data of each event but the pings."""
    for line in response:
        field, _, value = line.decode().rstrip("\n").partition(": ")
        if field == "event":
            name = value
        elif field == "data" and name != "ping":
            yield name, json.loads(value)


def scrape(output):
    families = text_string_to_metric_families(get(output, "/metrics")[1].decode())
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }


def let_time_pass(monkeypatch, seconds):
    clock = newest.steady_s
    monkeypatch.setattr(newest, "steady_s", lambda: clock() + seconds)


def test_fix_is_503_until_there_is_one_and_then_the_newest(serve):
    output = serve()
    assert status(output, "/api/fix") == 503
    output.publish(update(frame=1))
    output.publish(second := update(frame=2))
    code, body = get(output, "/api/fix")
    assert (code, json.loads(body)) == (200, second.fix.model_dump(mode="json"))


def test_an_old_position_is_withdrawn_everywhere(serve, monkeypatch):
    output = serve()
    output.publish(update())
    let_time_pass(monkeypatch, 60)
    fix = json.loads(get(output, "/api/fix")[1])
    assert (fix["status"], fix["x"], fix["room"], fix["sensors"]) == ("none", None, None, [])
    assert fix["warnings"][0].startswith("no fix for 6")
    figures = scrape(output)
    assert figures[("rigd_fix_age_seconds",)] >= 60
    assert not [key for key in figures if key[0].startswith(("rigd_position", "rigd_sensor"))]
    with request(output, "/api/events") as response:
        output.close()
        assert [name for name, _ in events(response)] == ["floor"]


def test_a_fix_that_comes_late_is_old_already(serve):
    output = serve()
    output.publish(update(latency_ms=5000))
    assert json.loads(get(output, "/api/fix")[1])["status"] == "none"


def test_metrics_count_fixes_and_show_the_sensors(serve):
    output = serve()
    assert scrape(output)["rigd_fixes_total", "fine"] == 0
    output.publish(update(status="none"))
    output.publish(update(silent=["tx2"], latency_ms=12))
    figures = scrape(output)
    assert all(name.startswith("rigd_") for name, *_ in figures)
    expected = {
        ("rigd_fixes_total", "fine"): 1,
        ("rigd_fixes_total", "none"): 1,
        ("rigd_fix_latency_seconds_sum",): 0.012,
        ("rigd_position_x_meters",): 4.0,
        ("rigd_sensor_up", "transmitter", "tx1"): 1,
        ("rigd_sensor_up", "transmitter", "tx2"): 0,
        ("rigd_sensor_rate_hertz", "cam0", "camera"): 30,
        ("rigd_dropped_samples_total",): 3,
    }
    assert {key: figures[key] for key in expected} == expected


def test_the_stream_carries_floor_and_updates_up_to_the_last(serve):
    output = serve()
    with request(output, "/api/events") as response:
        received = events(response)
        assert len(next(received)[1]["marks"]) == len(OFFICE.marks)
        output.show_floor(AWKWARD)
        assert next(received)[1]["name"] == MARKUP
        updates = [update(frame=n, warnings=("two\nlines",)) for n in range(5)]
        for each in updates:
            output.publish(each)
        output.close()
        assert list(received) == [
            (name, getattr(each, name).model_dump(mode="json"))
            for each in updates
            for name in ("health", "belief", "fix")
        ]


def test_a_map_gets_the_newest_fix_and_details_only_when_they_are_due(serve, monkeypatch):
    monkeypatch.setattr(clients, "_DETAILS_EVERY_S", 600)
    output = serve()
    with request(output, "/feed") as response:
        received = events(response)
        next(received)

        def sent_for(*updates):
            for each in updates:
                output.publish(each)
            last = ("fix", updates[-1].fix.model_dump(mode="json"))
            return list(takewhile(lambda event: event != last, received))

        assert [name for name, _ in sent_for(update(frame=0))] == ["count", "health", "belief"]
        others = sent_for(*(update(frame=n) for n in range(1, 1000)))
        assert len(others) < 100
        assert {name for name, _ in others} <= {"fix"}
        details = dict(sent_for(update(silent=["tx1"], warnings=("tx1 silent",))))
        assert details["count"] == {"fixes": 1001}
        assert details["health"]["sensors"][0]["state"] == "silent"


def test_a_slow_client_misses_old_fixes_and_holds_up_nobody(serve, monkeypatch):
    monkeypatch.setattr(stream, "STALLED_AFTER_S", 600)
    output = serve()
    with request(output, "/api/events") as slow, request(output, "/api/events") as quick:
        fixes = (data["frame"] for name, data in events(quick) if name == "fix")
        for frame in range(1500):
            output.publish(update(frame=frame))
            assert next(fixes) == frame
        output.publish(update(frame=1500))
        late = (data["frame"] for name, data in events(slow) if name == "fix")
        frames = list(takewhile(lambda frame: frame < 1500, late))
    assert len(frames) < 300
    assert frames == sorted(frames)


def test_streams_are_limited_and_a_stalled_one_loses_its_place(serve, monkeypatch):
    monkeypatch.setattr(stream, "STALLED_AFTER_S", 0.2)
    output = serve()
    with ExitStack() as stack:
        for _ in range(stream.MAX_STREAMS):
            assert stack.enter_context(request(output, "/api/events")).status == 200
        assert get(output, "/api/events") == (503, b"over the limit of 32 event streams\n")
        assert scrape(output)[("rigd_event_streams",)] == 32
        large = update(warnings=("x" * 100_000,))
        wait_for(lambda: output.publish(large) or status(output, "/api/events") == 200)


def test_idle_connections_give_way_but_streams_stay(serve):
    output = serve()
    with request(output, "/api/events") as watcher, ExitStack() as stack:
        idle = []
        for _ in range(server.MAX_CONNECTIONS):
            idle.append(stack.enter_context(connect(output)))
            assert status(output, "/icon.svg") == 200
        assert idle[0].recv(1) == b""
        output.publish(update(frame=7))
        assert next(data for name, data in events(watcher) if name == "fix")["frame"] == 7


@pytest.mark.parametrize(
    "host", ["rebound.example", "127.0.0.1.example:80", "localhost.example", "a@localhost", ""]
)
def test_loopback_refuses_a_foreign_host(serve, host):
    output = serve()
    assert {status(output, path, Host=host) for path in ROUTES} <= {400, 403}


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1", "[::1]:80"])
def test_loopback_answers_to_its_own_names_as_through_a_tunnel(serve, host):
    assert status(serve(), "/", Host=host) == 200


def test_nothing_can_be_written_and_no_other_file_read(serve):
    output = serve()
    assert status(output, "/api/fix", method="POST") == 405
    assert {status(output, path) for path in ("/../server.py", "/%2e%2e/server.py")} == {404}


@pytest.mark.parametrize("token", ["", "short"])
def test_a_public_address_does_not_start_without_a_token(serve, monkeypatch, token):
    monkeypatch.setenv("RIGD_HTTP_TOKEN", token)
    with pytest.raises(InputError, match=r"needs a token.*export RIGD_HTTP_TOKEN="):
        serve(address="0.0.0.0:0")


@pytest.mark.parametrize("token", ["short", " "])
def test_a_weak_token_on_loopback_is_refused_and_not_ignored(serve, monkeypatch, token):
    monkeypatch.setenv("RIGD_HTTP_TOKEN", token)
    with pytest.raises(InputError, match="RIGD_HTTP_TOKEN is too short"):
        serve()


def test_a_token_that_is_set_is_asked_for_on_every_route_even_on_loopback(serve, monkeypatch):
    monkeypatch.setenv("RIGD_HTTP_TOKEN", TOKEN)
    output = serve()
    assert "token" not in output.url
    for wrong in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer \xe9"}):
        assert {status(output, path, **wrong) for path in ROUTES} == {401}
    assert status(output, "/metrics?token=wrong") == 401
    assert status(output, "/metrics", Authorization=f"Bearer {TOKEN}", Host="laptop") == 200
    assert status(output, f"/api/events?token={quote(TOKEN)}") == 200


def test_a_malformed_request_is_refused_without_a_log(serve, caplog):
    with connect(serve()) as client:
        client.sendall(b"GET /?token=with a space HTTP/1.1\r\n\r\n")
        assert b" 400 " in client.recv(100)
    assert not caplog.records


@pytest.mark.parametrize("address", ["0", ":0", "127.0.0.1:0", "localhost:0"])
def test_forms_of_a_loopback_address(serve, address):
    output = serve(address=address)
    assert urlsplit(output.url).hostname in ("127.0.0.1", "localhost")
    assert status(output, "/") == 200


@pytest.mark.parametrize("address", ["", "localhost", "http://localhost:80", ":65536", "::1:80"])
def test_a_bad_address_is_named(serve, address):
    with pytest.raises(InputError, match=f"--http {address}: not HOST:PORT"):
        serve(address=address)


def test_a_port_is_refused_while_in_use_and_free_after_closing(serve):
    first = serve()
    address = urlsplit(first.url).netloc
    with pytest.raises(InputError, match=f"{address}.*already in use"):
        serve(address=address)
    with closing(request(first, "/api/events")):
        first.close()
        assert status(serve(address=address), "/") == 200


def test_the_floor_plan_is_served_and_a_bad_new_one_stops_nothing(serve, tmp_path):
    path = tmp_path / "plan.png"
    floor = with_plan(OFFICE, path)
    output = serve(floor)
    assert get(output, "/plan") == (200, path.read_bytes())
    path.unlink()
    output.show_floor(floor)
    assert (status(output, "/plan"), status(output, "/")) == (404, 200)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "is not there"),
        (lambda path: path.write_text("<svg/>"), "not a whole PNG or JPEG"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "not a whole PNG or JPEG"),
        (lambda path: path.write_bytes(bytes(plan.MAX_PLAN_BYTES + 1)), "limit of 20 MB"),
        (lambda path: with_plan(OFFICE, path, (8000, 5001)), "limit of 40 megapixels"),
    ],
)
def test_a_bad_floor_plan_is_named(serve, tmp_path, spoil, cause):
    floor = with_plan(OFFICE, tmp_path / "plan.png")
    spoil(floor.plan_image)
    with pytest.raises(InputError, match=rf"plan\.png: .*{cause}"):
        serve(floor)


def test_the_outputs_bring_no_heavy_library_into_the_daemon():
    script = "import sys, rigd.outputs.web.server, rigd.outputs.mqtt; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "aiohttp" in loaded
    assert not {"matplotlib", "cv2", "scipy", "PIL"} & set(loaded)
