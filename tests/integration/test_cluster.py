"""A head and two workers that share no folder, on a real PostgreSQL and S3."""

import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
import s3fs

from footfall.config import params
from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.data.store import objects
from footfall.pipeline.jobs import Job
from support import releases, services
from support.commands import eventually, finish, footfall, start
from support.jobs import QUICK, WELL
from support.stores import day

pytestmark = pytest.mark.xdist_group("cluster")
LONG = [*WELL, "epochs=100000", "patience=100000", "budget=16s"]  # outlasts its first checkpoint


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The head is a workspace with a past, moved onto the cluster by its settings alone."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        database, pg = stack.enter_context(services.postgresql())
        endpoint, keys = stack.enter_context(services.s3())
        prefect, mlflow = (f"http://127.0.0.1:{port}" for port in services.free_ports(2))
        settings = {"prefect": prefect, "mlflow": mlflow, "database": database}
        settings |= {"storage": "s3://footfall/team", "endpoint": endpoint}
        env = pg | keys | {"FOOTFALL_PASSWORD": secrets.token_hex(12)}
        head = releases.unpacked(releases.ARCHIVES[-1], folder / "head")
        with params.editing(head) as document:
            document["cluster"] = settings
        with closing(sqlite3.connect(head.state / "mlflow/mlflow.db")) as local, local:
            # An event on a holdout of 500 groups, which is more than a tag in PostgreSQL can hold.
            local.execute(
                "UPDATE registered_model_tags SET value = json_set(value, '$.holdout', json(?))",
                [json.dumps(["0123abcd"] * 500)],
            )

        def launched(workspace, *command, until, **more):
            process = start(workspace, *command, env=env | more, stdout=subprocess.DEVNULL)
            stack.callback(lambda: (process.terminate(), process.communicate(timeout=60)))
            assert any(until in line for line in process.stderr)
            return process

        launched(head, "up", until="Ctrl-C")
        workers = {
            worker: launched(worker, "worker", until="Taking jobs", FOOTFALL_CLUSTER=json.dumps(settings))
            for worker in (Workspace(folder / "worker 1"), Workspace(folder / "worker 2"))
        }
        http = stack.enter_context(
            httpx.Client(auth=("footfall", env["FOOTFALL_PASSWORD"]), timeout=60, trust_env=False)
        )
        online = f"{prefect}/api/work_pools/footfall/workers/filter"
        eventually(lambda: (found := http.post(online, json={})).is_success and len(found.json()) == 2)
        eventually(lambda: http.get(f"{prefect}/api/deployments/name/job/cpu").is_success)
        bucket = s3fs.S3FileSystem(
            key=keys["AWS_ACCESS_KEY_ID"],
            secret=keys["AWS_SECRET_ACCESS_KEY"],
            endpoint_url=endpoint,
            use_listings_cache=False,
        )
        yield SimpleNamespace(head=head, workers=workers, env=env, http=http, bucket=bucket, **settings)


def test_both_servers_ask_for_the_password(site):
    for address in (f"{site.prefect}/api/flows/filter", f"{site.mlflow}/api/2.0/mlflow/runs/search"):
        assert httpx.post(address, json={}, auth=("footfall", "guess")).status_code == 401
        assert site.http.post(address, json={}).is_success
    wrong = site.env | {"FOOTFALL_PASSWORD": "not the password"}
    assert "refused FOOTFALL_PASSWORD" in footfall(site.head, "status", env=wrong, status=2)


def test_the_champions_of_before_came_along(site):
    champions = footfall(site.head, "status", env=site.env)["champions"]
    assert {champion["name"] for champion in champions} == set(releases.expected(site.head))
    assert not any(champion["problem"] for champion in champions)
    events = footfall(site.head, "history", "shapes-outline", env=site.env)["events"]
    assert [event["action"] for event in events] == releases.expected(site.head)["shapes-outline"]["actions"]


