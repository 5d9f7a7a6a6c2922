"""The examples, and plug-ins of every kind and shape."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from footfall import Client, DataError, UsageError
from footfall.data.simulations import crowd
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.system.errors import FootfallError
from support.commands import footfall
from support.inputs import walk

EXAMPLES = {file.name: file.read_text() for file in (Path(__file__).parents[2] / "examples").glob("*.py")}
TRACKS = pd.DataFrame(walk("a", 8) + walk("b", 8, y=1), columns=["id", "time", "x", "y"])
PACKAGE = {
    "team/__init__.py": "",
    "team/config.py": """
import footfall

class Pace(footfall.Config):
    name = "pace"
    task = "distance"
    network = "network:Scale"
    learning_rate: float = 0.1
    epochs: int = 3
""",
    "team/network.py": """
import torch
import footfall as ff
import team.task
from . import task

class Scale(ff.Network):
    def __init__(self, config, task):
        super().__init__(config, task)
        self.factor = torch.nn.Parameter(torch.ones(()))

    def predict(self, inputs):
        from lengths import FLOOR
        return {"distance": (self.factor * inputs["step"]).clamp(min=FLOOR * team.task.UNIT * task.UNIT)}

    def loss(self, inputs, targets, progress):
        return (self.predict(inputs)["distance"] - targets["distance"]).abs().mean()
""",
    "lengths.py": "FLOOR = 0.0\n",
    "team/task.py": """
import numpy as np, pandas as pd, torch
from footfall import DataError, Scores, Task

UNIT = 1

class Steps:
    def __init__(self, table):
        self.table = table

    def __len__(self):
        return len(self.table)

    def batch(self, indices):
        step, distance = torch.tensor(self.table[["step", "distance"]].to_numpy("float32")[indices]).T
        return {"step": step}, {"distance": distance}

class Distance(Task):
    name, kind, metric, higher_is_better, simulation = "distance", "tracks", "error", False, "crowd"

    @classmethod
    def from_data(cls, data, settings):
        return cls(**settings)

    def examples(self, data, groups, *, training=False):
        rows = data.table[data.table["group"].isin(groups)]
        walks = rows.groupby(["recording", "agent"], observed=True)[["x", "y"]]
        step, distance = np.hypot(*walks.diff().to_numpy().T), np.hypot(*walks.diff(-3).to_numpy().T)
        return Steps(rows[["group"]].assign(step=step, distance=distance).dropna().reset_index(drop=True))

    def score(self, examples, predict, *, brief=False):
        inputs, targets = examples.batch(np.arange(len(examples)))
        error = (predict(inputs)["distance"] - targets["distance"]).abs().numpy()
        return Scores(examples.table[["group"]].assign(error=error))

    def baseline(self, data):
        return "one step", lambda inputs: {"distance": inputs["step"]}

    def answer(self, table, predict):
        if "x" not in table:
            raise DataError("It takes x and y.")
        step = torch.tensor(np.hypot(*table[["x", "y"]].diff().dropna().to_numpy("float32").T))
        return pd.DataFrame({"distance": predict({"step": step})["distance"].numpy()})

    def input_example(self, examples, index):
        return pd.DataFrame({"x": [0.0, 0.5], "y": 0.0})
