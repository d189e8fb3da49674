"""Who may see where the rig is."""

import hashlib
import hmac
import os
import re

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from rigd.errors import InputError
from rigd.outputs.web.address import Address, is_loopback

TOKEN_VARIABLE = "RIGD_HTTP_TOKEN"
MIN_TOKEN_LENGTH = 16
_COOKIE_LIFE_S = 30 * 24 * 3600
_HOST_HEADER = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:]+))(?::[0-9]+)?")
_TOKEN_FORM = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>rigd</title>
<form action="/"><p><label>This map needs its token, the daemon's RIGD_HTTP_TOKEN:
<input name="token" type="password" required autofocus></label> <button>Open</button></form>
"""


def guard_for(address: Address) -> Middleware:
    """A check of the token. Only loopback may do without one, and then checks the Host header."""
    token = os.environ.get(TOKEN_VARIABLE, "")
    if address.private and not token:
        return _own_host_only(address.host)
    if len(token.strip()) < MIN_TOKEN_LENGTH:
        why = f"{TOKEN_VARIABLE} is too short" if token else "other machines can reach this address"
        raise InputError(
            f"--http {address.text}: {why}: the map needs a token of at least {MIN_TOKEN_LENGTH}"
            f" characters. Make one with: export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
        )
    return _token_holders_only(token.strip())


def _own_host_only(own_name: str) -> Middleware:
    """Stops a foreign page that has pointed its own name at loopback (DNS rebinding)."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        form = _HOST_HEADER.fullmatch(request.headers.get("Host", "").lower())
        host = (form["v6"] or form["host"]) if form else ""
        if host not in ("localhost", own_name.lower()) and not is_loopback(host):
            raise web.HTTPForbidden(text="rigd answers only to localhost on this address\n")
        return await handler(request)

    return guard


def _token_holders_only(token: str) -> Middleware:
    secret = _digest(token)
    # Browsers share cookies between a host's ports, so each token has a name of its own.
    cookie = f"rigd-{_digest(secret)[:8]}"

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        offers = (
            _digest(bearer if scheme.lower() == "bearer" else ""),
            _digest(request.query.get("token", "")),
            request.cookies.get(cookie, ""),
        )
        if not any(offer.isascii() and hmac.compare_digest(offer, secret) for offer in offers):
            raise web.HTTPUnauthorized(
                text=_TOKEN_FORM, content_type="text/html", headers={"WWW-Authenticate": "Bearer"}
            )
        response = await handler(request)
        if request.path == "/":
            response.set_cookie(
                cookie, secret, max_age=_COOKIE_LIFE_S, httponly=True, samesite="Lax"
            )
        return response

    return guard


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
