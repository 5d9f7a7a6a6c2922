"""One scene through each way of asking a model."""

import time

import httpx
import numpy as np
import pandas as pd

from _stack import IMPORTS, command, new_workspace, running
from _timing import race, report
from footfall.simulations import crowd
from footfall_flows.servers import stack
from support.commands import footfall
from support.jobs import prefect


def scene(people):
    random, times = np.random.default_rng(0), 0.4 * np.arange(8)
    side = 3 * people**0.5
    at = random.uniform(0, side, (people, 1, 2)) + random.normal(0, 1, (people, 1, 2)) * times[:, None]
    rows = {"id": np.arange(people).repeat(8), "time": np.tile(times, people)}
    return pd.DataFrame(rows | {"x": at[..., 0].ravel(), "y": at[..., 1].ravel()}).round(3)


with new_workspace() as workspace, running(workspace, "up", until="Ctrl-C"), stack.using(workspace):
    import mlflow

    footfall(
        workspace, "data", "add", "hall", *crowd.write(workspace.root / "hall").paths, "--format", "ethucy"
    )
    name = footfall(workspace, "run", "social-lstm", "--dataset", "hall", "--set", "epochs=4")["name"]
    model = mlflow.pyfunc.load_model(f"models:/{name}@champion")
    with (
        running(workspace, "serve", name, "--port", 0, until="http") as (_, line),
        httpx.Client(trust_env=False) as http,
    ):
        for people in (50, 500):
            table, address = scene(people), line.split()[-1]
            body = {"dataframe_split": table.to_dict("split", index=False)}
            stored, batches = model._model_impl, []
            infer = stored.network.infer
            stored.task.answer(
                table, lambda inputs, kept=batches, infer=infer: kept.append(inputs) or infer(inputs)
            )
            network, bare, served = race(
                lambda infer=infer, batches=batches: infer(batches[0]),
                lambda table=table: model.predict(table),
                lambda body=body, address=address: http.post(address, json=body).raise_for_status(),
                rounds=61,
            )
            detail = (
                f"{1000 * served:.1f} ms against {1000 * bare:.1f} ms; the network alone {1000 * network:.1f}"
            )
            report(
                f"serve, {people} people, against the loaded MLflow model", f"{served / bare:.2f}x", detail
            )

    scene(50).to_csv(workspace.root / "now.csv", index=False)
    deployment = prefect(workspace, "deployments/name/predict/predict", "GET")["id"]

    def deployed():
        given = {"name": name, "path": "now.csv", "out": "ahead.csv", "options": ["format=tracks"]}
        run = prefect(workspace, f"deployments/{deployment}/create_flow_run", parameters=given)["id"]
        while (state := prefect(workspace, f"flow_runs/{run}", "GET")["state_type"]) != "COMPLETED":
            assert state not in ("FAILED", "CRASHED")
            time.sleep(0.2)

    asked = (
        "predict",
        name,
        workspace.root / "now.csv",
        "--out",
        workspace.root / "ahead.csv",
        "--format",
        "tracks",
    )
    imports, typed, triggered = race(IMPORTS, command(workspace, *asked), deployed, rounds=3)
    report("predict, 50 people, from the command line", f"{typed / imports:.2f} T", f"T is {imports:.1f} s")
    report("the same as a deployment", f"{triggered / imports:.2f} T")
