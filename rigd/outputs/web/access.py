"""Who may see where the rig is."""

import hashlib
import hmac
import os
import re
from urllib.parse import parse_qs

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from rigd.errors import InputError
from rigd.outputs.web.address import Address, is_loopback
from rigd.outputs.web.token_form import REFUSED, token_form

TOKEN_VARIABLE = "RIGD_HTTP_TOKEN"
MIN_TOKEN_LENGTH = 16
_COOKIE_LIFE_S = 30 * 24 * 3600
_HOST_HEADER = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:]+))(?::[0-9]+)?")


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

    def holds(*offers: str) -> bool:
        return any(offer.isascii() and hmac.compare_digest(offer, secret) for offer in offers)

    def remembered(response: web.StreamResponse) -> web.StreamResponse:
        response.set_cookie(cookie, secret, max_age=_COOKIE_LIFE_S, httponly=True, samesite="Lax")
        return response

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_page = request.path == "/"
        if is_page and request.method == "POST":
            form = parse_qs((await request.read()).decode(errors="replace"))
            right = holds(_digest(form.get("token", [""])[0].strip()))
            return remembered(_redirect("/")) if right else _redirect(f"/?{REFUSED}")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if holds(
            _digest(bearer if scheme.lower() == "bearer" else ""),
            _digest(request.query.get("token", "")),
            request.cookies.get(cookie, ""),
        ):
            response = await handler(request)
            return remembered(response) if is_page else response
        if is_page and "token" in request.query and "html" in request.headers.get("Accept", ""):
            return _redirect(f"/?{REFUSED}")  # a near miss must not stay in the address bar
        raise token_form(request.query)

    return guard


def _redirect(address: str) -> web.Response:
    return web.Response(status=303, headers={"Location": address})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
