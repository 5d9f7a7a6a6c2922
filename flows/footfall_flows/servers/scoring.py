"""MLflow's scoring protocol, answered by whichever version is champion."""

import io
import json
import logging
import threading
from contextlib import ExitStack
from typing import Any

import pandas as pd
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from footfall.errors import DataError, FootfallError, UsageError
from footfall.pipeline.exports import records
from footfall.registry import packaging
from footfall.registry.client import Registry

log = logging.getLogger("footfall")
MOST_BYTES = 64 * 2**20
FOLLOW_SECONDS = 0.5
TABLES = ("dataframe_split", "dataframe_records", "instances", "inputs")


class Scorer:
    """One version answers until the next has loaded, and goes on answering if the next does not."""

    def __init__(self, registry: Registry, reference: str) -> None:
        self.registry, self.reference = registry, reference
        self.version, self._files = 0, ExitStack()
        self._turn = threading.Lock()  # Loading and predicting both seed torch's one generator.
        self._refresh()

    def _refresh(self) -> None:
        entry = self.registry.resolve(self.reference)
        if entry.version == self.version:
            return
        with ExitStack() as files:
            root = files.enter_context(packaging.downloaded(self.registry, entry.name, entry.version))
            with self._turn:
                self.model = files.enter_context(packaging.opened(root, entry.name, entry.version, "auto"))
                self.name, self.version = entry.name, entry.version
                self._files, old = files.pop_all(), self._files
        old.close()
        log.info("v%d of %s answers.", entry.version, entry.name)

    def follow(self, stopped: threading.Event) -> None:
        trouble = ""
        while not stopped.wait(FOLLOW_SECONDS):
            try:
                self._refresh()
                trouble = ""
            except Exception as error:
                if trouble != (trouble := str(error)):
                    log.warning("v%d goes on answering. %s", self.version, trouble)
                stopped.wait(5)
        self._files.close()

    def score(self, body: bytes, media_type: str) -> Response:
        table, options = parsed(body, media_type)
        with self._turn:
            answer, version = self.model.predict(table, options), self.version
        content = f'{{"predictions":{records(answer)},"model":{json.dumps(self.name)},"version":{version}}}'
        return Response(content, media_type="application/json", headers={"X-Model-Version": str(version)})


def parsed(body: bytes, media_type: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    try:
        if media_type == "text/csv":
            names = dict.fromkeys(("id", "recording", "clip", "name", "label"), str)
            return pd.read_csv(io.BytesIO(body), dtype=names, keep_default_na=False, na_values=[""]), {}
        document = json.loads(body)
        if not isinstance(document, dict) or len(keys := [key for key in TABLES if key in document]) != 1:
            raise ValueError(f"it needs exactly one of {', '.join(TABLES)}")
        given, options = document[keys[0]], dict(document.get("params") or {})
        if keys[0] == "dataframe_split":
            return pd.DataFrame(given["data"], columns=given["columns"]), options
        return pd.DataFrame(given), options
    except KeyError as key:
        raise DataError(f"dataframe_split has no {key}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(f"The request is not a table: {str(error).strip().rstrip('.')}.") from None


def app(scorer: Scorer) -> Starlette:
    def refuse(status: int, message: str) -> Response:
        return JSONResponse({"error_code": "BAD_REQUEST", "message": message}, status)

    async def invocations(request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        body = bytearray()
        if media_type not in ("application/json", "text/csv"):
            return refuse(415, "Send Content-Type application/json or text/csv.")
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                return refuse(413, f"A request may hold {MOST_BYTES // 2**20} MiB. Use `footfall predict`.")
        try:
            return await run_in_threadpool(scorer.score, bytes(body), media_type)
        except (DataError, UsageError) as error:
            return refuse(400, str(error))
        except (ValueError, TypeError, OverflowError) as error:
            return refuse(400, f"The model cannot answer this table: {error}")
        except FootfallError as error:
            return JSONResponse({"error_code": "INTERNAL_ERROR", "message": str(error)}, 500)

    async def about(request: Request) -> Response:
        return JSONResponse({"model": scorer.name, "version": scorer.version})

    routes = [Route(path, about) for path in ("/ping", "/health", "/version")]
    return Starlette(routes=[Route("/invocations", invocations, methods=["POST"]), *routes])
