"""Wrong calls get a sentence and status 2, before any server starts."""

import subprocess
import sys

import pytest

from footfall import params
from footfall.errors import FootfallError, UsageError
from footfall.workspace import Workspace
from footfall_flows.commands import data
from footfall_flows.servers import stack
from support.commands import footfall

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
    monkeypatch.setattr("footfall.workspace.LEAST_FREE", float("inf"))
    with pytest.raises(FootfallError, match="disk is full"), stack.using(workspace):
        pass
    assert not stack.running(workspace)


def test_a_new_workspace_has_a_status_without_servers(workspace):
    assert footfall(workspace, "status") == {
        "champions": [],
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
    with pytest.raises(UsageError, match="--unit would also change how the earlier files"):
        data.add(workspace.root, "hall", [tmp_path], replace=False, homography=None, options=[], unit="cm")
    data.remove(workspace.root, "hall")
    assert params.load(workspace).datasets == {}
    assert "# shared by the night's jobs" in workspace.params.read_text()


def test_a_quiet_night_and_help_need_no_heavy_library():
    script = (
        "import sys, footfall_flows.cli, footfall_flows.commands.training, footfall_flows.flows.nightly; "
        "footfall_flows.cli.parser(); from footfall import jobs, models; "
        "[jobs.Job(model=model, dataset='d').fingerprint('') for model in models.catalogue()]; "
        "print(sorted({'torch', 'mlflow', 'pandas', 'dvc', 'great_expectations'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
