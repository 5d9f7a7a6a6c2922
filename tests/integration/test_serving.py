"""`footfall serve`, in a process of its own that may use 2 GB."""

import itertools
import re
import resource
import signal
import subprocess
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

from footfall.registry import packaging, promotion
from support import releases
from support.commands import eventually, footfall, start
from support.inputs import walk

TRACKS = pd.DataFrame(walk("a", 8) + walk("b", 8, y=1, speed=1.4), columns=["id", "time", "x", "y"])


@contextmanager
def serving(workspace, name):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))

    server = start(workspace, "serve", name, "--port", 0, stdout=subprocess.DEVNULL, preexec_fn=capped)
    try:
        address = next(match[0] for line in server.stderr if (match := re.search(r"http://[\d.:]+", line)))
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as http:
            yield http, psutil.Process(server.pid)
    finally:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]


def ask(http, table, **params):
    return http.post("/invocations", json={"inputs": table.to_dict("list"), "params": params})


def test_fifty_changes_of_champion_with_a_gc_among_them(contest, served):
    registry, name = contest.registry, contest.name
    expected = {}
    for skill in (1, 0.5, 0.1):
        version = contest.enter(skill).version
        expected[version] = packaging.load(registry, name, version).predict(TRACKS)["x"]
    promotion.force(registry, name, 1, "To begin with.")
    responses, done, memory = [], threading.Event(), []
    with serving(served, name) as (http, process):

        def keep_asking():
            while not done.wait(0.02):
                responses.append(None)  # stays if the request fails
                responses[-1] = ask(http, TRACKS).raise_for_status().json()

        (asker := threading.Thread(target=keep_asking)).start()
        try:
            for change, version in zip(range(50), itertools.cycle((2, 1, 2, 3, 1))):
                if change == 20:
                    footfall(served, "gc", "--yes", "--keep", 0)
                promotion.force(registry, name, version, "Again.")
                eventually(lambda version=version: ask(http, TRACKS).json()["version"] == version, seconds=30)
                memory.append(process.memory_info().rss)
        finally:
            done.set()
            asker.join()
    assert len(responses) > 50
    for response in responses:
        x = [row["x"] for row in response["predictions"]]
        np.testing.assert_allclose(x, expected[response["version"]], atol=1e-5)
    assert memory[-1] - memory[9] < 15e6


def test_health_says_which_version_answers_when_the_champion_does_not_load(contest, served):
    import mlflow

    contest.challenge(contest.enter(1))
    weights = contest.files(contest.enter(0.5)) / "data/model/weights.safetensors"
    weights.write_bytes((whole := weights.read_bytes())[:99])
    with serving(served, contest.name) as (http, _):
        assert http.get("/health").json()["status"] == "ok"
        mlflow.MlflowClient().set_registered_model_alias(contest.name, "champion", "2")
        health = eventually(lambda: (health := http.get("/health").json())["problem"] and health)
        assert (health["status"], health["version"], health["champion"]) == ("degraded", 1, 2)
        assert f"v2 of {contest.name} does not load" in health["problem"]
        assert ask(http, TRACKS).json()["version"] == 1
        weights.write_bytes(whole)
        eventually(lambda: http.get("/health").json()["version"] == 2)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The first release's models get today's checks too."""
    return releases.unpacked(releases.ARCHIVES[0], tmp_path_factory.mktemp("release") / "workspace")


def refusal(response):
    assert 400 <= response.status_code < 500, response.text[:300]
    return response.json()["message"]


def crowd(people, steps=8, speed=1.0):
    rows = [row for n in range(people) for row in walk(n, steps, speed=speed, y=n / 100)]
    return pd.DataFrame(rows, columns=TRACKS.columns)


def test_no_forecast_request_takes_all_the_memory(old):
    with serving(old, "basketball-forecast") as (http, _):
        assert "milliseconds" in refusal(ask(http, TRACKS.eval("time = time * 1e9")))
        assert "at most 2,000" in refusal(ask(http, crowd(2001)))
        assert "An answer may hold" in refusal(ask(http, crowd(2000), samples=10))
        assert ask(http, crowd(2000)).status_code in (200, 413)
        scattered = {"inputs": [{f"column {n}": 1} for n in range(100_000)]}
        assert "256 columns" in refusal(http.post("/invocations", json=scattered))
        for media_type, body in {
            "application/json": b'{"inputs": [' + b"[]," * 20_000_000 + b"[]]}",
            "text/csv": b"a," * 200 + b"\n1" * 20_000_000,
        }.items():
            assert "may hold" in refusal(
                http.post("/invocations", content=body, headers={"Content-Type": media_type})
            )
        assert ask(http, TRACKS).is_success


def test_no_activity_request_takes_all_the_memory(old):
    samples = pd.DataFrame(
        np.random.default_rng(0).normal(0, 0.3, (500, 3)), columns=["acc_x", "acc_y", "acc_z"]
    )
    with serving(old, "wearable-activity") as (http, _):
        for a_second in (1e3, 1e9):
            assert "milliseconds" in refusal(ask(http, samples.assign(time=np.arange(500) / 50 * a_second)))
        assert ask(http, samples.assign(time=np.arange(500) / 50)).is_success


def test_no_route_request_takes_all_the_memory(old):
    question = pd.read_parquet(old.root / "expected/concourse-route-1-question.parquet")
    ends = question[question["id"] == question["id"][0]].iloc[[0, -1]]
    with serving(old, "concourse-route") as (http, _):
        soon, late = (ask(http, ends.assign(time=[0, time])).raise_for_status().json() for time in (10, 1e7))
        assert soon == late
        assert "milliseconds" in refusal(ask(http, ends.assign(time=[0, 1e7]), question="destination"))
        standing = crowd(1500, steps=40, speed=0).assign(
            x=ends["x"].iloc[0], y=lambda t: t["y"] / 5 + ends["y"].iloc[0]
        )
        assert "stand together" in refusal(ask(http, standing, question="groups"))
