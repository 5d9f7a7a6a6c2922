"""What Footfall uses of MLflow, Prefect and DVC beyond their public APIs is still where it was."""

import json
import os
import subprocess
import sys
from pathlib import Path

from footfall.data.store import dvc_internals
from footfall_flows.services import mlflow_internals


def python(script, folder, **variables):
    own = {
        name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "MLFLOW_TRACK"))
    }
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=own | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_mlflow_reads_our_variables_and_builds_its_app(tmp_path):
    from mlflow.server import constants

    assert set(mlflow_internals.server_variables("", "")) <= set(map(str, vars(constants).values()))
    script = (
        "from footfall_flows.services.mlflow_internals import *; from starlette.testclient import TestClient; "
        "create_database('sqlite:///db'); create_database('sqlite:///db'); "
        "print(TestClient(create_app('sqlite:///db', 'files'), 'http://localhost').get('/health').status_code)"
    )
    assert python(script, tmp_path).split()[-1] == "200"


def test_prefect_builds_its_app_and_lets_us_edit_a_form(tmp_path):
    script = (
        "from footfall_flows.services.prefect_internals import *; "
        "from footfall_flows.flows.rollback import rollback_flow; "
        "create_database(); create_app(); flush(); print(*form_fields(rollback_flow.to_deployment('a')))"
    )
    home = {"PREFECT_HOME": str(tmp_path), "PREFECT_SERVER_UI_ENABLED": "false"}
    assert python(script, tmp_path, **home).split()[-2:] == ["name", "reason"]


def test_dvc_names_caches_and_locks_as_we_assume(workspace):
    from dvc.rwlock import RWLOCK_FILE
    from ruamel.yaml import YAML

    (folder := workspace.root / "content").mkdir()
    (folder / "dataset.json").write_text("{}")
    subprocess.run(
        [Path(sys.executable).with_name("dvc"), "config", "core.no_scm", "true"],
        cwd=workspace.root,
        check=True,
    )
    subprocess.run(
        [Path(sys.executable).with_name("dvc"), "add", "-q", "content"], cwd=workspace.root, check=True
    )
    files = {"dataset.json": dvc_internals.md5(folder / "dataset.json")}
    name, text = dvc_internals.listing(files)
    theirs, ours = (
        YAML(typ="safe").load(own)["outs"][0]
        for own in ((workspace.root / "content.dvc").read_text(), dvc_internals.stub("content", name))
    )
    assert ours.items() <= theirs.items()
    assert dvc_internals.cached(workspace, name).read_text() == text
    assert dvc_internals.listed(dvc_internals.cached(workspace, name)) == files
    assert dvc_internals.cached(workspace, files["dataset.json"]).read_text() == "{}"

    (locks := workspace.root / ".dvc/tmp" / RWLOCK_FILE).write_text(
        json.dumps({"write": {"a": {"pid": 2**22 + 1}}})
    )
    dvc_internals.free_stale_locks(workspace)
    assert not locks.exists()
