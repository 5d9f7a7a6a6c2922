"""Training a version again, from its recorded data, settings and seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from footfall import models
from footfall.data import snapshots
from footfall.errors import UsageError
from footfall.jobs import Job
from footfall.models._network import same_shapes
from footfall.records import Record
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.training import devices
from footfall.training.evaluation import evaluate
from footfall.training.loop import Watcher
from footfall.training.trial import Trial


class Reproduction(Record):
    name: str
    version: int
    hash: str  # of the data
    identical: bool
    difference: float | None  # the largest in any weight; None if they no longer have the same shapes
    metrics: dict[str, float | None]
    original: dict[str, float | None]
    causes: list[str]  # what is not as it was


def reproduce(registry: Registry, name: str, version: int, watch: Watcher) -> Reproduction:
    """Nothing is registered. A run that its budget cut short is stopped at the same step."""
    if not (made := registry.version(name, version).provenance) or not made.recipe:
        raise UsageError(f"v{version} of {name} has no record of how it was trained.")
    recipe, job = made.recipe, Job(model=made.model, dataset=made.dataset, settings=made.recipe.settings)
    data = snapshots.load(registry.workspace, made.dataset, made.address)
    stored = packaging.load(registry, name, version)
    with _threads(recipe.threads):
        recorded = stored.network.config.model_dump(exclude={"budget"})
        if not torch.cuda.is_available() or recipe.device == "cpu":
            recorded |= {"device": "cpu", "capture": False}
        trial = Trial.prepare(
            models.find(job.model).parse(recorded, "The recorded settings"), job.task_settings(), data
        )
        network, task = trial.network, trial.network.task
        if recipe.parent:
            network.load_state_dict(packaging.load(registry, name, recipe.parent).network.state_dict())
        with devices.claimed(network.config.device, network.config.processes):
            fit = trial.fit(last_step=recipe.steps, watch=watch)
            holdout = task.examples(data, stored.unseen(data.groups) or data.names("test"))
            metrics = evaluate(task, holdout, network.to(devices.choose(network.config.device)).infer).means()
        new, old = network.cpu().state_dict(), stored.network.cpu().state_dict()
    alike = same_shapes(new, old)
    difference = max(float((new[key] - old[key]).abs().max()) for key in new) if alike else None
    causes = {
        "the code or a library has changed": job.fingerprint("").code != made.fingerprint.code,
        f"it was trained on {recipe.device}, and now on {fit.device}": recipe.device != fit.device,
        "sums on a GPU come in no fixed order": fit.device != "cpu",
    }
    return Reproduction(
        name=name,
        version=version,
        hash=data.hash(),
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
