from contextlib import ExitStack, closing

import pytest

from rigd.drivers import backlog
from rigd.drivers.csi import netlink, streams
from rigd.drivers.live import LiveRig
from tools.sim.devices import Reader, System, Wire


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine a test may stand still for seconds. Tests of ageing set their own limit."""
    monkeypatch.setattr(backlog, "MAX_AGE_S", 60)
    monkeypatch.setattr(streams, "_JUST_WRITTEN_S", 60)


@pytest.fixture
def system(tmp_path, monkeypatch):
    # This card is not the machine's, so neither is its lock.
    monkeypatch.setattr(netlink, "CARD_LOCK", f"the card in {tmp_path}")
    return System(tmp_path / "system")


@pytest.fixture
def wire():
    wire = Wire()
    with wire.sender:
        yield wire


@pytest.fixture
def live():
    """Opens live rigs, and closes them after the test."""
    with ExitStack() as rigs:
        yield lambda *arguments: Reader(rigs.enter_context(closing(LiveRig(*arguments))))
