"""Changing the champion: through the gate, by force, or back."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from footfall.data.kinds import Data
from footfall.errors import FootfallError, UsageError
from footfall.params import Rules
from footfall.registry import history, packaging
from footfall.registry.client import Registered, Registry
from footfall.registry.gate import Entrant, Gate, Verdict
from footfall.registry.history import Event, History
from footfall.registry.stored import BrokenModel
from footfall.training.evaluation import evaluate


def challenge(
    registry: Registry, challenger: Registered, data: Data, rules: Rules, device: str = "cpu"
) -> Event:
    """Put a version through the gate, on `data`'s holdout, and carry out the verdict."""
    while True:
        with history.deciding(registry, challenger.name) as past:
            if decided := past.decision(challenger.version):
                return decided
            verdict, holdout = _hear(registry, challenger, past, data, rules, device)
            if registry.champion(challenger.name) != past.champion():
                continue  # Someone has moved the alias in MLflow meanwhile: score their champion.
            attempt, sketch = past.attempt(holdout) if verdict.tested else (0, [])
            event = Event(
                action="promoted" if verdict.promote else "rejected",
                version=challenger.version,
                reason=verdict.reason,
                previous=past.champion(),
                figures=verdict.figures,
                attempt=attempt,
                holdout=sketch,
            )
            history.record(registry, challenger.name, event)
            return event


def _hear(
    registry: Registry, entry: Registered, past: History, data: Data, rules: Rules, device: str
) -> tuple[Verdict, list[str]]:
    """The verdict, and the holdout groups that it rests on."""
    reigning, new = past.champion(), f"v{entry.version}"
    kept = f"Kept v{reigning}" if reigning else "No champion yet"
    if twin := _rolled_back_twin(registry, entry, past):
        return Verdict(False, f"{kept}: {new} repeats v{twin}, which was rolled back."), []
    with ExitStack() as loaded:
        try:
            challenger = loaded.enter_context(packaging.fetched(registry, entry.name, entry.version, device))
        except BrokenModel as fault:
            return Verdict(False, f"{kept}: {fault}"), []
        task, champion, aside = challenger.task, None, ""
        try:
            if reigning:
                champion = loaded.enter_context(packaging.fetched(registry, entry.name, reigning, device))
        except BrokenModel as fault:
            aside = f" {fault}"
        rival = task.adopt(champion.task, champion.network.infer) if champion else None
        if champion and not rival:
            ours, theirs = task.summary(), champion.task.summary()
            differences = ", ".join(f"{k} {ours[k]}, not {theirs[k]}" for k in ours if ours[k] != theirs[k])
            reason = f"{new} answers another question ({differences}); `footfall promote` switches on purpose"
            return Verdict(False, f"{kept}: {reason}."), []

        groups = data.groups.loc[champion.unseen(data.groups)] if champion else data.groups
        examples = task.examples(data, challenger.unseen(groups))
        if not len(examples):
            return Verdict(False, f"{kept}: not enough evidence; no holdout group is new to both models."), []
        scores = evaluate(task, examples, challenger.network.infer, brief=True)
        baseline_name, baseline = task.baseline(data)
        trivial, holder = Entrant(baseline_name, evaluate(task, examples, baseline, brief=True)), None
        if rival:
            holder = Entrant(f"v{reigning}", evaluate(task, examples, rival, brief=True))
            if not np.isfinite(holder.scores.table[task.metric]).all():
                holder, aside = None, f" v{reigning}'s scores are not finite."
    holdout = [str(group) for group in scores.table["group"].unique()]
    gate = Gate(task.metric, task.higher_is_better, rules)
    verdict = gate.judge(Entrant(new, scores), trivial, holder, past.attempt(holdout)[0])
    return replace(verdict, reason=verdict.reason.replace("No champion yet", kept) + aside), holdout


def _rolled_back_twin(registry: Registry, entry: Registered, past: History) -> int | None:
    if not entry.provenance or not past.rolled_back():
        return None
    twins = registry.versions(entry.name, fingerprint=str(entry.provenance.fingerprint))
    return next((twin.version for twin in twins if twin.version in past.rolled_back()), None)


def force(registry: Registry, name: str, version: int, reason: str) -> Event:
    if not reason.strip():
        raise UsageError("A forced promotion needs a reason, for the history.")
    registry.require(name)
    with history.deciding(registry, name) as past:
        return _crown(
            registry, name, Event(action="forced", version=version, reason=reason, previous=past.champion())
        )


def roll_back(registry: Registry, name: str, reason: str = "") -> Event:
    registry.require(name)
    with history.deciding(registry, name) as past:
        champion = past.champion()
        earlier = next((version for version in past.predecessors() if registry.has(name, version)), None)
        if earlier is None:
            raise FootfallError(
                f"{name} has no earlier champion to go back to. See `footfall history {name}`."
            )
        sentence = f"Rolled back from {f'v{champion}' if champion else 'no champion'} to v{earlier}. {reason}"
        event = Event(action="rollback", version=earlier, reason=sentence.strip(), previous=champion)
        return _crown(registry, name, event)


def _crown(registry: Registry, name: str, event: Event) -> Event:
    """Even by force, only a version that loads becomes champion."""
    assert event.version is not None
    with packaging.fetched(registry, name, event.version):
        history.record(registry, name, event)
    return event
