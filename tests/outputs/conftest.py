import pytest

from rigd.outputs.web.server import WebOutput
from tests.outputs.chromium import emulate, start_chromium
from tests.outputs.samples import OFFICE, TOKEN


@pytest.fixture(autouse=True)
def no_settings_of_the_user(monkeypatch):
    for name in ("HTTP_TOKEN", "MQTT_USERNAME", "MQTT_PASSWORD", "MQTT_CA"):
        monkeypatch.delenv(f"RIGD_{name}", raising=False)


@pytest.fixture
def serve():
    """Starts web outputs, and closes them afterwards."""
    outputs = []

    def start(floor=OFFICE, address="0"):
        outputs.append(WebOutput(address, floor))
        return outputs[-1]

    yield start
    for output in outputs:
        output.close()


@pytest.fixture
def as_if_public(monkeypatch):
    """Loopback counts as an address that others can reach, so that no test opens a real one."""
    monkeypatch.setattr("rigd.outputs.web.address.Address.private", False)
    monkeypatch.setenv("RIGD_HTTP_TOKEN", TOKEN)


@pytest.fixture(scope="package")
def chromium():
    with start_chromium() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Fails the test if a script on the page does, or breaks the page's security policy."""
    emulate(chromium, 1280, 720)
    yield chromium
    chromium.get("about:blank")
    chromium.execute_cdp_cmd("Network.clearBrowserCookies", {})
    assert [entry for entry in chromium.get_log("browser") if entry["source"] != "network"] == []
