"""benchmark."""

import json
from pathlib import Path
from uuid import uuid4

from footfall.data import ingestion, snapshots
from footfall.jobs import Job
from footfall.workspace import Workspace
from footfall_flows.servers import recovery, stack
from footfall_flows.terminal import Result, columns


def benchmark(
    at: Path | None, model: str, dataset: str, settings: list[str], budget: str | None, seeds: int | None
) -> Result:
    workspace, job = Workspace.find(at), Job.typed(model, dataset, settings, budget)
    data = ingestion.update(workspace, dataset)
    from footfall.training import benchmark

    with workspace.busy():
        found = benchmark.run(job, snapshots.snapshot(workspace, dataset, data.address), seeds)
    with stack.using(workspace), recovery.alive(workspace, owner := str(uuid4())):
        from footfall.registry.runs import Run

        stack.wait(workspace, prefect=False)
        with Run.started(f"{job.task}-benchmarks", f"{model} on {dataset}", {recovery.OWNER: owner}) as run:
            origin = {"data_hash": data.hash, "code_fingerprint": job.fingerprint(data.hash).code}
            run.log(
                settings={"model": model, "dataset": dataset} | job.config().model_dump() | origin,
                metrics=found["metrics"]
                | {f"baseline_{name}": value for name, value in found["baseline"].items()},
            )
            run.attach("folds.json", json.dumps(found["folds"], indent=1))

    places, repeats = ({fold[key] for fold in found["folds"]} for key in ("name", "seed"))
    folds = {}
    for fold in found["folds"]:
        title = [fold["name"]] * (len(places) > 1) + [f"seed {fold['seed']}"] * (len(repeats) > 1)
        folds[" ".join(title)] = fold["metrics"]
    shown = (folds if len(folds) > 1 else {}) | {
        model: found["metrics"],
        found["baseline_name"]: found["baseline"],
    }
    rows = [(metric, *(scores.get(metric) for scores in shown.values())) for metric in found["metrics"]]
    return Result(found, f"{columns(('', *shown), rows)}\n\nIt took {found['seconds']:.0f} s.")
