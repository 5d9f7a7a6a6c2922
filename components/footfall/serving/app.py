"""MLflow's scoring protocol, answered by whichever version is champion."""

import json
import threading
from contextlib import nullcontext

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from footfall.serving import payloads
from footfall.serving.champion import ChampionFollower, Serving
from footfall.serving.outputs import records
from footfall.serving.payloads import MAX_BYTES, MAX_VALUES, TooLarge
from footfall.system.errors import NO_MEMORY, DataError, FootfallError, UsageError, is_out_of_memory

LARGE = 2**20  # bytes. Such requests are unpacked one at a time.


def score(serving: Serving, body: bytes, media_type: str) -> Response:
    model, name, version = serving.model, serving.entry.name, serving.entry.version
    table, options = model.question(*payloads.parse(body, media_type))
    if model.task.answer_size(table, **options) > MAX_VALUES:
        raise TooLarge(f"An answer may hold {MAX_VALUES:,} values")
    answer = records(model.answer(table, options))
    content = f'{{"predictions":{answer},"model":{json.dumps(name)},"version":{version}}}'
    return Response(content, media_type="application/json", headers={"X-Model-Version": str(version)})


def refusal(error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, TooLarge) or is_out_of_memory(error):
        status, message = 413, message if isinstance(error, TooLarge) else NO_MEMORY
    elif isinstance(error, ValueError | TypeError | OverflowError):
        message = f"The model cannot answer this table: {error}"
    elif not isinstance(error, DataError | UsageError):
        message = message if isinstance(error, FootfallError) else f"The model failed: {error!r}"
        return JSONResponse({"error_code": "INTERNAL_ERROR", "message": message}, 500)
    return JSONResponse({"error_code": "BAD_REQUEST", "message": message}, status)


def app(follower: ChampionFollower) -> Starlette:
    large_turn = threading.Lock()

    def answer(body: bytes, media_type: str) -> Response:
        with large_turn if len(body) > LARGE else nullcontext():
            try:
                return score(follower.serving, body, media_type)
            except Exception as error:
                return refusal(error)

    async def invocations(request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type not in ("application/json", "text/csv"):
            message = "Send Content-Type application/json or text/csv."
            return JSONResponse({"error_code": "BAD_REQUEST", "message": message}, 415)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                return refusal(TooLarge(f"A request may hold {MAX_BYTES // 2**20} MiB"))
        return await run_in_threadpool(answer, bytes(body), media_type)

    async def health(request: Request) -> Response:
        serving = follower.serving
        return JSONResponse(
            {
                "model": serving.entry.name,
                "version": serving.entry.version,
                "champion": serving.champion,
                "status": "degraded" if serving.problem else "ok",
                "problem": serving.problem,
            }
        )

    routes = [Route(path, health) for path in ("/ping", "/health", "/version")]
    return Starlette(routes=[Route("/invocations", invocations, methods=["POST"]), *routes])
