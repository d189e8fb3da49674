"""Server-sent events: each update to each client, as far as the client keeps up."""

import asyncio
import socket
from collections import deque
from contextlib import suppress

from aiohttp import web

from rigd.outputs.newest import STALE_AFTER_S, Dated, steady_s
from rigd.outputs.web.scene import Scene

MAX_STREAMS = 32
STALLED_AFTER_S = 10.0
_BACKLOG = 8  # updates that wait for a slow client; beyond that, the oldest is dropped
_SEND_BUFFER_BYTES = 2**14  # left alone, the kernel would queue megabytes of old fixes
_PING_EVERY_S = 1.0
_RETRY_MS = 1000


def _event(name: str, data: str, at_s: float) -> bytes:
    """The id is the daemon's steady clock, by which the page tells a late event from a new one."""
    return f"event: {name}\nid: {at_s * 1000:.0f}\ndata: {data}\n\n".encode()


def _events_of(dated: Dated) -> bytes:
    update = dated.update
    parts = {"health": update.health, "belief": update.belief, "fix": update.fix}
    return b"".join(
        _event(name, part.model_dump_json(), dated.sensed_s) for name, part in parts.items() if part
    )


class _Client:
    def __init__(self) -> None:
        self.backlog: deque[bytes] = deque(maxlen=_BACKLOG)
        self.woken = asyncio.Event()


class EventStreams:
    """`offer` and `show` are for the daemon's thread, and the rest for the server's."""

    def __init__(self, loop: asyncio.AbstractEventLoop, scene: Scene) -> None:
        self.scene = scene
        self.newest: Dated | None = None
        self.clients: dict[asyncio.Transport, _Client] = {}
        self._loop = loop
        self._offered: deque[Dated] = deque(maxlen=_BACKLOG)
        self._handed_out: Dated | None = None
        self._wake_pending = False
        self._ending = False

    def offer(self, dated: Dated) -> None:
        self.newest = dated
        self._offered.append(dated)
        self._wake()

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self._wake()

    def end(self) -> None:
        """Let each stream send what it has, and finish."""
        self._ending = True
        self._hand_out()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        transport = request.transport
        if transport is None or len(self.clients) >= MAX_STREAMS:
            raise web.HTTPServiceUnavailable(
                text=f"over the limit of {MAX_STREAMS} event streams\n",
                headers={"Retry-After": "5"},
            )
        transport.set_write_buffer_limits(0)
        connection = transport.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        response.force_close()
        client = self.clients[transport] = _Client()
        if self._handed_out and self._handed_out.age_s <= STALE_AFTER_S:
            client.backlog.append(_events_of(self._handed_out))
        try:
            await response.prepare(request)
            await self._feed(client, request, response)
        except (ConnectionError, TimeoutError):
            transport.abort()
        finally:
            del self.clients[transport]
        return response

    async def _feed(
        self, client: _Client, request: web.Request, response: web.StreamResponse
    ) -> None:
        await response.write(f"retry: {_RETRY_MS}\n\n".encode())
        shown = None
        while client.backlog or shown is not self.scene or not self._ending:
            client.woken.clear()
            events = b"".join(client.backlog) or _event("ping", "{}", steady_s())
            client.backlog.clear()
            if shown is not self.scene:
                shown = self.scene
                events = _event("floor", shown.json, steady_s()) + events
            async with asyncio.timeout(STALLED_AFTER_S):
                await response.write(events)
                await request.writer.drain()
            if not self._ending:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PING_EVERY_S):
                        await client.woken.wait()

    def _wake(self) -> None:
        if not self._wake_pending:
            self._wake_pending = True
            self._loop.call_soon_threadsafe(self._hand_out)

    def _hand_out(self) -> None:
        self._wake_pending = False
        while self._offered:
            self._handed_out = self._offered.popleft()
            events = _events_of(self._handed_out) if self.clients else b""
            for client in self.clients.values():
                client.backlog.append(events)
        for client in self.clients.values():
            client.woken.set()
