"""Keeps web pages away from the servers.

Both servers trust any page on localhost by default, and Prefect any page at all. A browser always names
the page's origin on a cross-origin write, and the host that it looked up, so those two headers are enough.
"""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

LOOPBACK = (b"127.0.0.1", b"localhost")
# MLflow's assistant runs programs on this machine, and its gateway and webhooks call other machines.
CLOSED = ("/mlflow/assistant", "/gateway/", "/mlflow/webhooks")


def guarded(app: App) -> App:
    async def guard(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = dict(scope["headers"])
            host = headers.get(b"host", b"")
            foreign = host.partition(b":")[0] not in LOOPBACK or headers.get(b"origin") not in (
                None,
                b"http://" + host,
            )
            closed = "/mlflow-artifacts/" not in scope["path"] and any(
                part in scope["path"] for part in CLOSED
            )
            if foreign or closed:
                if scope["type"] == "websocket":
                    return await send({"type": "websocket.close"})
                await send({"type": "http.response.start", "status": 403, "headers": []})
                return await send({"type": "http.response.body", "body": b"Refused."})
        return await app(scope, receive, send)

    return guard
