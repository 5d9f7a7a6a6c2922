"""Every task's champion from the demo, asked about fresh files through each interface."""

import base64
import time

import httpx
import pandas as pd

from _stack import IMPORTS, champion, command, new_workspace, running
from _timing import race, report
from footfall.data import simulations
from footfall.models.base import simulation_of
from footfall.serving.payloads import MAX_VALUES
from support.commands import footfall
from support.inputs import asked
from support.jobs import prefect


def deployed(workspace, **given):
    deployment = prefect(workspace, "deployments/name/predict/predict", "GET")["id"]
    run = prefect(workspace, f"deployments/{deployment}/create_flow_run", parameters=given)["id"]
    while (state := prefect(workspace, f"flow_runs/{run}", "GET")["state_type"]) != "COMPLETED":
        assert state not in ("FAILED", "CRASHED")
        time.sleep(0.2)


def every(nth, question):
    key = next(
        column
        for _, column in question.filter(["clip", "name", "recording", "id"]).items()
        if column.nunique() >= 10
    )
    return question[key.isin(key.unique()[::nth])]


def posted(http, address, question):
    if "picture" in question:
        question = question.assign(picture=[base64.b64encode(each).decode() for each in question["picture"]])
    body = f'{{"dataframe_split": {question.to_json(orient="split", index=False)}}}'
    return lambda: http.post(
        address, content=body, headers={"Content-Type": "application/json"}
    ).raise_for_status()


def network_alone(stored, question):
    batches = []
    stored.task.answer(question, lambda inputs: batches.append(inputs) or stored.network.infer(inputs))
    return lambda: [stored.network.infer(inputs) for inputs in batches]


def ask(workspace, name, simulation, imports):
    source = simulations.write(simulation, folder := workspace.root / name, 50)
    question = asked(source.format, folder, **source.model_dump(exclude={"format", "paths"})).table
    model = champion(workspace, name)
    if model._model_impl.task.answer_size(question) > MAX_VALUES:
        question = every(2, question)
    few = every(10, question)
    with (
        running(workspace, "serve", name, "--port", 0, until="http") as (_, line),
        httpx.Client(trust_env=False, timeout=120) as http,
    ):
        network, small, loaded, served = race(
            network_alone(model._model_impl, question),
            lambda: model.predict(few),
            lambda: model.predict(question),
            posted(http, line.split()[-1], question),
            rounds=3,
        )
    typed, triggered = race(
        command(workspace, "predict", name, folder, "--out", workspace.root / "out.parquet"),
        lambda: deployed(workspace, name=name, path=str(folder), out="out.parquet"),
        rounds=1,
    )
    detail = (
        f"{loaded:.2f} s, {loaded / small:.1f}x a tenth; HTTP {served / loaded:.1f}x that; "
        f"predict {typed / imports:.2f} T; deployment {triggered / imports:.2f} T"
    )
    report(f"{name}: the loaded model against its network", f"{loaded / network:.1f}x", detail)


with new_workspace() as workspace:
    began, jobs = time.perf_counter(), footfall(workspace, "demo")["jobs"]
    report("footfall demo", f"{time.perf_counter() - began:.0f} s")
    with running(workspace, "up", until="Ctrl-C"):
        tasks = pd.DataFrame(prefect(workspace, "task_runs/filter", limit=200))
        for step in ("evaluate", "register", "promote"):
            seconds = tasks["total_run_time"][tasks["name"].str.startswith(step)]
            report(
                f"its {step} tasks, the median", f"{seconds.median():.1f} s", f"at most {seconds.max():.1f} s"
            )
        (imports,) = race(IMPORTS, rounds=3)
        for name, model in {job["name"]: job["model"] for job in jobs}.items():
            ask(workspace, name, simulation_of(model), imports)
