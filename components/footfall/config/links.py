"""Where a workspace's servers are."""

import hashlib
import os
from contextlib import suppress
from typing import Self

from footfall.config.workspace import Workspace
from footfall.system.files import write_text
from footfall.system.records import Record

LOOPBACK = "127.0.0.1"


class Ports(Record):
    prefect: int
    mlflow: int

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """Those last used, so that links keep working. A new workspace draws a pair from its path."""
        with suppress(FileNotFoundError, ValueError):
            return cls.model_validate_json((workspace.state / "ports.json").read_bytes())
        first = 20000 + 2 * (int.from_bytes(hashlib.sha256(os.fsencode(workspace.root)).digest()) % 5000)
        return cls(prefect=first, mlflow=first + 1)

    def save(self, workspace: Workspace) -> None:
        write_text(workspace.state / "ports.json", self.model_dump_json())


class Links(Record):
    prefect: str
    mlflow: str

    def flow_run(self, flow_run: str) -> str:
        return f"{self.prefect}/v2/runs/flow-run/{flow_run}"

    def mlflow_run(self, experiment: str, run: str) -> str:
        """Without `workflowType`, MLflow opens its GenAI view."""
        return f"{self.mlflow}/#/experiments/{experiment}/runs/{run}?workflowType=machine_learning"
