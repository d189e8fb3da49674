"""Publish to an MQTT broker, whenever it is there."""

import math
import socket
import sys
import threading
from typing import Any

import structlog
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from rigd.fix import Update
from rigd.outputs.broker import Broker
from rigd.outputs.newest import steady_s
from rigd.outputs.topics import Topics, safe_level, short_hash
from rigd.site.floor import Floor

_KEEPALIVE_S = 10
_LONGEST_RETRY_S = 5
_FIRST_ATTEMPT_S = 1.0
_FAREWELL_S = 1.0
_STATE_EVERY_S = 1.0
_BACKLOG = 32  # updates that may wait for a slow broker
_SEND_BUFFER_BYTES = 2**14  # left alone, the kernel would queue megabytes of old fixes
_NO_ANSWER = "no MQTT answer; is the port right, and does it need mqtts://?"

log = structlog.get_logger()


class MqttOutput:
    """Everything goes at QoS 0: paho would resend anything else after an outage, as if new.

    paho's own thread connects, reconnects and writes; the `_on_...` methods run there.
    """

    def __init__(self, url: str, floor: Floor, rig: str) -> None:
        self._rig = rig
        self._broker = Broker.parse(url)
        own_prefix = f"rigd/{safe_level(floor.config.name)}/{safe_level(rig)}"
        self._topics = Topics.under(self._broker.prefix or own_prefix)
        self._discovery = self._topics.discovery(floor.config.name, rig)
        self._backlog = 0
        self._state: tuple[str, str | None] | None = None
        self._state_sent_s = -math.inf
        self._trouble: str | None = None
        self._accepted = self._closing = False
        self._greeting = threading.Lock()  # so that "online" can't follow the last "offline"
        self._attempted, self._parted = threading.Event(), threading.Event()
        self._client = self._make_client()
        self._client.connect_async(self._broker.host, self._broker.port, _KEEPALIVE_S)
        self._client.loop_start()
        # So that a broker which is there gets the first fix too.
        self._attempted.wait(_FIRST_ATTEMPT_S)

    def show_floor(self, floor: Floor) -> None:
        """The topics stay, so that subscribers lose nothing when a site is renamed."""
        self._discovery = self._topics.discovery(floor.config.name, self._rig)
        if self._client.is_connected():
            self._announce()

    def publish(self, update: Update) -> None:
        # paho puts no bound on its queue of unwritten packets.
        self._backlog = self._backlog + 1 if self._client.want_write() else 0
        if self._backlog > _BACKLOG or not self._client.is_connected():
            return
        fix = update.fix.model_dump_json()
        self._client.publish(self._topics.fix, fix)
        state, now_s = (update.fix.status, update.fix.room), steady_s()
        if state != self._state or now_s - self._state_sent_s >= _STATE_EVERY_S:
            self._state, self._state_sent_s = state, now_s
            self._client.publish(self._topics.state, fix)
            self._client.publish(self._topics.health, update.health.model_dump_json())
            if update.belief:
                self._client.publish(self._topics.belief, update.belief.model_dump_json())

    def close(self) -> None:
        """Ends paho's thread without `loop_stop`, which waits as long as a broker stalls."""
        with self._greeting:
            self._closing = True
        connected = self._client.is_connected()
        if connected:
            # A broker drops the will of a client that leaves in good order.
            self._client.publish(self._topics.availability, "offline", retain=True)
        self._client.disconnect()
        if connected:
            self._parted.wait(_FAREWELL_S)

    def _make_client(self) -> Client:
        # The same id after a crash ends the old session at once. Otherwise its will would
        # come later, and mark the new daemon offline.
        identity = f"rigd{short_hash(socket.gethostname())}{short_hash(self._topics.prefix)}"
        client = Client(CallbackAPIVersion.VERSION2, identity)
        client.will_set(self._topics.availability, "offline", retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        client.username_pw_set(self._broker.username, self._broker.password)
        if self._broker.tls:
            client.tls_set_context(self._broker.tls)
        client.on_socket_open = self._on_socket_open
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        return client

    def _announce(self) -> None:
        for topic, payload in self._discovery.items():
            self._client.publish(topic, payload, retain=True)

    def _on_socket_open(self, _client: Client, _data: None, connection: Any) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(
        self, client: Client, _data: None, _flags: object, reason: ReasonCode, _properties: object
    ) -> None:
        if reason.is_failure:
            self._report(f"refused the connection: {reason}")
            return
        with self._greeting:
            if self._closing:
                client.disconnect()
                return
            self._announce()
            client.publish(self._topics.availability, "online", retain=True)
        self._trouble, self._accepted = None, True
        log.info(f"{self._broker}: publishing to {self._topics.fix}")
        self._attempted.set()

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho passes no cause, but calls this while it handles one
        self._report(f"can't connect: {getattr(error, 'strerror', None) or error}")

    def _on_disconnect(self, *_: object) -> None:
        if self._closing:
            self._parted.set()
        elif self._trouble is None:
            self._report("connection lost" if self._accepted else _NO_ANSWER)

    def _report(self, trouble: str) -> None:
        """Once for each cause, however long it lasts."""
        if trouble != self._trouble and not self._closing:
            log.warning(f"{self._broker}: {trouble}; fixes are dropped while rigd keeps trying")
        self._trouble = trouble
        self._attempted.set()
