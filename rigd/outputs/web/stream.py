"""Server-sent events: the open streams, none of which can hold up another."""

import asyncio
import socket
from collections import deque
from contextlib import suppress
from itertools import count

from aiohttp import web

from rigd.outputs.newest import STALE_AFTER_S, Dated, steady_s
from rigd.outputs.web.clients import BACKLOG, Client, Events, event
from rigd.outputs.web.scene import Scene

MAX_STREAMS = 32
STALLED_AFTER_S = 10.0
_SEND_BUFFER_BYTES = 2**14  # left alone, the kernel would queue megabytes of old fixes
_PING_EVERY_S = 1.0
_RETRY_MS = 1000


class EventStreams:
    """`offer` and `show` are for the daemon's thread, and the rest for the server's."""

    def __init__(self, loop: asyncio.AbstractEventLoop, scene: Scene) -> None:
        self.scene = scene
        self.newest: Dated | None = None
        self.clients: dict[asyncio.Transport, Client] = {}
        self._loop = loop
        self._offered: deque[Events] = deque(maxlen=BACKLOG)
        self._numbers = count(1)
        self._handed_out: Events | None = None
        self._wake_pending = False
        self._ending = False

    def offer(self, dated: Dated) -> None:
        self.newest = dated
        self._offered.append(Events(dated, next(self._numbers)))
        self._wake()

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self._wake()

    def end(self) -> None:
        """Let each stream send what it has, and finish."""
        self._ending = True
        self._hand_out()

    async def handle(self, kind: type[Client], request: web.Request) -> web.StreamResponse:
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
        client = self.clients[transport] = kind()
        if self._handed_out and self._handed_out.dated.age_s <= STALE_AFTER_S:
            client.backlog.append(self._handed_out)
        try:
            await response.prepare(request)
            await self._feed(client, request, response)
        except (ConnectionError, TimeoutError):
            transport.abort()
        finally:
            del self.clients[transport]
        return response

    async def _feed(
        self, client: Client, request: web.Request, response: web.StreamResponse
    ) -> None:
        await response.write(f"retry: {_RETRY_MS}\n\n".encode())
        shown = None
        while client.backlog or shown is not self.scene or not self._ending:
            client.woken.clear()
            events = client.take() or event("ping", "{}", steady_s())
            if shown is not self.scene:
                shown = self.scene
                events = event("floor", shown.json, steady_s()) + events
            async with asyncio.timeout(STALLED_AFTER_S):
                await response.write(events)
                await request.writer.drain()
            if not self._ending:
                await asyncio.sleep(client.pause_s)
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
            for client in self.clients.values():
                client.backlog.append(self._handed_out)
        for client in self.clients.values():
            client.woken.set()
