"""A champion that someone changes in MLflow joins the history before MLflow says that it is done."""

import asyncio
import logging

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from footfall.registry import history
from footfall.registry.client import USER_AGENT, Registry
from footfall.system.errors import FootfallError

CHANGES = ("/registered-models/alias", "/model-versions/delete")


def recorded(app: ASGIApp, registry: Registry) -> ASGIApp:
    def adopt() -> None:
        for name in registry.names():
            try:
                history.read(registry, name)
            except FootfallError as error:
                logging.warning("%s", error)

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        change = scope["type"] == "http" and scope["method"] != "GET" and scope["path"].endswith(CHANGES)
        if not change or Headers(scope=scope).get("user-agent") == USER_AGENT:
            return await app(scope, receive, send)
        response: list[Message] = []

        async def hold(message: Message) -> None:
            response.append(message)

        await app(scope, receive, hold)
        try:
            await asyncio.to_thread(adopt)
        finally:
            for message in response:
                await send(message)
        return None

    return watched
