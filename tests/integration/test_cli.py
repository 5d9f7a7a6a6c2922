"""Wrong calls get a sentence and status 2, before any server starts."""

import json
import subprocess
import sys

import pytest

from footfall import Client
from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.system.errors import FootfallError, UsageError
from footfall_flows.services import servers
from support.commands import PROGRAM, footfall

RUN = ["run", "social-lstm", "--dataset", "hall"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "social", "--dataset", "hall"], "There is no model 'social'. Choose from"),
        (RUN, "There is no dataset 'hall'"),
        ([*RUN, "--set", "poling=none"], "poling: no such key; try pooling"),
        ([*RUN, "--set", "pooling=max"], "'social', 'occupancy' or 'none', not 'max'"),
        ([*RUN, "--set", "epochs"], "is not KEY=VALUE"),
        ([*RUN, "--budget", "soon"], "not a duration"),
        (["data", "add", "a; rm -r b", "."], "is no dataset name"),
        (["data", "add", "hall", "."], "with --format"),
        (["run", "social-lstm"], "--dataset"),
        (["promote", "hall-forecast", "three", "--reason", "Why not."], "three"),
        (["gc", "--keep", "-1"], "--keep"),
        (["data", "add", "hall"], "Give the files of hall"),
    ],
)
def test_a_wrong_call_names_the_remedy(workspace, arguments, message):
    assert message in footfall(workspace, *arguments, status=2)
    assert not (workspace.state / "logs").exists()


def test_init_leaves_another_projects_files_alone(tmp_path):
    assert "footfall init" in footfall(Workspace(tmp_path), "status", status=2)
    (tmp_path / "dvc.yaml").write_text("stages: {}")
    assert "belongs to another project" in footfall(Workspace(tmp_path), "init", status=2)
    assert [file.name for file in tmp_path.iterdir()] == ["dvc.yaml"]


def test_no_server_starts_on_a_full_disk(workspace, monkeypatch):
    monkeypatch.setattr("footfall.config.workspace.LEAST_FREE", float("inf"))
    with pytest.raises(FootfallError, match="disk is full"):
        Client(workspace.root).retrain()
    assert not servers.running(workspace)


def test_a_new_workspace_has_a_status_without_servers(workspace):
    assert footfall(workspace, "status") == {
        "champions": [],
        "quarantined": {},
        "servers": None,
        "last_night": None,
        "next_night": None,
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 2 * * *", "at two", "nightly.cron: 'at two' is not a cron line"),
        ("UTC", "Zurich", "nightly.timezone: 'Zurich' is not a time zone"),
        ("jobs: []", "jobs: [{model: social-lstm}]", "nightly.jobs.0.dataset: Field required"),
        ("alpha", "alfa", "gate.alfa: no such key"),
        ("jobs: []", "jobs: [", "not valid YAML"),
    ],
)
def test_a_mistake_in_params_names_the_key(workspace, old, new, message):
    workspace.params.write_text(workspace.params.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        params.load(workspace)


def test_new_options_never_silently_reread_old_files(workspace, tmp_path):
    with params.editing(workspace) as document:
        document["datasets"]["hall"] = {"format": "ethucy", "paths": ["old.txt"]}
    with pytest.raises(UsageError, match="--step holds for all of hall"):
        Client(workspace.root).add_data("hall", tmp_path, step=0.8)
    Client(workspace.root).remove_data("hall")
    assert params.load(workspace).datasets == {}
    assert "# shared by the night's jobs" in workspace.params.read_text()


def test_a_quiet_night_and_help_need_no_heavy_library():
    script = (
        "import sys, footfall_flows.cli.main, footfall_flows.client, footfall_flows.flows.launch; "
        "from footfall.pipeline.jobs import Job; from footfall.plugins import discovery; "
        "[Job(model=model, dataset='d').fingerprint('') for model in discovery.names('model')]; "
        "print(sorted({'torch', 'mlflow', 'pandas', 'dvc', 'great_expectations'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_the_shared_options_go_anywhere_and_completion_knows_the_commands(workspace):
    def typed(*arguments):
        return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=True).stdout

    assert json.loads(typed("--json", f"--workspace={workspace.root}", "data", "list")) == {"datasets": []}
    script = typed("completion", "bash")
    assert all(word in script for word in ("rollback", "--trained-on"))
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
