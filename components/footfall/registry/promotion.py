"""Changing the champion: through the gate, by force, or back."""

from dataclasses import dataclass

import numpy as np

from footfall.config.params import GateConfig
from footfall.data.kinds import Data
from footfall.registry import history, packaging
from footfall.registry.client import ModelVersion, Registry
from footfall.registry.gate import Contender, Gate
from footfall.registry.history import Event, History
from footfall.system.errors import BrokenModel, FootfallError, UsageError
from footfall.training.evaluation import evaluate


@dataclass(frozen=True)
class Comparison:
    """Scores on the same rows. A champion that cannot be scored is left out, and `note` says why."""

    gate: Gate
    challenger: Contender
    baseline: Contender
    champion: Contender | None
    note: str


class Incomparable(Exception):
    """The challenger is rejected without a test."""


def challenge(
    registry: Registry, challenger: ModelVersion, data: Data, rules: GateConfig, device: str = "cpu"
) -> Event:
    """Put a version through the gate, on `data`'s holdout, and carry out the verdict.

    Scoring takes no lock, so it holds up no rollback. If the champion changes meanwhile, the new one is scored.
    """
    while True:
        before = history.read(registry, challenger.name)
        if decided := before.decision(challenger.version):
            return decided
        comparison: Comparison | str
        try:
            comparison = _compare(registry, challenger, before, data, rules, device)
        except (BrokenModel, Incomparable) as reason:
            comparison = str(reason)
        with history.locked_history(registry, challenger.name) as past:
            if past.champion_history() == before.champion_history() and not past.decision(challenger.version):
                history.record(
                    registry, challenger.name, event := _decide(challenger.version, comparison, past)
                )
                return event


def _compare(
    registry: Registry, entry: ModelVersion, past: History, data: Data, rules: GateConfig, device: str
) -> Comparison:
    old, new = past.champion(), f"v{entry.version}"
    if twin := _rolled_back_twin(registry, entry, past):
        raise Incomparable(f"{new} repeats v{twin}, which was rolled back.")
    challenger = packaging.load(registry, entry.name, entry.version, device)
    task, champion, note = challenger.task, None, ""
    try:
        champion = packaging.load(registry, entry.name, old, device) if old else None
    except BrokenModel as fault:
        note = f" {fault}"
    rival = task.adapt_predictor(champion.task, champion.network.infer) if champion else None
    if champion and not rival:
        ours, theirs = task.summary(), champion.task.summary()
        differences = ", ".join(
            f"{k} {ours[k]}, not {theirs.get(k)}" for k in ours if ours[k] != theirs.get(k)
        )
        raise Incomparable(
            f"{new} answers another question ({differences}); `footfall promote` switches on purpose."
        )

    groups = data.groups.loc[champion.unseen(data.groups)] if champion else data.groups
    examples = task.examples(data, challenger.unseen(groups))
    if not len(examples):
        raise Incomparable("not enough evidence; no holdout group is new to both models.")
    baseline_name, baseline = task.baseline(data)
    holder = Contender(f"v{old}", evaluate(task, examples, rival, brief=True)) if rival else None
    if holder and not np.isfinite(holder.scores.table[task.metric]).all():
        holder, note = None, f" v{old}'s scores are not finite."
    return Comparison(
        Gate(task.metric, task.higher_is_better, rules),
        Contender(new, evaluate(task, examples, challenger.network.infer, brief=True)),
        Contender(baseline_name, evaluate(task, examples, baseline, brief=True)),
        holder,
        note,
    )


def _decide(version: int, comparison: Comparison | str, past: History) -> Event:
    """`comparison` may be the reason why there is none."""
    kept = f"Kept v{past.champion()}" if past.champion() else "No champion yet"
    if isinstance(comparison, str):
        return Event(
            action="rejected", version=version, reason=f"{kept}: {comparison}", previous=past.champion()
        )
    attempt, sketch = past.attempt(
        [str(group) for group in comparison.challenger.scores.table["group"].unique()]
    )
    verdict = comparison.gate.judge(comparison.challenger, comparison.baseline, comparison.champion, attempt)
    return Event(
        action="promoted" if verdict.promote else "rejected",
        version=version,
        reason=verdict.reason.replace("No champion yet", kept) + comparison.note,
        previous=past.champion(),
        figures=verdict.figures,
        attempt=attempt if verdict.tested else 0,
        holdout=sketch if verdict.tested else [],
    )


def _rolled_back_twin(registry: Registry, entry: ModelVersion, past: History) -> int | None:
    if not entry.provenance or not past.rolled_back():
        return None
    twins = registry.versions(entry.name, fingerprint=str(entry.provenance.fingerprint))
    return next((twin.version for twin in twins if twin.version in past.rolled_back()), None)


def force(registry: Registry, name: str, version: int, reason: str) -> Event:
    if not reason.strip():
        raise UsageError("A forced promotion needs a reason, for the history.")
    registry.require(name)
    with history.locked_history(registry, name) as past:
        return _set_champion(
            registry, name, Event(action="forced", version=version, reason=reason, previous=past.champion())
        )


def roll_back(registry: Registry, name: str, reason: str = "") -> Event:
    registry.require(name)
    with history.locked_history(registry, name) as past:
        champion = past.champion()
        earlier = next((version for version in past.predecessors() if registry.has(name, version)), None)
        if earlier is None:
            raise FootfallError(
                f"{name} has no earlier champion to go back to. See `footfall history {name}`."
            )
        sentence = f"Rolled back from {f'v{champion}' if champion else 'no champion'} to v{earlier}. {reason}"
        event = Event(action="rollback", version=earlier, reason=sentence.strip(), previous=champion)
        return _set_champion(registry, name, event)


def _set_champion(registry: Registry, name: str, event: Event) -> Event:
    """Even by force, only a version that loads becomes champion."""
    assert event.version is not None
    packaging.load(registry, name, event.version)
    history.record(registry, name, event)
    return event
