import json
import re
import signal
import subprocess
import sys
import time
from functools import partial

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from rigd.errors import InputError
from rigd.outputs.broker import Broker
from rigd.outputs.mqtt import MqttOutput
from rigd.outputs.topics import safe_level
from tests.helpers import wait_for
from tests.outputs.mosquitto import Mosquitto
from tests.outputs.samples import AWKWARD, MARKUP, OFFICE, update

PREFIX = "rigd/simulated_office/cart"
FIX, AVAILABILITY = f"{PREFIX}/fix", f"{PREFIX}/availability"
PASSWORD = "s3cret:/@ word"


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def connect():
    outputs = []

    def start(url, floor=OFFICE, rig="cart"):
        outputs.append(MqttOutput(url, floor, rig))
        return outputs[-1]

    yield start
    for output in outputs:
        output.close()


@pytest.fixture
def logs():
    with capture_logs() as entries:
        yield lambda: "\n".join(entry["event"] for entry in entries)


def frames(subscriber, topic=FIX):
    return [json.loads(payload)["frame"] for payload in subscriber.payloads(topic)]


def test_every_fix_arrives_between_online_and_offline(broker, connect):
    broker.start()
    subscriber, output = broker.subscribe(), connect(broker.url)
    subscriber.wait_for_last(AVAILABILITY, "online")
    updates = [update(frame=n, room="hall" if n >= 15 else "lab") for n in range(20)]
    for each in updates:
        output.publish(each)
    output.close()
    subscriber.wait_for_last(AVAILABILITY, "offline")
    assert subscriber.payloads(FIX) == [each.fix.model_dump_json() for each in updates]
    assert {0, 15} <= set(frames(subscriber, f"{PREFIX}/state")) < set(range(20))
    assert subscriber.payloads(f"{PREFIX}/health")[0] == updates[0].health.model_dump_json()
    assert subscriber.payloads(f"{PREFIX}/belief")[0] == updates[0].belief.model_dump_json()

    latecomer = broker.subscribe()
    latecomer.client.publish("end", "end")
    latecomer.wait_for_last("end", "end")
    retained = {m.topic for m in latecomer.messages if m.topic.startswith("rigd/")}
    assert (retained, latecomer.payloads(AVAILABILITY)) == ({AVAILABILITY}, ["offline"])


def test_two_rigs_on_one_site_stay_apart(broker, connect):
    broker.start()
    subscriber = broker.subscribe()
    prefixes = {rig: f"rigd/simulated_office/{safe_level(rig)}" for rig in ("cart", "cart/#")}
    outputs = {rig: connect(broker.url, rig=rig) for rig in prefixes}
    for frame, (rig, prefix) in enumerate(prefixes.items()):
        subscriber.wait_for_last(f"{prefix}/availability", "online")
        outputs[rig].publish(update(frame=frame))
        assert wait_for(partial(frames, subscriber, f"{prefix}/fix")) == [frame]
    rooms = {m.topic for m in subscriber.messages if m.topic.endswith("/room/config")}
    assert len(rooms) == 2 and subscriber.payloads(AVAILABILITY) == ["online"]


def test_a_killed_daemon_is_offline(broker):
    broker.start()
    subscriber = broker.subscribe()
    script = (
        "from rigd.outputs.mqtt import MqttOutput; from tests.outputs.samples import OFFICE;"
        f"output = MqttOutput({broker.url!r}, OFFICE, 'cart'); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as daemon:
        subscriber.wait_for_last(AVAILABILITY, "online")
        daemon.kill()
    subscriber.wait_for_last(AVAILABILITY, "offline")


def test_the_broker_comes_late_goes_and_comes_back_to_no_old_fix(broker, connect, logs):
    output = connect(broker.url)
    wait_for(lambda: "Connection refused" in logs())
    for frame in (1, 2):
        for _ in range(100):
            output.publish(update(frame=0))
        broker.start()
        subscriber = broker.subscribe()
        subscriber.wait_for_last(AVAILABILITY, "online")
        output.publish(update(frame=frame))
        assert wait_for(lambda: frames(subscriber)) == [frame]  # noqa: B023
        assert any(message.topic.startswith("homeassistant/") for message in subscriber.messages)
        broker.stop()
        wait_for(lambda: logs().count("connection lost") == frame)  # noqa: B023


def test_a_stalled_broker_grows_no_queue(broker, connect):
    broker.start()
    subscriber, output = broker.subscribe(), connect(broker.url)
    subscriber.wait_for_last(AVAILABILITY, "online")
    broker.process.send_signal(signal.SIGSTOP)
    large = update(frame=0, warnings=("x" * 2000,))
    for _ in range(2000):
        output.publish(large)
        time.sleep(0.0001)
    broker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: output.publish(update(frame=1)) or 1 in frames(subscriber))
    assert 0 < frames(subscriber).count(0) < 250


