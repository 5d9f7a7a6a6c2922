"""What differs between one machine and a cluster: addresses, the password, locks and shared storage."""

import os
import re
import secrets
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

from footfall.config import params
from footfall.config.cluster import Cluster
from footfall.config.links import LOOPBACK, Links, Ports
from footfall.config.workspace import Workspace
from footfall.system import locks
from footfall.system.buckets import Bucket
from footfall.system.errors import UsageError
from footfall.system.files import write_text

USER = "footfall"


class Backend(ABC):
    cluster: Cluster | None = None
    bucket: Bucket | None = None  # through which machines share data, checkpoints and models
    host = LOOPBACK  # on which the servers listen

    @abstractmethod
    def links(self) -> Links: ...

    @abstractmethod
    def password(self) -> str:
        """Of both servers."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[object]:
        """A lock that holds across all the workspace's machines."""

    @abstractmethod
    def is_locked(self, name: str) -> bool: ...


class LocalBackend(Backend):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def links(self) -> Links:
        ports = Ports.of(self.workspace)
        return Links(prefect=f"http://{LOOPBACK}:{ports.prefect}", mlflow=f"http://{LOOPBACK}:{ports.mlflow}")

    def password(self) -> str:
        """It is drawn on first use, and again if its file is lost."""
        file = self.workspace.state / "password"
        with self.lock("password"):
            line = file.read_text(errors="replace").strip() if file.exists() else ""
            if not re.fullmatch(f"{USER}:[ -~]{{12,}}", line):
                line = f"{USER}:{secrets.token_urlsafe(18)}"
                write_text(file, f"{line}\n", mode=0o600)
        return line.removeprefix(f"{USER}:")

    def lock(self, name: str) -> AbstractContextManager[object]:
        return locks.locked(self.workspace.lock(name))

    def is_locked(self, name: str) -> bool:
        return locks.is_locked(self.workspace.lock(name))


class ClusterBackend(Backend):
    cluster: Cluster

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.bucket, self.host = (
            cluster,
            Bucket(cluster.storage, cluster.endpoint),
            cluster.listen,
        )

    def links(self) -> Links:
        return Links(prefect=self.cluster.prefect, mlflow=self.cluster.mlflow)

    def password(self) -> str:
        if len(secret := os.environ.get("FOOTFALL_PASSWORD", "")) < 12:
            raise UsageError(
                "Set FOOTFALL_PASSWORD to the password of the cluster's servers: 12 characters or more."
            )
        return secret

    def lock(self, name: str) -> AbstractContextManager[object]:
        return locks.advisory_lock(self.cluster.database, name)

    def is_locked(self, name: str) -> bool:
        return locks.is_advisory_locked(self.cluster.database, name)


def backend_of(workspace: Workspace) -> Backend:
    cluster = params.load_cluster(workspace)
    return ClusterBackend(cluster) if cluster else LocalBackend(workspace)
