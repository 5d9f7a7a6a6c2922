"""The step `train`: from a job to a candidate."""

import json
import logging
from contextlib import suppress
from pathlib import Path

import pandas as pd
import torch

from footfall.config.workspace import Workspace
from footfall.data import segments
from footfall.data.store.selection import Selection
from footfall.models.base import Settings
from footfall.models.network import same_shapes
from footfall.pipeline import checkpoint_store
from footfall.pipeline.candidates import Candidate
from footfall.pipeline.job_data import selected
from footfall.pipeline.jobs import Job, JobRequest
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.registry.provenance import Recipe
from footfall.registry.runs import Run
from footfall.registry.stored import StoredModel
from footfall.system import calls
from footfall.system.errors import BrokenModel
from footfall.system.records import short_hash
from footfall.training.checkpoints import Progress
from footfall.training.loop import Fit
from footfall.training.trainer import Trainer

log = logging.getLogger(__name__)
STOPS = {
    "epochs": "all its epochs",
    "patience": "until validation stopped improving",
    "budget": "until its time ran out",
}
Seen = dict[str, list[str]]  # the `groups` that a model has learned from, and their `digests`


def train(workspace: Workspace, request: JobRequest, run: Run, chosen: Settings, seconds: float) -> Candidate:
    """`chosen` are the settings that the job's sweep found, if it has one."""
    job, registry = request.job, Registry(workspace)
    trainer = prepare(workspace, request, chosen)
    groups, config = trainer.data.groups, trainer.network.config
    seen = seen_in(groups[groups["split"] != "test"])
    parent = _warm_start(registry, job, trainer, seen) if config.warm_start else None
    log_settings(run, request, trainer, warm_started_from=parent)

    progress, attempt = (
        ProgressLogger(job.model, run),
        short_hash([str(request.fingerprint()), parent, chosen]),
    )
    with checkpoint_store.resumable(workspace, job, attempt, progress) as options:
        fit = trainer.fit(time_left=seconds, **options)
    if (data := selected(workspace, request)).redraws:
        _add_drawn(seen, data, config.seed, len(fit.curves))
    figures = {
        "training_seconds": fit.seconds,
        "steps": fit.steps,
        "resumed_at_step": fit.resumed_at,
    } | fit.usage
    tags = {"device": fit.device, "stopped_by": fit.stopped_by}
    run.log(curves=fit.curves[progress.sent :], metrics=figures, tags=tags)
    recipe = Recipe(
        settings=job.with_settings(chosen).settings,
        steps=fit.steps,
        threads=torch.get_num_threads(),
        device=fit.device,
        parent=parent,
    )
    curve = "val_loss" if config.monitor == "loss" else f"val_{trainer.network.task.metric}"
    return Candidate(
        save(workspace, request, trainer, seen),
        recipe,
        f"{_summary(fit, parent, curve)} {data.describe()}".strip(),
    )


def prepare(workspace: Workspace, request: JobRequest, chosen: Settings) -> Trainer:
    job = request.job
    return Trainer.drawing(
        job.with_settings(chosen).config(), job.task_settings(), selected(workspace, request)
    )


def _add_drawn(seen: Seen, data: Selection, seed: int, epochs: int) -> None:
    drawn = pd.concat(data.drawn(seed, epoch)[["group", "split", "digest"]] for epoch in range(epochs))
    drawn = drawn[drawn["split"] != "test"]
    seen["groups"] = sorted({*seen["groups"], *drawn["group"]})
    seen["digests"] = sorted({*seen["digests"], *segments.as_text(drawn["digest"])})


def seen_in(groups: pd.DataFrame) -> Seen:
    return {"groups": list(groups.index), "digests": list(groups["digest"])}


def log_settings(run: Run, request: JobRequest, trainer: Trainer, **origin: object) -> None:
    job, network = request.job, trainer.network
    question = {f"task.{key}": value for key, value in network.task.summary().items()}
    origin |= {"data_hash": request.data.hash, "code_fingerprint": job.code_fingerprint()}
    run.log(
        settings={"model": job.model, "dataset": job.dataset}
        | network.config.model_dump()
        | question
        | origin
    )
    run.log_dataset(request.data)
    run.log_text("job.json", json.dumps(job.model_dump(), indent=1))


def save(workspace: Workspace, request: JobRequest, trainer: Trainer, seen: Seen) -> Path:
    folder = checkpoint_store.home(workspace, request.job) / "model"
    task = trainer.network.task.model_copy(update={"limits": request.data.limits})
    StoredModel(trainer.network, task, seen).save(folder, trainer.validation)
    return folder


class ProgressLogger:
    """Logs each epoch, reports progress to the parent process, and sends the curves to a run now and then."""

    def __init__(self, title: str, run: Run | None = None) -> None:
        self.title, self.run = title, run
        self.logged = self.sent = 0  # epochs
        self.reported_at = self.sent_at = 0.0

    def __call__(self, progress: Progress, total: int) -> None:
        if len(progress.curves) > self.logged:
            self.logged = len(progress.curves)
            figures = (f"{name} {value:.4f}" for name, value in progress.curves[-1].items() if name != "step")
            log.info("Epoch %d: %s", self.logged, ", ".join(figures))
        if progress.seconds - self.reported_at >= 0.25:
            self.reported_at = progress.seconds
            calls.report(self.title, progress.step, total)
        if self.run and self.logged > self.sent and progress.seconds - self.sent_at >= 3:
            self.run.log(curves=progress.curves[self.sent :])
            self.sent, self.sent_at = self.logged, progress.seconds


def _warm_start(registry: Registry, job: Job, trainer: Trainer, seen: Seen) -> int | None:
    """Take the champion's weights where they fit, and add what it has seen to `seen`."""
    champion, network = registry.champion(job.name), trainer.network
    with suppress(BrokenModel):
        if champion:
            parent = packaging.load(registry, job.name, champion)
            theirs = parent.network.state_dict()
            alike = parent.network.config.name == job.model and same_shapes(theirs, network.state_dict())
            if alike and parent.task.model_dump() == network.task.model_dump():
                network.load_state_dict(theirs)
                seen.update({key: sorted({*seen[key], *parent.seen[key]}) for key in seen})
                return champion
    log.info("No champion's weights fit this model, so it starts afresh.")
    return None


def _summary(fit: Fit, parent: int | None, curve: str) -> str:
    start = f" from v{parent}" if parent else ""
    resumed = f", resuming at step {fit.resumed_at}" if fit.resumed_at else ""
    return (
        f"Trained{start} on {fit.device} {STOPS[fit.stopped_by]}{resumed}: {fit.steps} steps in {fit.seconds:.0f} s. "
        f"{fit.describe_choice(curve)}"
    )
