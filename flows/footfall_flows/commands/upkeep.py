"""reproduce and gc."""

from contextlib import ExitStack
from pathlib import Path

from footfall.errors import FootfallError
from footfall.files import locked
from footfall.pipeline import garbage
from footfall.workspace import Workspace
from footfall_flows.servers import stack
from footfall_flows.terminal import Result, columns, progress_bar


def reproduce(at: Path | None, name: str, version: int) -> Result:
    workspace = Workspace.find(at)
    with stack.using(workspace), workspace.busy(), progress_bar(f"v{version} of {name}") as bar:
        from footfall.pipeline import reproduction

        found = reproduction.reproduce(
            stack.registry(workspace), name, version, lambda progress, total: bar(progress.step, total)
        )
    rows = [(metric, value, found.metrics.get(metric)) for metric, value in found.original.items()]
    gap = "have other shapes" if found.difference is None else f"differ by up to {found.difference:.3g}"
    cause = "; ".join(found.causes) or "the code is the same, so the processor is likely another"
    verdict = "Every weight is identical." if found.identical else f"The weights {gap}: {cause}."
    table = columns(("holdout", f"v{version}", "again"), rows)
    return Result(found.model_dump(mode="json"), f"{table}\n\nRetrained on data {found.hash}. {verdict}")


def gc(at: Path | None, yes: bool, keep: int) -> Result:
    workspace = Workspace.find(at)
    with ExitStack() as held:
        try:
            held.enter_context(locked(workspace.lock("busy"), wait=False))
        except BlockingIOError:
            raise FootfallError("This workspace has work in progress. Try again when it has ended.") from None
        registry = None
        if stack.has_registry(workspace):
            held.enter_context(stack.using(workspace, needs_room=False))
            registry = stack.registry(workspace)
        found = garbage.find(workspace, registry, keep)
        if yes:
            garbage.free(workspace, found)
    total = sum(item.bytes for item in found)
    table = columns(("kind", "what", "size"), [(i.kind, i.name, f"{i.bytes / 1e6:.1f} MB") for i in found])
    verdict = (
        f"Freed {total / 1e6:.1f} MB." if yes else f"`footfall gc --yes` would free {total / 1e6:.1f} MB."
    )
    items = [{"kind": item.kind, "name": item.name, "bytes": item.bytes} for item in found]
    text = (
        f"{table}\n\n{verdict} Champions, past champions and their data stay."
        if found
        else "Nothing to free."
    )
    return Result({"freed": yes, "bytes": total, "items": items}, text)
