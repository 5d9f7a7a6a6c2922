"""docs/own-data.md, word for word."""

import json
import os
import re
import signal
import subprocess
import threading
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from footfall.config.workspace import Workspace
from footfall.data.simulations import crowd
from footfall_flows.services import servers
from support.commands import PROGRAM, eventually, footfall

PAGE = (Path(__file__).parents[2] / "docs/own-data.md").read_text()
REQUEST = {"dataframe_records": [{"id": "anna", "time": t, "x": t, "y": 0} for t in (0, 0.4)]}


def exported(seconds, seed):
    """The simulated crowd at 25 Hz, in centimetres."""
    walks = []
    for person, rows in pd.DataFrame(crowd.simulate(seconds, seed)).groupby(1):
        frames = np.arange(rows[0].min(), rows[0].max() + 1)
        x, y = (100 * np.interp(frames, rows[0], rows[axis]).round(3) for axis in (2, 3))
        walks.append(pd.DataFrame({"Time": frames / 25, "Tag": f"tag {person:.0f}", "X": x, "Y": y}))
    return pd.concat(walks).sort_values("Time")


def test_the_page(tmp_path):
    (tmp_path / "exports").mkdir()
    now = exported(40, seed=3).query("Time <= 31.24")
    for name, rows in {"exports/monday": exported(240, 1), "tuesday": exported(720, 2), "now": now}.items():
        rows.to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",", float_format="%.2f", index=False)
    first, serve, ask, refresh, go_back = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    clean = {key: value for key, value in os.environ.items() if key != "FOOTFALL_WORKSPACE"}
    options = {
        "cwd": tmp_path,
        "text": True,
        "env": clean | {"PATH": f"{Path(PROGRAM).parent}:{clean['PATH']}"},
    }

    def typed(block):
        done = subprocess.run(["bash", "-ec", block], capture_output=True, timeout=600, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Promoted v1" in typed(first)
    ahead, last = pd.read_csv(tmp_path / "ahead.csv"), now.query("Time == 31.24").set_index("Tag")
    assert list(ahead) == ["id", "time", "x", "y"]
    assert set(ahead["id"]) == set(last.index)
    np.testing.assert_allclose(ahead["time"].unique(), 31.24 + 0.4 * np.arange(1, 13))
    step = ahead.groupby("id").first()
    assert np.hypot(step["x"] - last["X"], step["y"] - last["Y"]).between(10, 100).all()  # centimetres
    assert (tmp_path / "ahead.png").read_bytes().startswith(b"\x89PNG")

    server = subprocess.Popen(["bash", "-c", f"exec {serve}"], stderr=subprocess.PIPE, **options)
    answers, done = [], threading.Event()
    try:
        address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))

        def keep_asking():
            with httpx.Client(timeout=60, trust_env=False) as http:
                while not done.wait(0.25):
                    answers.append(None)  # stays if the request fails
                    answers[-1] = http.post(address, json=REQUEST).raise_for_status().json()["version"]

        (asker := threading.Thread(target=keep_asking)).start()
        answer = json.loads(typed(ask.replace("http://127.0.0.1:8000/invocations", address)))
        assert (answer["model"], answer["version"], len(answer["predictions"])) == ("hall-forecast", 1, 12)
        assert "1 promoted" in typed(refresh)
        eventually(lambda: 2 in answers)
        (tmp_path / "exports/monday.csv").unlink()
        assert "Every weight is identical" in typed(go_back)
        eventually(lambda: answers[-1] == 1)
        assert footfall(Workspace(tmp_path), "status")["champions"][0]["version"] == 1
    finally:
        done.set()
        asker.join()
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)
    assert server.returncode == 0
    assert None not in answers
    assert not servers.running(Workspace(tmp_path))