def test_a_night_spreads_and_a_killed_workers_job_ends_on_the_other(site, request):
    jobs = [
        *(Job.from_form("social-lstm", "crowd", own) for own in (LONG, QUICK)),
        Job(model="linear", dataset="crowd"),
    ]
    shutil.copy(
        Path(__file__).parents[2] / "examples/linear.py", site.head.root
    )  # The workers do not have it.
    with params.editing(site.head) as document:
        document["datasets"] = {"crowd": document["datasets"]["crowd"]}
        document["plugins"] = ["linear"]
        document["nightly"]["jobs"] = [job.model_dump() for job in jobs]
    night = start(site.head, "retrain", "--json", env=site.env)
    request.addfinalizer(night.kill)
    eventually(
        lambda: night.poll() is not None or site.bucket.glob(f"{site.storage}/checkpoints/*/*.pt"),
        seconds=240,
    )
    assert night.poll() is None, night.communicate()
    (doomed,) = (worker for worker in site.workers if (worker.state / "work" / jobs[0].key()).exists())
    family = psutil.Process(site.workers[doomed].pid).children(recursive=True)
    site.workers[doomed].kill()
    eventually(
        lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), seconds=10
    )

    outcomes = finish(night)["jobs"]
    assert len({outcome["version"] for outcome in outcomes}) == 3
    assert all(list(worker.state.glob("fetched/crowd/*")) for worker in site.workers)
    run = site.http.get(
        f"{site.mlflow}/api/2.0/mlflow/runs/get", params={"run_id": outcomes[0]["run"]}
    ).json()["run"]
    assert next(m["value"] for m in run["data"]["metrics"] if m["key"] == "resumed_at_step") > 0
    assert not site.bucket.glob(f"{site.storage}/checkpoints/*/*.pt")

    events = footfall(site.head, "history", "crowd-forecast", env=site.env)["events"]
    champion = None
    for event in events:  # Each was judged against the champion that the one before had left.
        assert event["previous"] == champion
        champion = champion if event["action"] == "rejected" else event["version"]


def test_the_champion_loads_on_a_client_with_only_the_address(site, tmp_path):
    script = (
        "import sys; sys.modules['footfall'] = None; import mlflow, pandas; "
        "rows = pandas.DataFrame({'id': 1, 'time': [0, 0.4], 'x': [0, 0.5], 'y': 0}); "
        "print(len(mlflow.pyfunc.load_model('models:/crowd-forecast@champion').predict(rows)))"
    )
    env = {key: value for key, value in os.environ.items() if "TELEMETRY" in key or key == "DO_NOT_TRACK"}
    env |= {"MLFLOW_TRACKING_URI": site.mlflow, "MLFLOW_TRACKING_USERNAME": "footfall", "HOME": str(tmp_path)}
    env |= {"MLFLOW_TRACKING_PASSWORD": site.env["FOOTFALL_PASSWORD"], "MLFLOW_MODEL_CATALOG_URI": ""}
    done = subprocess.run(
        [sys.executable, "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "12\n", done.stderr


def test_forgetting_reaches_the_bucket_and_data_that_is_taken_back_is_sent_again(site, tmp_path):
    def in_bucket():
        sent = {"".join(key.split("/")[-2:]) for key in site.bucket.find(f"{site.storage}/data")}
        return md5 in sent

    day(1, 60).to_csv(file := tmp_path / "1.csv", index=False)
    footfall(site.head, "data", "add", "gate", file, "--format", "tracks", env=site.env)
    (md5,) = (md5 for name, md5 in objects.stored(site.head, "gate") if name == "tracks.parquet")
    assert in_bucket()
    footfall(site.head, "data", "forget", "gate", file, env=site.env)
    assert not in_bucket()
    day(2, 60).to_csv(other := tmp_path / "2.csv", index=False)
    for path in (other, file):
        footfall(site.head, "data", "add", "gate", path, env=site.env)
    assert in_bucket()


def test_a_lock_holds_across_folders_and_goes_with_its_holder(site, monkeypatch, tmp_path):
    monkeypatch.setenv("PGPASSWORD", site.env["PGPASSWORD"])
    (elsewhere := Workspace(tmp_path)).create()
    shutil.copy(site.head.params, elsewhere.params)
    with backend_of(site.head).lock("champion-hall"):
        assert backend_of(elsewhere).is_locked("champion-hall")
        assert not backend_of(elsewhere).is_locked("champion-square")
    eventually(lambda: not backend_of(elsewhere).is_locked("champion-hall"))


def test_no_secret_is_written_down(site):
    searches = {"flow_runs": {}, "deployments": {}, "artifacts": {}, "logs": {}}
    written = [
        site.http.post(f"{site.prefect}/api/{what}/filter", json=body).content
        for what, body in searches.items()
    ]
    experiments = {"experiment_ids": list(map(str, range(8)))}
    written.append(site.http.post(f"{site.mlflow}/api/2.0/mlflow/runs/search", json=experiments).content)
    for workspace in (site.head, *site.workers):
        written += [file.read_bytes() for file in workspace.root.rglob("*") if file.is_file()]
    for name in ("FOOTFALL_PASSWORD", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY"):
        assert not any(site.env[name].encode() in content for content in written), name
