"""Training a version again, from its recorded data, settings and seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from footfall.config.workspace import Workspace
from footfall.data.store import selection, versions
from footfall.models.base import find_model
from footfall.models.network import same_shapes
from footfall.pipeline.jobs import Job
from footfall.pipeline.results import Reproduction
from footfall.pipeline.training import ProgressLogger
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.system.errors import UsageError
from footfall.training import devices
from footfall.training.evaluation import evaluate
from footfall.training.trainer import Trainer


def reproduce(workspace: Workspace, name: str, version: int) -> Reproduction:
    """Nothing is registered. A run that its budget cut short is stopped at the same step."""
    registry = Registry(workspace)
    if not (made := registry.version(name, version).provenance) or not made.recipe:
        raise UsageError(f"v{version} of {name} has no record of how it was trained.")
    recipe, job = made.recipe, Job(model=made.model, dataset=made.dataset, settings=made.recipe.settings)
    current, stored = versions.current(workspace, made.dataset), packaging.load(registry, name, version)
    arrivals, window = current.arrivals if current else {}, job.config().data_window()
    data = (selected := selection.select(workspace, made.dataset, made.address, arrivals, window)).sample
    with _threads(recipe.threads):
        recorded = stored.network.config.model_dump(exclude={"budget"})
        if not torch.cuda.is_available() or recipe.device == "cpu":
            recorded |= {"device": "cpu", "capture": False}
        trainer = Trainer.drawing(
            find_model(job.model).parse(recorded, "The recorded settings"), job.task_settings(), selected
        )
        network, task = trainer.network, trainer.network.task
        if recipe.parent:
            network.load_state_dict(packaging.load(registry, name, recipe.parent).network.state_dict())
        with devices.claim_gpus(network.config.device, network.config.processes):
            fit = trainer.fit(last_step=recipe.steps, on_step=ProgressLogger(f"v{version} of {name}"))
            holdout = task.examples(data, stored.unseen(data.groups) or data.names("test"))
            metrics = evaluate(task, holdout, network.to(devices.choose(network.config.device)).infer).means()
        new, old = network.cpu().state_dict(), stored.network.cpu().state_dict()
    alike = same_shapes(new, old)
    difference = max(float((new[key] - old[key]).abs().max()) for key in new) if alike else None
    causes = {
        "the code or a library has changed": job.code_fingerprint() != made.fingerprint.code,
        f"it was trained on {recipe.device}, and now on {fit.device}": recipe.device != fit.device,
        "sums on a GPU come in no fixed order": fit.device != "cpu",
    }
    return Reproduction(
        name=name,
        version=version,
        hash=selected.snapshot.manifest.hash,
        identical=difference == 0,
        difference=difference,
        metrics=packaging.finite(metrics),
        original=made.metrics,
        causes=[cause for cause, holds in causes.items() if holds],
    )


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """The order of a sum, and so its rounding, depends on their number."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
