"""Promotion against the real registry."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from footfall.plugins import imports
from footfall.registry import history, packaging, promotion
from footfall.registry.stored import StoredModel
from footfall.system.errors import FootfallError, UsageError
from support.contests import trained

pytestmark = pytest.mark.xdist_group("promotion")


def test_twenty_racing_promotions_leave_the_better_model(contest):
    good, poor = contest.enter(1), contest.enter(0.1)
    entries = [good, poor]
    for number, original in enumerate((good, poor) * 9):
        provenance = original.provenance.model_copy(update={"job": f"copy {number}"})
        entries.append(contest.registry.register(contest.name, original.source, original.run, provenance))
    random.Random(0).shuffle(entries)
    with ThreadPoolExecutor(20) as racers:
        list(racers.map(contest.challenge, entries))
    events = history.read(contest.registry, contest.name).events
    crowned = [
        contest.registry.version(contest.name, e.version).run for e in events if e.action == "promoted"
    ]
    assert sorted(event.version for event in events) == list(range(1, 21))
    assert crowned in ([good.run], [poor.run, good.run])
    assert contest.registry.version(contest.name, contest.champion()).run == good.run


def test_groups_that_the_champion_has_seen_are_no_evidence(contest):
    contest.challenge(contest.enter(0.1, seen=contest.data.names("test")[:2]))
    event = contest.challenge(contest.enter(1))
    assert (event.action, event.figures["groups"], event.attempt) == ("rejected", 4, 0)
    assert "not enough evidence" in event.reason


def test_another_question_needs_a_forced_promotion_whose_reason_is_kept(contest):
    contest.challenge(contest.enter(1))
    assert "another question (horizon 4, not 12)" in contest.challenge(contest.enter(1, horizon=4)).reason
    with pytest.raises(UsageError, match="no version 9"):
        promotion.force(contest.registry, contest.name, 9, "Typing error.")
    promotion.force(contest.registry, contest.name, 2, "We need only 1.6 s.")
    assert contest.champion() == 2
    assert history.read(contest.registry, contest.name).events[-1].reason == "We need only 1.6 s."


def test_a_model_that_does_not_load_neither_wins_nor_blocks(contest):
    contest.challenge(champion := contest.enter(1))
    broken, successor = contest.enter(0.9), contest.enter(0.5)
    shutil.rmtree(contest.files(broken))
    assert "v2 of" in contest.challenge(broken).reason
    assert contest.champion() == 1
    (weights := contest.files(champion) / "data/model/weights.safetensors").write_bytes(
        weights.read_bytes()[:99]
    )
    assert "v1 of" in contest.challenge(successor).reason
    assert contest.champion() == 3
    with pytest.raises(FootfallError, match="does not load"):
        promotion.roll_back(contest.registry, contest.name)


def test_each_version_runs_its_own_code_and_changed_code_is_noticed(contest, monkeypatch):
    from footfall.models.social_lstm import network

    old, read = contest.enter(1), imports.read

    def edited(name):
        module = read(name)
        return module and replace(module, source=module.source.replace("CHANGE = 0.1", "CHANGE = 0.05"))

    with monkeypatch.context() as patch:
        patch.setattr(imports, "read", edited)
        patch.setattr(network, "CHANGE", 0.05)
        new = contest.enter(1)
    question = trained(contest.data, 12).network.task.input_example(trained(contest.data, 12).test, 0)
    first = packaging.load(contest.registry, contest.name, old.version)
    second = packaging.load(contest.registry, contest.name, new.version)
    assert not second.predict(question).equals(first.predict(question))
    assert first.predict(question).equals(
        StoredModel.load(contest.files(old) / "data/model").predict(question)
    )
    with pytest.raises(FootfallError, match="no longer gives the answer"):
        StoredModel.load(contest.files(new) / "data/model")


def test_rollback_walks_back_and_a_repeat_stays_out(contest):
    for version, skill in enumerate((0.1, 0.4, 1), 1):
        contest.enter(skill)
        promotion.force(contest.registry, contest.name, version, "Setting up.")
    assert [promotion.roll_back(contest.registry, contest.name).version for _ in range(2)] == [2, 1]
    with pytest.raises(FootfallError, match="no earlier champion"):
        promotion.roll_back(contest.registry, contest.name)
    assert contest.challenge(contest.enter(1)).reason == "Kept v1: v4 repeats v3, which was rolled back."
