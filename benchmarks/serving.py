"""The latency of one scene over HTTP, against the loaded model and its network."""

import httpx
import numpy as np
import pandas as pd

from _stack import champion, new_workspace, running
from _timing import race, report
from footfall.data.simulations import crowd
from support.commands import footfall


def scene(people):
    random, times = np.random.default_rng(0), 0.4 * np.arange(8)
    side = 3 * people**0.5
    at = random.uniform(0, side, (people, 1, 2)) + random.normal(0, 1, (people, 1, 2)) * times[:, None]
    rows = {"id": np.arange(people).repeat(8), "time": np.tile(times, people)}
    return pd.DataFrame(rows | {"x": at[..., 0].ravel(), "y": at[..., 1].ravel()}).round(3)


with new_workspace() as workspace, running(workspace, "up", until="Ctrl-C"):
    footfall(
        workspace, "data", "add", "hall", *crowd.write(workspace.root / "hall").paths, "--format", "ethucy"
    )
    name = footfall(workspace, "run", "social-lstm", "--dataset", "hall", "--set", "epochs=4")["name"]
    model = champion(workspace, name)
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
