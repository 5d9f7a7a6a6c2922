"""Where Footfall is not installed, each of the demo's models loads and answers, and MLflow serves one."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import httpx
import mlflow
import pandas as pd

assert not getattr(find_spec("footfall"), "origin", None)  # pip leaves a folder of caches behind.
demo = json.loads(Path(sys.argv[1]).read_bytes())
folders = {}
for job in demo["jobs"]:
    own, trivial = (job[scores][job["metric"]] for scores in ("metrics", "baseline"))
    assert own < trivial if job["metric"] in ("ade", "route_error") else own > trivial, job
    (folder,) = Path(demo["workspace"]).glob(f".footfall/mlflow/artifacts/*/{job['run']}/artifacts/model")
    question, expected = (
        pd.read_parquet(folder / f"data/model/check-{part}.parquet") for part in ("input", "output")
    )
    assert mlflow.pyfunc.load_model(folder).predict(question).shape == expected.shape
    folders[job["model"]] = folder, question, expected

folder, question, expected = folders["social-lstm"]
with socket.create_server(("127.0.0.1", 0)) as free:
    port = str(free.getsockname()[1])
command = ["mlflow", "models", "serve", "--model-uri", folder, "--env-manager", "local", "--port", port]
with subprocess.Popen(command, start_new_session=True) as server:
    try:
        for _ in range(240):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", int(port))):
                    break
            time.sleep(0.5)
        body = {"dataframe_split": question.to_dict("split", index=False)}
        answer = httpx.post(
            f"http://127.0.0.1:{port}/invocations", json=body, timeout=120, trust_env=False
        ).json()
    finally:
        os.killpg(server.pid, signal.SIGTERM)
pd.testing.assert_frame_equal(pd.DataFrame(answer["predictions"]), expected, check_dtype=False, atol=1e-4)
print(f"{len(folders)} models answer without Footfall, and one over HTTP.")
