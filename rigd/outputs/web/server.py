"""The HTTP server, in a thread of its own."""

import asyncio
import logging
import socket
import threading
from dataclasses import replace

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError

from rigd.errors import InputError
from rigd.fix import Update
from rigd.outputs.metrics import Metrics
from rigd.outputs.newest import Dated
from rigd.outputs.web.access import guard_for
from rigd.outputs.web.address import Address
from rigd.outputs.web.routes import make_app
from rigd.outputs.web.scene import Scene
from rigd.outputs.web.stream import EventStreams
from rigd.site.floor import Floor

MAX_CONNECTIONS = 128
_FAREWELL_S = 0.4  # aiohttp waits this long for a handler to finish, and again after cancelling it

log = structlog.get_logger()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400. Its traceback would fill the log, and may quote a token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


logging.getLogger("aiohttp.server").addFilter(_is_our_fault)


class WebOutput:
    """Serves from the moment that it is made; `url` is the map's address."""

    def __init__(self, address: str, floor: Floor) -> None:
        where = Address.parse(address)
        guard, scene = guard_for(where), Scene.of(floor)
        listener = where.listen()
        self.url = where.url(listener.getsockname()[1])
        self._loop = asyncio.new_event_loop()
        self._streams = EventStreams(self._loop, scene)
        self._metrics = Metrics(lambda: len(self._streams.clients))
        self._closing = asyncio.Event()
        app = make_app(guard, self._streams, self._metrics)
        self._thread = threading.Thread(
            target=self._run, args=(app, listener), name="http", daemon=True
        )
        self._thread.start()

    def show_floor(self, floor: Floor) -> None:
        try:
            scene = Scene.of(floor)
        except InputError as error:
            log.warning(f"{error}; the map goes on without it")
            scene = Scene.of(replace(floor, plan_image=None))
        self._streams.show(scene)

    def publish(self, update: Update) -> None:
        dated = Dated.just_published(update)
        self._metrics.record(dated)
        self._streams.offer(dated)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join(4 * _FAREWELL_S)

    def _run(self, app: web.Application, listener: socket.socket) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(app, listener))

    async def _serve(self, app: web.Application, listener: socket.socket) -> None:
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=_FAREWELL_S
        )
        await runner.setup()
        server = await self._loop.create_server(lambda: self._admit(runner), sock=listener)
        await self._closing.wait()
        server.close()
        self._streams.end()
        await runner.cleanup()

    def _admit(self, runner: web.AppRunner) -> asyncio.Protocol:
        """At the limit the oldest connections give way, so that idle ones lock nobody out."""
        assert runner.server
        transports = [c.transport for c in runner.server.connections if c.transport]
        excess = max(0, len(transports) + 1 - MAX_CONNECTIONS)
        for transport in [t for t in transports if t not in self._streams.clients][:excess]:
            transport.abort()
        return runner.server()
