"""Keeps web pages away from the servers.

Both servers trust any page on localhost by default, and Prefect any page at all. A browser always names
the page's origin on a cross-origin write, and the host that it looked up, so those two headers are enough.
"""

import base64
import hmac
from collections.abc import Awaitable, Callable, Collection, MutableMapping
from typing import Any

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

LOOPBACK = (b"127.0.0.1", b"localhost")
# MLflow's assistant runs programs on this machine, and its gateway and webhooks call other machines.
CLOSED = ("/mlflow/assistant", "/gateway/", "/mlflow/webhooks")


def guarded(app: App, names: Collection[str] = (), credentials: str | None = None) -> App:
    """`names` are the server's own, beside loopback. With `credentials`, as user:password, all must sign in."""
    hosts = (*LOOPBACK, *(name.encode() for name in names))
    signed = credentials and b"Basic " + base64.b64encode(credentials.encode())

    def refusal(path: str, headers: dict[bytes, bytes]) -> int | None:
        host = headers.get(b"host", b"")
        own_page = headers.get(b"origin") in (None, b"http://" + host, b"https://" + host)
        closed = "/mlflow-artifacts/" not in path and any(part in path for part in CLOSED)
        if host.partition(b":")[0].lower() not in hosts or not own_page or closed:
            return 403
        if (
            signed
            and path != "/health"
            and not hmac.compare_digest(headers.get(b"authorization", b""), signed)
        ):
            return 401
        return None

    async def guard(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or not (status := refusal(scope["path"], dict(scope["headers"]))):
            return await app(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        challenge = [(b"www-authenticate", b'Basic realm="Footfall"')] * (status == 401)
        await send({"type": "http.response.start", "status": status, "headers": challenge})
        return await send({"type": "http.response.body", "body": b"Refused."})

    return guard
