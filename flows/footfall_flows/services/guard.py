"""Keeps web pages and other accounts away from the servers."""

import base64
import hmac
from collections.abc import Callable, Collection

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost")
# MLflow's assistant runs programs on this machine, and its gateway and webhooks call other machines.
CLOSED = ("/mlflow/assistant", "/gateway/", "/mlflow/webhooks")


def guarded(app: ASGIApp, names: Collection[str] = ()) -> ASGIApp:
    """Refuse other web pages. `names` are the server's own, beside loopback.

    Both servers trust any page on localhost by default, and Prefect any page at all. A browser always names
    the page's origin on a cross-origin write, and the host that it looked up, so those two headers are enough.
    """

    def allowed(path: str, headers: Headers) -> bool:
        host = headers.get("host", "")
        own_page = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        closed = "/mlflow-artifacts/" not in path and any(part in path for part in CLOSED)
        return host.partition(":")[0].lower() in (*LOOPBACK, *names) and own_page and not closed

    return _filtered(app, allowed, Response("Refused.", 403))


def with_password(app: ASGIApp, credentials: str) -> ASGIApp:
    """Ask for `credentials`, which are user:password, on all but the health check."""
    expected = b"Basic " + base64.b64encode(credentials.encode())

    def allowed(path: str, headers: Headers) -> bool:
        return path == "/health" or hmac.compare_digest(headers.get("authorization", "").encode(), expected)

    advice = 'Sign in with a link from `footfall login`. For a program, run: eval "$(footfall env)"'
    return _filtered(app, allowed, Response(advice, 401, {"WWW-Authenticate": 'Basic realm="Footfall"'}))


def _filtered(app: ASGIApp, allowed: Callable[[str, Headers], bool], refusal: Response) -> ASGIApp:
    async def filtered(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or allowed(scope["path"], Headers(scope=scope)):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send)

    return filtered
