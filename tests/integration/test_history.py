"""Whatever is done in MLflow, the history stays whole."""

import json

import pytest

from footfall.registry import history, promotion
from footfall.registry.history import Event
from support.commands import footfall


@pytest.fixture
def client(served):
    import mlflow

    return mlflow.MlflowClient()


def story(contest, name=None):
    return [
        (event.action, event.version) for event in history.read(contest.registry, name or contest.name).events
    ]


def test_every_move_of_the_alias_in_mlflow_is_recorded(contest, client):
    contest.challenge(contest.enter(1))
    contest.enter(0.5)
    for version in "212":
        client.set_registered_model_alias(contest.name, "champion", version)
    client.delete_model_version(contest.name, "2")
    assert story(contest) == [("promoted", 1), *(("adopted", version) for version in (2, 1, 2, None))]
    assert promotion.roll_back(contest.registry, contest.name).reason == "Rolled back from no champion to v1."


def test_tags_runs_and_the_name_can_all_be_tidied(contest, client, served):
    entries = [contest.enter(0.1), contest.enter(1)]
    for entry in entries:
        contest.challenge(entry)
        client.delete_run(entry.run)
    assert client.get_registered_model(contest.name).tags == {}
    client.set_registered_model_tag(contest.name, "history.note", "Mine.")
    client.set_registered_model_tag(contest.name, "history.000001", "Mine too.")
    client.rename_registered_model(contest.name, renamed := f"{contest.name} (old)")
    assert story(contest, renamed) == [("promoted", 1), ("promoted", 2)]
    champions = {champion["name"]: champion for champion in footfall(served, "status")["champions"]}
    assert (champions[renamed]["version"], champions[renamed]["problem"]) == (2, None)

    contest.challenge(contest.enter(1))  # The old name is a new model now.
    assert story(contest) == [("promoted", 1)]


def test_an_event_may_have_any_size(contest):
    contest.challenge(contest.enter(1))
    promotion.force(contest.registry, contest.name, 1, reason := "Because. " * 20_000)
    assert history.read(contest.registry, contest.name).events[-1].reason == reason


def test_a_description_keeps_the_gates_reason_and_peoples_notes(contest, client):
    first = contest.enter(1)
    client.update_model_version(contest.name, "1", "Trained for the open day.")
    reason = contest.challenge(first).reason
    promotion.force(contest.registry, contest.name, contest.enter(0.5).version, "Trying it.")
    promotion.roll_back(contest.registry, contest.name)
    client.set_registered_model_alias(contest.name, "champion", "2")
    client.set_registered_model_alias(contest.name, "champion", "1")
    assert client.get_model_version(contest.name, "1").description == f"{reason}\n\nTrained for the open day."


def test_a_decision_that_was_cut_short_does_not_undo_a_later_move(contest, client):
    contest.challenge(contest.enter(1))
    for skill in (0.5, 0.4):
        contest.enter(skill)
    model, artifacts = contest.registry.model(contest.name), contest.registry.artifacts
    pending = Event(action="forced", version=2, reason="Killed before the alias moved.", previous=1)
    cut_short = history.read(contest.registry, contest.name).model_copy(update={"pending": pending})
    artifacts.write(history.path_of(model.name, model.created), cut_short.model_dump_json().encode())
    client.set_registered_model_alias(contest.name, "champion", "3")
    assert (contest.champion(), story(contest)[1:]) == (3, [("forced", 2), ("adopted", 3)])


def test_a_damaged_history_is_named_and_never_written_over(contest, client, served):
    contest.challenge(contest.enter(1))
    model = contest.registry.model(contest.name)
    contest.registry.artifacts.write(path := history.path_of(model.name, model.created), b"")
    try:
        assert path in footfall(served, "history", contest.name, status=1)
        assert path in json.dumps(footfall(served, "status"))
        assert contest.registry.artifacts.read(path) == b""
    finally:
        client.delete_registered_model(contest.name)


def test_the_numbered_tags_of_format_1_are_migrated(contest, client):
    from footfall.registry import migrations

    for skill in (1, 0.5):
        contest.enter(skill)
    events = [
        Event(action="promoted", version=1, reason="Promoted v1.", attempt=1, holdout=["0123abcd"] * 500),
        Event(action="forced", version=2, reason="Trying it.", previous=1),
        Event(action="rollback", version=1, reason="Rolled back.", previous=2),
    ]
    alias = {"name": contest.name, "alias": "champion", "version": "2"}
    contest.registry.call("POST", "registered-models/alias", **alias)
    client.update_model_version(contest.name, "1", "Rolled back.")
    tags = {
        "history.000001": events[0].model_dump_json(),
        "history.000003": events[1].model_dump_json(),
        "history-pending": f"history.000004 {events[2].model_dump_json()}",
        "history.note": "Mine.",
    }
    for key, value in tags.items():
        client.set_registered_model_tag(contest.name, key, value)
    for _ in range(2):
        migrations.history_from_tags(client, contest.registry.artifacts.write)
    assert (history.read(contest.registry, contest.name).events, contest.champion()) == (events, 1)
    assert client.get_registered_model(contest.name).tags == {"history.note": "Mine."}
    assert client.get_model_version(contest.name, "1").description == "Promoted v1.\n\nRolled back."