""",
}


def without_footfall(name, table):
    script = (
        "import sys; sys.modules['footfall'] = None; import mlflow, pandas; "
        "print(mlflow.pyfunc.load_model(sys.argv[1]).predict(pandas.read_json(sys.stdin)).to_json(orient='records'))"
    )
    command = [sys.executable, "-P", "-c", script, f"models:/{name}@champion"]
    done = subprocess.run(command, input=table.to_json(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pd.DataFrame(json.loads(done.stdout))


def test_a_one_file_model_is_checked_swept_fingerprinted_and_outlives_its_file(served, dataset, plugins):
    client, source = Client(served.root), EXAMPLES["linear.py"]
    plugins("linear", files={"linear.py": source})
    assert list(footfall(served, "check", "linear")["checks"].values()) == [None] * 7
    outcome = client.sweep("linear", dataset, trials=2)
    assert outcome.decision == "promoted"
    answer = client.predict(outcome.name, TRACKS)

    plugins("linear", files={"linear.py": source.replace("# [agents", "# Reworded: [agents")})
    assert client.sweep("linear", dataset, trials=2).decision == "unchanged"
    plugins("linear", files={"linear.py": source.replace("bias=False", "bias=True")})
    assert client.run("linear", dataset, {"epochs": 1}).changes == ["Changed since v1: settings and code."]

    plugins()
    (served.root / "linear.py").unlink()
    pd.testing.assert_frame_equal(client.predict(outcome.name, TRACKS), answer)
    pd.testing.assert_frame_equal(without_footfall(outcome.name, TRACKS), answer, atol=1e-5)


def test_a_package_with_a_task_of_its_own_and_a_helper_beside_it(served, dataset, plugins):
    client = Client(served.root)
    plugins("team", files=PACKAGE)
    assert client.check("pace").passed
    assert client.run("pace", dataset, {"learning_rate": 0.001}).decision == "promoted"
    assert "Promoted v2 over v1" in client.run("pace", dataset).reason
    plugins()
    for path in PACKAGE:
        (served.root / path).unlink()
    expected = pytest.approx(3 * 0.4, rel=0.1)
    assert client.predict(f"{dataset}-distance", TRACKS[:2])["distance"].item() == expected
    assert without_footfall(f"{dataset}-distance", TRACKS[:2])["distance"].item() == expected
    with pytest.raises(DataError, match="It takes x and y"):
        packaging.load(Registry(served), f"{dataset}-distance", 2).predict(TRACKS[["id"]])


def test_a_reader_and_a_check(served, dataset, plugins, tmp_path):
    def log(rows, name):
        lines = (
            {"ms": round(40 * frame), "badge": f"B{agent:.0f}", "at": [x, y]} for frame, agent, x, y in rows
        )
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
        return tmp_path / name

    client, rows = Client(served.root), crowd.simulate(130, seed=0)
    plugins("badge_log", files={"badge_log.py": EXAMPLES["badge_log.py"]})
    with pytest.raises(
        DataError, match=r"several people \(people is at least 3\)\. The receiver(?s:.*)plug-in badge_log"
    ):
        client.add_data("badges", log(rows[rows[:, 1] == rows[0, 1]], "alone.jsonl"), format="badge-log")
    assert client.add_data("badges", log(rows, "monday.jsonl"), format="badge-log").rows == len(rows)
    client.remove_data("badges")

    version = client.run("social-lstm", dataset, {"epochs": 1, "pooling": "none", "hidden": 8}).version
    answer = client.predict(f"{dataset}-forecast@{version}", tmp_path / "monday.jsonl", format="badge-log")
    assert set(answer["id"]) == {f"B{agent:.0f}" for frame, agent, *_ in rows if frame == rows[:, 0].max()}


def test_an_installed_package_needs_only_its_entry_point(workspace, tmp_path):
    (tmp_path / "site/team-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "site/team-1.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: team\nVersion: 1.0\n"
    )
    (tmp_path / "site/team-1.0.dist-info/entry_points.txt").write_text(
        "[footfall.plugins]\nlinear = linear\n"
    )
    leaky = EXAMPLES["linear.py"].replace(
        "best = past[:, -1:] +", "best = past[:, -1:] + 0.01 * past.mean() +"
    )
    (tmp_path / "site/linear.py").write_text(leaky)
    checks = footfall(workspace, "check", "linear", env={"PYTHONPATH": tmp_path / "site"}, status=1)["checks"]
    assert checks["the rest of the batch changes no prediction"]
    assert checks["resuming is exact"] is None


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("mine", "import footfall\n\n1 / 0\n", r"ZeroDivisionError: division by zero \(mine.py, line 3\)"),
        ("mine", "def broken(:\n", r"SyntaxError.*mine.py, line 1"),
        ("mine", "x = 1\n", "holds no Config"),
        ("json", "x = 1\n", "another module named json"),
        (
            "mine",
            "import footfall\nclass C(footfall.Config):\n    name = 'social-lstm'\n",
            "named 'social-lstm' already",
        ),
        ("mine", "import footfall\nclass C(footfall.Config):\n    name = 'own'\n", "must name its task"),
    ],
)
def test_a_faulty_plug_in_gets_a_sentence(workspace, name, source, message):
    (workspace.root / f"{name}.py").write_text(source)
    workspace.params.write_text(f"{workspace.params.read_text()}plugins: [{name}]\n")
    with pytest.raises(UsageError, match=message):
        Client(workspace.root).check("own")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("best[:, None]", "best", r"samples of the shape \[(\d+), K, 12, 2\] here, and gave \[\1, 12, 2\]"),
        ('"best": best', '"best": best[:, :1]', "best of the shape"),
        ('targets["present"]', 'targets["there"]', r"KeyError: 'there' \(linear.py, line 32\)"),
    ],
)
def test_a_slip_in_a_network_is_named(workspace, right, wrong, message):
    (workspace.root / "linear.py").write_text(EXAMPLES["linear.py"].replace(right, wrong))
    workspace.params.write_text(f"{workspace.params.read_text()}plugins: [linear]\n")
    with pytest.raises(FootfallError, match=message):
        Client(workspace.root).check("linear")


def test_a_slip_in_the_list_of_plug_ins_is_named(workspace):
    workspace.params.write_text(f"{workspace.params.read_text()}plugin: [linear]\n")
    with pytest.raises(UsageError, match="try plugins"):
        Client(workspace.root).check("linear")
