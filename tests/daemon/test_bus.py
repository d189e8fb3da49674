"""Sockets whose files or peers vanish."""

import select
import shutil
import socket
from contextlib import ExitStack, closing, suppress

import pytest
import zmq

from rigd import Subscription
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket
from rigd.outputs.publisher import Publisher
from tests.outputs.samples import update
from tools.sim.ports import free_port


@pytest.fixture(autouse=True)
def quick_heartbeats(monkeypatch):
    for module in ("listener", "subscriber"):
        monkeypatch.setattr(f"rigd.bus.{module}.VANISHED_AFTER_S", 1)


def test_no_socket_is_made_in_a_folder_that_came_back_more_open(tmp_path):
    (folder := tmp_path / "run").mkdir(0o700)
    with open_socket(zmq.PUB, 1) as publisher:
        listener = Listener(publisher, f"ipc://{folder}/fixes")
        shutil.rmtree(folder)
        folder.mkdir(0o755)
        listener.stay_reachable()
        assert not any(folder.iterdir())
        folder.rmdir()
        listener.stay_reachable()
        assert (folder / "fixes").is_socket()


def test_both_ends_of_a_tcp_link_that_falls_silent_hang_up():
    with ExitStack() as stack:
        port, relay = free_port(), stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        relay.settimeout(20)
        publisher = stack.enter_context(closing(Publisher([f"tcp://127.0.0.1:{port}"])))
        fixes = Subscription(endpoint=f"tcp://127.0.0.1:{relay.getsockname()[1]}")
        stack.enter_context(fixes)
        near = stack.enter_context(relay.accept()[0])
        far = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        while not fixes.receive(0):
            publisher.publish(update())
            for end in select.select([near, far], [], [], 0.01)[0]:
                (far if end is near else near).sendall(end.recv(2**16))
        while fixes.receive(1.5):
            pass
        for end in (near, far):
            end.settimeout(20)
            with suppress(ConnectionResetError):
                while end.recv(2**16):
                    pass
        relay.accept()[0].close()  # the subscriber tries again
