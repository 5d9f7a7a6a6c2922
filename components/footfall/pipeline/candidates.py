"""From a job to a registered version: train, evaluate, register."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from footfall.data import snapshots
from footfall.data.versions import Version
from footfall.errors import BrokenModel
from footfall.jobs import Job
from footfall.models import Settings
from footfall.models._network import same_shapes
from footfall.pipeline import work
from footfall.records import short_hash
from footfall.registry import cards, packaging
from footfall.registry.client import Provenance, Recipe, Registered, Registry
from footfall.registry.runs import Run
from footfall.registry.stored import StoredModel
from footfall.tasks import Scores
from footfall.training import devices
from footfall.training.checkpoints import Progress
from footfall.training.evaluation import evaluate, seeded
from footfall.training.loop import Watcher
from footfall.training.trial import Trial

log = logging.getLogger(__name__)
STOPS = {
    "epochs": "all its epochs",
    "patience": "until validation stopped improving",
    "budget": "until its time ran out",
}
LOG_SECONDS = 3.0


@dataclass(frozen=True)
class Candidate:
    """A trained model that waits in `folder`."""

    job: Job
    data: Version
    run: Run
    folder: Path
    recipe: Recipe
    training: str  # how it went, in a sentence


@dataclass(frozen=True)
class Evaluation:
    provenance: Provenance
    results: str  # markdown
    pictures: dict[str, bytes]


def train(
    registry: Registry,
    job: Job,
    version: Version,
    run: Run,
    time_left: float,
    watch: Watcher,
    chosen: Settings,
) -> Candidate:
    """`chosen` are the settings that the job's sweep found, if it has one."""
    data = snapshots.load(registry.workspace, job.dataset, version.address)
    trial = Trial.prepare(job.with_settings(chosen).config(), job.task_settings(), data)
    network, fingerprint = trial.network, job.fingerprint(version.hash)
    learned = data.groups[data.groups["split"] != "test"]
    seen = {"groups": list(learned.index), "digests": list(learned["digest"])}
    parent = _warm_start(registry, job, trial, seen) if network.config.warm_start else None

    question = {f"task.{key}": value for key, value in network.task.summary().items()}
    origin = {"data_hash": version.hash, "code_fingerprint": fingerprint.code, "warm_started_from": parent}
    run.log(
        settings={"model": job.model, "dataset": job.dataset}
        | network.config.model_dump()
        | question
        | origin
    )
    run.use(version)
    run.attach("job.json", json.dumps(job.model_dump(), indent=1))

    logged, logged_at = 0, 0.0

    def follow(progress: Progress, total: int) -> None:
        nonlocal logged, logged_at
        if len(progress.curves) > logged and progress.seconds - logged_at >= LOG_SECONDS:
            run.log(curves=progress.curves[logged:])
            logged, logged_at = len(progress.curves), progress.seconds
        watch(progress, total)

    attempt = short_hash([str(fingerprint), parent, chosen])
    with work.resumable(registry.workspace, job, attempt, follow) as options:
        fit, folder = trial.fit(time_left=time_left, **options), options["checkpoint"].parent
    figures = {
        "training_seconds": fit.seconds,
        "steps": fit.steps,
        "resumed_at_step": fit.resumed_at,
    } | fit.usage
    run.log(
        curves=fit.curves[logged:], metrics=figures, tags={"device": fit.device, "stopped_by": fit.stopped_by}
    )
    StoredModel(network, network.task, seen).save(folder / "model", trial.validation)
    start = f" from v{parent}" if parent else ""
    resumed = f", resuming at step {fit.resumed_at}" if fit.resumed_at else ""
    training = (
        f"Trained{start} on {fit.device} {STOPS[fit.stopped_by]}{resumed}: {fit.steps} steps in {fit.seconds:.0f} s. "
        + fit.describe_choice(
            "val_loss" if network.config.monitor == "loss" else f"val_{network.task.metric}"
        )
    )
    recipe = Recipe(
        settings=job.with_settings(chosen).settings,
        steps=fit.steps,
        threads=torch.get_num_threads(),
        device=fit.device,
        parent=parent,
    )
    return Candidate(job, version, run, folder / "model", recipe, training)


def _warm_start(registry: Registry, job: Job, trial: Trial, seen: dict[str, list[str]]) -> int | None:
    """Take the champion's weights where they fit, and add what it has seen to `seen`."""
    champion, network = registry.champion(job.name), trial.network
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


def assess(registry: Registry, candidate: Candidate) -> Evaluation:
    """Score the candidate on the holdout beside the baseline, and write its card."""
    job, version, run = candidate.job, candidate.data, candidate.run
    data = snapshots.load(registry.workspace, job.dataset, version.address)
    device = devices.choose(job.config().device)
    model = StoredModel.load(candidate.folder).to(device)
    task, fingerprint = model.task, job.fingerprint(version.hash)
    examples = task.examples(data, model.unseen(data.groups) or data.names("test"))
    name, trivial = task.baseline(data)
    scores, baseline = evaluate(task, examples, model.network.infer), evaluate(task, examples, trivial)
    results = f"{cards.scores_table(scores, baseline, name)}\n\n{cards.slices_table([task.metric], scores, baseline)}"

    run.log(metrics=scores.means() | {f"baseline_{key}": value for key, value in baseline.means().items()})
    run.attach("card.md", cards.card(model, version, fingerprint, candidate.training, results))
    run.attach(
        "slices.md",
        cards.slices_table(list(Scores(scores.table, scores.slices).means()), scores, baseline, None),
    )
    with seeded(device, 0):
        figures = task.pictures(examples, model.network.infer)
    provenance = Provenance(
        model=job.model,
        dataset=job.dataset,
        job=job.key(),
        fingerprint=fingerprint,
        address=version.address,
        recipe=candidate.recipe,
        metric=task.metric,
        metrics=packaging.finite(scores.means()),
        baseline=packaging.finite(baseline.means()),
    )
    return Evaluation(
        provenance, results, {title: run.show(title, figure) for title, figure in figures.items()}
    )


def register(registry: Registry, candidate: Candidate, evaluation: Evaluation) -> Registered:
    source = packaging.log(candidate.folder, candidate.run.id)
    entry = registry.register(candidate.job.name, source, candidate.run.id, evaluation.provenance)
    work.clear(registry.workspace, candidate.job)
    return entry
