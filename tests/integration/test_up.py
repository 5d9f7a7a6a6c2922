"""`footfall up`, from start to Ctrl-C."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from footfall.config import params
from footfall.config.backends import USER, backend_of
from footfall.config.workspace import Workspace
from footfall.data.simulations import crowd
from footfall.registry import packaging
from footfall.registry.client import Registry
from support.commands import PROGRAM, eventually, footfall, processes, start
from support.jobs import BARELY, QUICK, WELL, flow_runs, prefect

pytestmark = pytest.mark.xdist_group("up")
ENDLESS = [*QUICK, "epochs=100000", "patience=100000"]


class Up:
    def __init__(self, folder):
        self.workspace, self.connections = Workspace(folder / "up #1"), folder / "connections"
        self.env = {
            "PYTHONPATH": str(Path(__file__).parents[1] / "support/watchful"),
            "WATCHED_CONNECTIONS": self.connections,
        }
        self.workspace.create()
        with params.editing(self.workspace) as document:
            for name in ("square", "plaza"):  # Only the browser's test trains on the plaza.
                document["datasets"][name] = crowd.write(folder / name).model_dump(exclude_defaults=True)
        self.start()

    def start(self):
        self.process = start(self.workspace, "up", env=self.env, stdout=subprocess.DEVNULL)
        self.greeting = ""
        while "Ctrl-C" not in self.greeting:
            self.greeting += (line := self.process.stderr.readline())
            assert line, self.greeting
        self.links = backend_of(self.workspace).links()
        self.registry = Registry(self.workspace)
        eventually(lambda: len(self.deployments()) >= 6)

    def deployments(self):
        return {
            deployment["name"]: deployment for deployment in prefect(self.workspace, "deployments/filter")
        }

    def offered(self, name, field):
        return self.deployments()[name]["parameter_openapi_schema"]["properties"][field].get("enum", [])

    def trigger(self, name, /, state=None, tags=(), **parameters):
        path = f"deployments/{self.deployments()[name]['id']}/create_flow_run"
        return prefect(
            self.workspace, path, parameters=parameters, tags=tags, **({"state": state} if state else {})
        )["id"]

    def state(self, run):
        return prefect(self.workspace, f"flow_runs/{run}", "GET")["state_name"]

    def ended(self, run):
        eventually(
            lambda: (
                self.state(run) not in ("Scheduled", "Late", "Pending", "Submitting", "Running", "Cancelling")
            )
        )
        return self.state(run)

    def named(self, word):
        found = []
        for process in processes(self.workspace):
            with suppress(psutil.Error):
                found += [process] * (word in " ".join(process.cmdline()))
        return found

    def mlflow_runs(self, status):
        found = self.registry.call("POST", "runs/search", experiment_ids=["1"], filter=f"status = '{status}'")
        return found.get("runs", [])

    def train_endlessly(self):
        run = self.trigger("train", model="social-lstm", dataset="square", settings=ENDLESS)
        eventually(lambda: self.mlflow_runs("RUNNING"))
        return run


@pytest.fixture(scope="module")
def shared_up(tmp_path_factory):
    running = Up(tmp_path_factory.mktemp("up"))
    yield running
    running.process.terminate()
    running.process.wait(60)


@pytest.fixture
def up(shared_up):
    """It is started again after a test that stopped it."""
    if shared_up.process.poll() is not None:
        shared_up.start()
    return shared_up


def test_it_says_where_to_go_and_runs_only_once_beside_another_workspace(up, served):
    assert up.links.prefect in up.greeting
    assert up.links.mlflow in up.greeting
    assert backend_of(up.workspace).password() not in up.greeting
    assert "already up" in footfall(up.workspace, "up", status=1)
    assert footfall(up.workspace, "status")["servers"] == {
        "prefect": up.links.prefect,
        "mlflow": up.links.mlflow,
    }
    assert httpx.get(f"{backend_of(served).links().mlflow}/health").is_success
    assert backend_of(served).links() != up.links


def test_a_taken_port_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in footfall(workspace, "up", "--mlflow-port", port, status=2)


def test_only_the_owner_on_this_machine_gets_in(up):
    assert (up.workspace.state / "password").stat().st_mode & 0o777 == 0o600
    listening = {
        c.laddr.ip for p in processes(up.workspace) for c in p.net_connections() if c.status == "LISTEN"
    }
    assert listening == {"127.0.0.1"}
    flows, auth = (
        f"{up.links.prefect}/api/flows/filter",
        (USER, backend_of(up.workspace).password()),
    )
    assert httpx.post(flows).status_code == 401
    for method, path in [
        ("GET", "api/2.0/mlflow-artifacts/artifacts"),
        ("PUT", "api/2.0/mlflow-artifacts/artifacts/code/mine.py"),
        ("POST", "ajax-api/2.0/mlflow/registered-models/alias"),
        ("POST", "graphql"),
    ]:
        assert httpx.request(method, f"{up.links.mlflow}/{path}").status_code == 401
    assert httpx.post(f"{up.links.mlflow}/sign-in", content="a guess").status_code == 403
    for address in (flows, f"{up.links.mlflow}/api/2.0/mlflow/runs/search"):
        assert httpx.post(address, json={}, auth=auth).is_success
        for headers in ({"Origin": "http://localhost:8888"}, {"Origin": "null"}, {"Host": "rebound.example"}):
            assert httpx.post(address, json={}, auth=auth, headers=headers).status_code == 403


def test_one_line_sets_up_a_programs_environment(up):
    script = 'eval "$("$0" env)" && "$1" -c "import mlflow; print(mlflow.search_experiments()[-1].name)"'
    clean = {"FOOTFALL_WORKSPACE": str(up.workspace.root), "PATH": os.defpath}
    done = subprocess.run(
        ["bash", "-c", script, PROGRAM, sys.executable], env=clean, capture_output=True, text=True
    )
    assert done.stdout == "Default\n", done.stderr


def test_a_sign_in_link_expires(up):
    address, _, token = footfall(up.workspace, "login")["mlflow"].partition("#")
    assert httpx.post(address, content=token).json()["password"] == backend_of(up.workspace).password()
    os.utime(max((up.workspace.state / "sign-in").iterdir(), key=os.path.getmtime), (0, 0))
    assert httpx.post(address, content=token).status_code == 403


def test_a_run_from_the_form_shows_its_verdict_and_compares_in_mlflow(up, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    assert up.ended(up.trigger("train", model="social-lstm", dataset="plaza", settings=BARELY)) == "Completed"
    requested = []
    with sync_playwright() as playwright:
        # Playwright's own routing would cancel the HTTP sign-in.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline]).new_page()
        page.set_default_timeout(45_000)
        expect.set_options(timeout=45_000)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(re.search(r"Prefect +(\S+)", up.greeting)[1])
        page.get_by_role("link", name="nightly", exact=True).first.wait_for()
        page.goto(f"{up.links.prefect}/deployments/deployment/{up.deployments()['train']['id']}/run")
        for field, choice in {"Model": "social-lstm", "Dataset": "plaza"}.items():
            page.get_by_role("button", name=f"Select {field}").click()
            page.get_by_role("option", name=choice).click()
        for setting in WELL:
            page.get_by_role("button", name="Add item").click()
            page.get_by_role("tabpanel", name="Form").get_by_role("textbox").nth(-2).fill(setting)
        page.get_by_role("button", name="Submit").click()
        run = page.get_by_role("link", name="View run").get_attribute("href").rpartition("/")[2]
        page.goto("about:blank")
        assert up.ended(run) == "Completed"

        page.goto(f"{up.links.flow_run(run)}?tab=Artifacts")
        expect(page.get_by_text("Promoted v2 over v1").first).to_be_visible()
        page.goto(page.get_by_role("link", name="Open this run in MLflow").last.get_attribute("href"))
        expect(page.get_by_role("link", name="Open the flow run in Prefect")).to_have_attribute(
            "href", up.links.flow_run(run)
        )
        page.get_by_role("link", name="Runs", exact=True).first.click()
        page.get_by_role("link", name="social-lstm on plaza").nth(1).wait_for()
        for newest in (0, 1):
            page.locator(".ag-selection-checkbox input").nth(newest).check()
        page.get_by_role("button", name="Compare").click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
        expect(page.get_by_role("link", name="ade", exact=True).first).to_be_attached()
    assert {urlsplit(url).hostname for url in requested if url.startswith("http")} == {"127.0.0.1"}


def test_the_sweep_and_predict_deployments_run(up):
    small = [*QUICK, "batch_size=256"]
    assert (
        up.ended(up.trigger("sweep", model="social-lstm", dataset="square", trials=2, settings=small))
        == "Completed"
    )
    newest = up.registry.versions("square-forecast")[0]
    assert len(up.registry.runs(["1"], f"tags.`mlflow.parentRunId` = '{newest.run}'")) == 2

    (source,) = params.load(up.workspace).source("square").paths
    eventually(lambda: "square-forecast" in up.offered("predict", "name"))
    asked = up.trigger(
        "predict", name="square-forecast", version=str(newest.version), path=source, out="ahead.csv"
    )
    assert up.ended(asked) == "Completed"
    assert (up.workspace.root / "ahead.csv").read_text().startswith("recording,id,time,x,y")


def test_a_plug_in_joins_the_form_and_trains_from_it(up):
    shutil.copy(Path(__file__).parents[2] / "examples/linear.py", up.workspace.root)
    with params.editing(up.workspace) as document:
        document["plugins"] = ["linear"]
    try:
        eventually(lambda: "linear" in up.offered("train", "model"))
        assert up.ended(up.trigger("train", model="linear", dataset="square")) == "Completed"
    finally:
        with params.editing(up.workspace) as document:
            del document["plugins"]


def test_cancelling_stops_the_training_process(up):
    run = up.train_endlessly()
    prefect(up.workspace, f"flow_runs/{run}/set_state", state={"type": "CANCELLING"})
    assert up.ended(run) == "Cancelled"
    eventually(
        lambda: (
            not up.named("prefect.engine")
            and not up.named("prefect.flow_engine")
            and not up.named("system.calls")
        )
    )
    eventually(lambda: not up.mlflow_runs("RUNNING"))


def test_parts_that_die_are_restarted(up):
    for word in ("apps mlflow", "deployments.runner"):
        (before,) = up.named(word)
        before.kill()
        eventually(lambda word=word, before=before: set(up.named(word)) - {before})
    assert httpx.get(f"{up.links.mlflow}/health", timeout=60).is_success


def test_after_sigkill_of_everything_nothing_stays_running_and_missed_nights_become_one(up):
    if not up.registry.champion("square-forecast"):
        up.ended(up.trigger("train", model="social-lstm", dataset="square", settings=BARELY))
    run = up.train_endlessly()
    due = datetime.now(UTC) + timedelta(seconds=5)
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due.isoformat()}}
    missed = [up.trigger("nightly", state, ["auto-scheduled"]) for _ in range(2)]
    for process in processes(up.workspace):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    up.process.wait()

    up.start()
    assert up.ended(run) == "Crashed"
    eventually(lambda: not up.mlflow_runs("RUNNING"))
    assert sorted(map(up.ended, missed)) == ["Completed", "Skipped"]
    packaging.load(up.registry, "square-forecast", up.registry.champion("square-forecast"))


def test_the_scheduler_fires_and_follows_params(up, request):
    text = up.workspace.params.read_text()
    request.addfinalizer(lambda: up.workspace.params.write_text(text))

    def scheduled():
        origins = [run["created_by"] or {} for run in flow_runs(up.workspace, "COMPLETED")]
        return sum(origin.get("type") == "SCHEDULE" for origin in origins)

    before = scheduled()
    with params.editing(up.workspace) as document:
        document["nightly"]["cron"] = "* * * * * */10"
    eventually(lambda: scheduled() > before)
    assert (up.workspace.reports / "latest.md").read_text().startswith("# Morning report")


def test_ctrl_c_leaves_no_process_and_nothing_ever_left_loopback(up):
    os.kill(up.process.pid, signal.SIGINT)
    assert up.process.wait(60) == 0
    eventually(lambda: not processes(up.workspace), seconds=3)
    assert set(up.connections.read_text().split()) == {"127.0.0.1"}
