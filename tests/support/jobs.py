"""Running flows in this process, against the session's servers."""

import time

from footfall.config.backends import USER, backend_of

QUICK = ["epochs=1", "pooling=none", "hidden=16", "hypotheses=16", "batch_size=64"]
BARELY = [*QUICK, "learning_rate=0.001"]
WELL = [*QUICK, "epochs=4", "learning_rate=0.02"]


def run(dataset, settings, **options):
    from footfall_flows.flows.training import train_flow

    return train_flow("social-lstm", dataset, settings, **options)


def prefect(workspace, path, method="POST", **body):
    import httpx

    user, secret = USER, backend_of(workspace).password()
    address = f"{backend_of(workspace).links().prefect}/api/{path}"
    for _ in range(20):  # Prefect answers 503 while SQLite is busy, and its own client tries again too.
        response = httpx.request(method, address, json=body, auth=(user, secret), timeout=60, trust_env=False)
        if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
            break
        time.sleep(0.25)
    return response.raise_for_status().json() if response.content else None


def flow_runs(workspace, *states):
    chosen = {"state": {"type": {"any_": states}}} if states else {}
    return prefect(workspace, "flow_runs/filter", flow_runs=chosen, sort="START_TIME_ASC")
