"""The page that asks for the token. It stands alone, as every other file needs the token."""

import base64
import hashlib
from collections.abc import Container

from aiohttp import web

REFUSED = "refused"
# By the word in the address. The map itself sends the browser to "expired".
_MESSAGES = {
    REFUSED: "That is not the token. Check it, and try again.",
    "expired": "The token that this browser had is no longer valid. Enter the present one.",
}
_STYLE = """
body { max-width: 24em; margin: 12vh auto; padding: 0 18px; font: 16px/1.4 system-ui, sans-serif; }
input, button { box-sizing: border-box; width: 100%; margin: 5px 0; padding: 10px; font: inherit; }
[role=alert] { color: light-dark(#cc2f35, #ff7479); font-weight: 600; }
"""
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_PAGE = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>rigd</title><style>{style}</style>
<h1>rigd</h1><p role="alert">{message}</p>
<form action="/" method="post"><label>This map needs its token, the daemon's RIGD_HTTP_TOKEN:
<input name="token" type="password" required autofocus></label><button>Open</button></form>
"""


def token_form(query: Container[str]) -> web.HTTPUnauthorized:
    """Says why it asks, if the address gives a reason."""
    message = next((text for word, text in _MESSAGES.items() if word in query), "")
    policy = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'self'"
    return web.HTTPUnauthorized(
        text=_PAGE.format(style=_STYLE, message=message),
        content_type="text/html",
        headers={"WWW-Authenticate": "Bearer", "Content-Security-Policy": policy},
    )
