"""predict and serve."""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from footfall.jobs import assignments
from footfall.workspace import Workspace
from footfall_flows.commands.data import source_options
from footfall_flows.servers import stack
from footfall_flows.servers.links import HOST
from footfall_flows.terminal import Result

PORT = 8000


def predict(
    at: Path | None,
    name: str,
    paths: list[Path],
    out: Path,
    plot: Any,
    settings: list[str],
    overwrite: bool,
    **given: Any,
) -> Result:
    workspace, options = Workspace.find(at), source_options(**given)
    plot = out.with_suffix(".png") if plot is True else plot
    with stack.using(workspace), workspace.busy():
        from footfall.pipeline import predictions

        found = predictions.predict(
            stack.registry(workspace),
            name,
            paths,
            out,
            options=options,
            settings=assignments(settings),
            plot=plot,
            overwrite=overwrite,
        )
    drawn = f", and drew them in {plot}" if plot else ""
    wrote = f"v{found.version} of {found.name} wrote {found.rows:,} rows to {out}{drawn}."
    return Result(found.model_dump(mode="json"), "\n".join([*found.notes, wrote]))


def serve(at: Path | None, name: str, port: int | None) -> Result:
    workspace, stopped = Workspace.find(at), threading.Event()
    with (
        suppress(KeyboardInterrupt),
        stack.listen(HOST, PORT if port is None else port, None if port is None else "--port") as listener,
        stack.using(workspace),
    ):
        import uvicorn

        from footfall_flows.servers import scoring
        from footfall_flows.servers.champion import ChampionFollower
        from footfall_flows.servers.guard import guarded

        scorer = ChampionFollower(stack.registry(workspace), name)
        (follower := threading.Thread(target=scorer.follow, args=(stopped,))).start()
        try:
            print(
                f"POST to http://{HOST}:{listener.getsockname()[1]}/invocations", file=sys.stderr, flush=True
            )
            config = uvicorn.Config(guarded(scoring.app(scorer)), log_level="warning", timeout_keep_alive=75)
            uvicorn.Server(config).run([listener])
        finally:
            stopped.set()
            follower.join()
    return Result({"name": name}, "Stopped.")
