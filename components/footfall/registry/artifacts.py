"""MLflow's artifact store: a folder of the workspace, or a cluster's bucket behind MLflow's proxy.

Paths count from the store's root, and a write replaces a file whole or not at all.
"""

import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import httpx

from footfall.system.errors import Unavailable
from footfall.system.files import replacing


class ArtifactStore(ABC):
    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """The size of each file under `folder`, by its path from there."""

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    @abstractmethod
    def write(self, path: str, content: bytes) -> None: ...

    @abstractmethod
    def delete(self, folder: str) -> None: ...

    def read_all(self, folder: str) -> dict[str, bytes]:
        return {name: self.read(f"{folder}/{name}") for name in sorted(self.sizes(folder))}


@dataclass(frozen=True)
class LocalArtifactStore(ArtifactStore):
    """Through the proxy, a model's sixty small files would take a fifth of a quiet night."""

    root: Path

    def sizes(self, folder: str) -> dict[str, int]:
        top = self.root / folder
        files = filter(Path.is_file, top.rglob("*"))
        return {file.relative_to(top).as_posix(): file.stat().st_size for file in files}

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()

    def write(self, path: str, content: bytes) -> None:
        with replacing(self.root / path) as file:
            file.write(content)

    def delete(self, folder: str) -> None:
        if (self.root / folder).exists():
            shutil.rmtree(self.root / folder)


@dataclass(frozen=True)
class ProxiedArtifactStore(ArtifactStore):
    http: httpx.Client

    def sizes(self, folder: str) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for entry in self._request("GET", params={"path": folder}).json().get("files", []):
            name = PurePosixPath(entry["path"]).name
            if name == "..":
                continue
            if entry.get("is_dir"):
                sizes |= {f"{name}/{inner}": size for inner, size in self.sizes(f"{folder}/{name}").items()}
            else:
                sizes[name] = entry.get("file_size", 0)
        return sizes

    def read(self, path: str) -> bytes:
        return self._request("GET", path).content

    def write(self, path: str, content: bytes) -> None:
        self._request("PUT", path, content=content)

    def delete(self, folder: str) -> None:
        self._request("DELETE", folder)

    def _request(self, method: str, path: str = "", **options: Any) -> httpx.Response:
        address = "/api/2.0/mlflow-artifacts/artifacts" + (path and f"/{quote(path)}")
        try:
            return self.http.request(method, address, **options).raise_for_status()
        except httpx.HTTPError as error:
            raise Unavailable(f"MLflow at {self.http.base_url} failed on a file ({error!r}).") from error