def test_home_assistant_can_read_each_sensor_whatever_the_names(broker, connect):
    broker.start()
    subscriber, output = broker.subscribe(), connect(broker.url, AWKWARD)
    prefix = f"rigd/{safe_level(MARKUP)}/cart"
    subscriber.wait_for_last(f"{prefix}/availability", "online")
    output.publish(update(room="{{ 1 + 1 }}", heading_deg=None, velocity=(0.3, -0.4)))
    state = json.loads(wait_for(lambda: subscriber.payloads(f"{prefix}/state"))[0])
    shown = {}
    for message in subscriber.messages:
        if message.topic.startswith("homeassistant/"):
            assert re.fullmatch(r"homeassistant/sensor/[\w-]+/\w+/config", message.topic, re.ASCII)
            sensor = json.loads(message.payload)
            assert sensor["state_topic"] == f"{prefix}/state"
            assert sensor["availability_topic"] == f"{prefix}/availability"
            assert sensor["device"]["name"] == f"rigd {MARKUP} cart"
            template = jinja2.Template(sensor["value_template"], undefined=jinja2.StrictUndefined)
            shown[sensor["name"]] = template.render(value_json=state)
    assert shown.items() >= {"Room": "{{ 1 + 1 }}", "X": "4.0", "Heading": "None"}.items()
    assert shown["Speed"] == "0.5"


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_any_site_name_is_one_topic_level_of_its_own(one, other):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,80}", safe_level(one))
    if one.replace(" ", "_") != other.replace(" ", "_"):
        assert safe_level(one) != safe_level(other)


@pytest.mark.parametrize(
    ("host", "change", "outcome"),
    [
        ("127.0.0.1", {}, "publishing to lab/rig 2/fix"),
        ("127.0.0.1", {"RIGD_MQTT_PASSWORD": "s3cret"}, "refused the connection: Not authorized"),
        ("127.0.0.1", {"RIGD_MQTT_CA": ""}, "certificate verify failed"),
        ("localhost", {}, "not valid for 'localhost'"),
    ],
)
def test_tls_and_credentials(broker, connect, logs, monkeypatch, host, change, outcome):
    settings = {
        "RIGD_MQTT_CA": str(broker.secure("surveyor", PASSWORD)),
        "RIGD_MQTT_USERNAME": "surveyor",
        "RIGD_MQTT_PASSWORD": PASSWORD,
    }
    for name, value in (settings | change).items():
        monkeypatch.setenv(name, value)
    broker.start()
    subscriber = broker.subscribe()
    output = connect(f"mqtts://{host}:{broker.tls_port}/lab/rig%202/")
    wait_for(lambda: outcome in logs())
    if outcome.startswith("publishing"):
        output.publish(update(frame=5))
        assert wait_for(lambda: frames(subscriber, "lab/rig 2/fix")) == [5]
    else:
        assert not subscriber.messages
    assert "s3cret" not in logs()
    assert "surveyor" not in logs()


def test_a_port_that_speaks_something_else_is_named_and_tried_again(broker, connect, logs, serve):
    broker.secure("surveyor", PASSWORD)
    web = serve(address=str(broker.port))
    connect(broker.url)
    wait_for(lambda: "no MQTT answer" in logs())
    web.close()
    broker.start()
    broker.subscribe().wait_for_last(AVAILABILITY, "online")
    connect(f"mqtt://127.0.0.1:{broker.tls_port}")
    wait_for(lambda: f"{broker.tls_port}: no MQTT answer" in logs())


@pytest.mark.parametrize(
    ("url", "settings", "cause"),
    [
        ("mqtt://me:s3cret@localhost", {}, "set RIGD_MQTT_USERNAME and RIGD_MQTT_PASSWORD"),
        ("mqtt://me:s3cret/#@localhost", {}, "process list"),
        ("mqtt://localhost?password=s3cret", {}, "process list"),
        ("mqtt://me:s3cret", {}, "not mqtt://HOST"),
        ("localhost:1883", {}, "not mqtt://HOST"),
        ("http://localhost:1883", {}, "not mqtt://HOST"),
        ("mqtt://", {}, "not mqtt://HOST"),
        ("mqtt://localhost:0", {}, "not mqtt://HOST"),
        ("mqtt://two..dots", {}, "not mqtt://HOST"),
        ("mqtt://localhost/lab/#", {}, "topic prefix"),
        ("mqtt://localhost/$SYS", {}, "topic prefix"),
        ("mqtt://localhost/a%00", {}, "topic prefix"),
        ("mqtt://localhost/" + "a" * 201, {}, "limit of 200"),
        ("mqtt://localhost", {"RIGD_MQTT_PASSWORD": "s3cret"}, "RIGD_MQTT_USERNAME is not"),
        ("mqtt://localhost", {"RIGD_MQTT_CA": __file__}, "only mqtts:// is encrypted"),
        ("mqtts://localhost", {"RIGD_MQTT_CA": __file__}, "no PEM certificate"),
        ("mqtts://localhost", {"RIGD_MQTT_CA": "gone.pem"}, "gone.pem: No such file"),
    ],
)
def test_bad_settings_are_named_without_the_password(monkeypatch, url, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause) as refusal:
        Broker.parse(url)
    assert "s3cret" not in str(refusal.value)
