"""The new model of docs/architecture.md, as written there, in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FORM = """
import asyncio
from footfall_flows.deployments import choices, deployment, train_flow
built = asyncio.run(deployment(train_flow, choices([], []), ("0 2 * * *", "UTC")))
assert "linear" in built._parameter_openapi_schema.properties["model"]["enum"]
"""


def test_one_folder_is_enough_for_the_conformance_suite_and_the_form(tmp_path):
    package = shutil.copytree(ROOT / "components/footfall", tmp_path / "footfall")
    (package / "models/linear").mkdir()
    (package / "models/linear/__init__.py").touch()
    page = (ROOT / "docs/architecture.md").read_text()
    for path, code in re.findall(r"```python\n# (models/\S+\.py)[^\n]*\n(.*?)```", page, re.DOTALL):
        (package / path).write_text(code)

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path), "PREFECT_HOME": str(tmp_path)}
        done = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    suite = (
        "tests/models/test_conformance.py",
        "-k",
        "linear",
        "-o",
        "pythonpath=tests",
        "-p",
        "no:cacheprovider",
    )
    assert "7 passed" in python("-m", "pytest", *suite)
    python("-c", FORM)
