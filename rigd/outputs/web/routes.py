"""What each path answers. All of it is read-only."""

from functools import partial
from importlib.resources import files
from pathlib import PurePath

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from prometheus_client.exposition import choose_encoder

from rigd.outputs.metrics import Metrics
from rigd.outputs.web.clients import Client, MapClient
from rigd.outputs.web.stream import EventStreams

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(guard: Middleware, streams: EventStreams, metrics: Metrics) -> web.Application:
    async def fix(_: web.Request) -> web.Response:
        if streams.newest is None:
            return web.json_response(
                {"error": "no fix yet"}, status=503, headers={"Retry-After": "1"}
            )
        return web.json_response(text=streams.newest.as_of_now().fix.model_dump_json() + "\n")

    async def plan(_: web.Request) -> web.FileResponse:
        scene = streams.scene
        if scene.plan_image is None:
            raise web.HTTPNotFound(text="this site has no floor plan\n")
        return web.FileResponse(scene.plan_image, headers={"Content-Type": scene.plan_type})

    async def scrape(request: web.Request) -> web.Response:
        encode, media_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(metrics.registry), headers={"Content-Type": media_type})

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/api/fix", fix)
    app.router.add_get("/api/events", partial(streams.handle, Client), allow_head=False)
    app.router.add_get("/feed", partial(streams.handle, MapClient), allow_head=False)
    app.router.add_get("/metrics", scrape)
    app.router.add_get("/plan", plan)
    for file in files("rigd.outputs.web").joinpath("static").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = "/" if file.name == "index.html" else f"/{file.name}"
            app.router.add_get(path, _constant(file.read_bytes(), media_type))
    return app


def _constant(body: bytes, media_type: str) -> Handler:
    async def handler(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=media_type, charset="utf-8")

    return handler


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
