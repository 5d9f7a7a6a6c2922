"""A version's files, through MLflow's artifact proxy."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import httpx

from footfall.errors import FootfallError
from footfall.registry.client import Registry

SCHEME = "mlflow-artifacts:/"


def _request(registry: Registry, method: str, path: str = "", **options: Any) -> httpx.Response:
    address = "/api/2.0/mlflow-artifacts/artifacts" + (path and f"/{quote(path)}")
    try:
        return registry.http.request(method, address, **options).raise_for_status()
    except httpx.HTTPError as error:
        raise FootfallError(f"MLflow at {registry.url} did not hand over files ({error!r}).") from error


def listing(registry: Registry, source: str) -> Iterator[tuple[str, int]]:
    """The address and size of each file under `source`."""
    if source.startswith(SCHEME):
        for entry in (
            _request(registry, "GET", params={"path": source.removeprefix(SCHEME)}).json().get("files", [])
        ):
            inner = f"{source}/{PurePosixPath(entry['path']).name}"
            yield from (
                listing(registry, inner) if entry.get("is_dir") else [(inner, entry.get("file_size", 0))]
            )


def download(registry: Registry, source: str, folder: Path) -> bool:
    """False if there is nothing there."""
    files = [address for address, _ in listing(registry, source) if "/../" not in address]
    for address in files:
        (file := folder / address.removeprefix(f"{source}/")).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_request(registry, "GET", address.removeprefix(SCHEME)).content)
    return bool(files)


def delete(registry: Registry, source: str) -> None:
    _request(registry, "DELETE", source.removeprefix(SCHEME))
