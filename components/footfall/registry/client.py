"""MLflow's model registry over its REST API. Importing mlflow takes longer than a whole quiet night."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from footfall.errors import FootfallError, UsageError
from footfall.jobs import Fingerprint
from footfall.records import Record
from footfall.workspace import Workspace

ALIAS = "champion"
USER = "footfall"


class Recipe(Record):
    """What it takes to train a version again, beside its data and stored settings."""

    settings: dict[str, Any]  # the job's, with those that its sweep chose
    steps: int
    threads: int
    device: str
    parent: int | None  # whose weights it began from


class Provenance(Record):
    """What a version's tags say of it."""

    model: str
    dataset: str
    job: str
    fingerprint: Fingerprint
    address: str  # of its data, in DVC
    recipe: Recipe | None = None
    metric: str  # the one that decides
    metrics: dict[str, float | None]
    baseline: dict[str, float | None]

    def tags(self) -> dict[str, str]:
        shown = {"model": self.model, "job": self.job, "fingerprint": str(self.fingerprint)}
        return shown | {"provenance": self.model_dump_json()}


class Registered(Record):
    name: str
    version: int
    run: str
    tags: dict[str, str]
    provenance: Provenance | None  # None for a version that something else registered


def connect(url: str, timeout: float = 120, password: str | None = None) -> httpx.Client:
    """A client of one of our servers. MLflow has a password only on a cluster."""
    password = password or os.environ.get("MLFLOW_TRACKING_PASSWORD")
    return httpx.Client(
        base_url=url,
        auth=(USER, password) if password else None,
        timeout=timeout,
        trust_env=url.startswith("https"),  # for a team's own certificates
        verify=url.startswith("https"),  # Loading certificates costs more than a call does.
    )


class Registry:
    def __init__(self, url: str, workspace: Workspace, timeout: float = 120) -> None:
        self.url, self.workspace = url, workspace
        self.http = connect(url, timeout)

    def call(self, method: str, path: str, **fields: Any) -> dict[str, Any]:
        """What does not exist, or exists already, comes back as an empty answer."""
        try:
            given: Any = {"params" if method == "GET" else "json": fields}
            response = self.http.request(method, f"/api/2.0/mlflow/{path}", **given)
            if response.status_code == httpx.codes.UNAUTHORIZED:
                raise UsageError(f"MLflow at {self.url} refused FOOTFALL_PASSWORD.")
            answer: dict[str, Any] = response.json()
        except (httpx.HTTPError, json.JSONDecodeError) as error:
            raise FootfallError(f"MLflow at {self.url} did not answer ({error!r}). Try again.") from error
        absent = answer.get("error_code") == "RESOURCE_DOES_NOT_EXIST" and method == "GET"
        if absent or answer.get("error_code") == "RESOURCE_ALREADY_EXISTS":
            return {}
        if response.is_error:
            raise FootfallError(f"MLflow refused {path}: {answer.get('message', '')[:300]}")
        return answer

    def _search(self, what: str, method: str = "GET", **fields: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self.call(method, f"{what}/search", max_results=1000, **fields)
            yield from page.get(what.replace("-", "_"), [])
            if not page.get("next_page_token"):
                return
            fields["page_token"] = page["next_page_token"]

    def runs(self, experiments: list[str], condition: str) -> list[tuple[str, dict[str, str]]]:
        """The id and tags of each."""
        found = self._search("runs", "POST", experiment_ids=experiments, filter=condition)
        return [(run["info"]["run_id"], _tags(run["data"])) for run in found]

    def names(self) -> list[str]:
        return sorted(model["name"] for model in self._search("registered-models"))

    def require(self, name: str) -> None:
        if name not in (known := self.names()):
            have = f"Choose from {', '.join(known)}" if known else "Train one with `footfall run`"
            raise UsageError(f"There is no registered model {name!r}. {have}.")

    def state(self, name: str) -> tuple[int | None, dict[str, str]]:
        """The champion's version, and the registered model's tags."""
        model = self.call("GET", "registered-models/get", name=name).get("registered_model", {})
        champion = next((int(a["version"]) for a in model.get("aliases", []) if a["alias"] == ALIAS), None)
        return champion, _tags(model)

    def champion(self, name: str) -> int | None:
        return self.state(name)[0]

    def aliased(self, name: str) -> set[int]:
        model = self.call("GET", "registered-models/get", name=name)["registered_model"]
        return {int(alias["version"]) for alias in model.get("aliases", [])}

    def location(self, name: str, version: int) -> str:
        """Of a version's files."""
        self.version(name, version)
        return str(
            self.call("GET", "model-versions/get-download-uri", name=name, version=version)["artifact_uri"]
        )

    def has(self, name: str, version: int) -> bool:
        return bool(self.call("GET", "model-versions/get", name=name, version=version))

    def version(self, name: str, version: int) -> Registered:
        found = self.call("GET", "model-versions/get", name=name, version=version)
        if not found:
            self.require(name)
            raise UsageError(f"{name} has no version {version}. See `footfall history {name}`.")
        return _registered(found["model_version"])

    def resolve(self, reference: str) -> Registered:
        """`NAME` is its champion, and `NAME@3` its third version."""
        name, _, wanted = reference.partition("@")
        if not re.fullmatch(rf"(v?\d{{1,9}}|{ALIAS})?", wanted):
            raise UsageError(f"{reference!r} is not NAME, or NAME@ and a version's number.")
        version = self.champion(name) if wanted in ("", ALIAS) else int(wanted.removeprefix("v"))
        if version is None:
            self.require(name)
            raise UsageError(f"{name} has no champion. See why with `footfall history {name}`.")
        return self.version(name, version)

    def versions(self, name: str, **tags: str) -> list[Registered]:
        """Newest first. The tags' values are names or hashes that need no quoting."""
        if not re.fullmatch(r"[\w-]+", name):  # Footfall gives no such name.
            return []
        condition = " AND ".join(
            [f"name = '{name}'", *(f"tags.{tag} = '{value}'" for tag, value in tags.items())]
        )
        found = self._search("model-versions", filter=condition)
        return sorted(map(_registered, found), key=lambda registered: -registered.version)

    def register(self, name: str, source: str, run: str, provenance: Provenance) -> Registered:
        """The version and its tags appear together, or not at all."""
        self.call("POST", "registered-models/create", name=name)
        tags = [{"key": key, "value": value} for key, value in provenance.tags().items()]
        created = self.call("POST", "model-versions/create", name=name, source=source, run_id=run, tags=tags)
        return _registered(created["model_version"])


def _tags(entity: Mapping[str, Any]) -> dict[str, str]:
    return {tag["key"]: tag.get("value", "") for tag in entity.get("tags", [])}


def _registered(found: Mapping[str, Any]) -> Registered:
    told = _tags(found).get("provenance")
    return Registered(
        name=found["name"],
        version=found["version"],
        run=found.get("run_id", ""),
        tags=_tags(found),
        provenance=Provenance.model_validate_json(told) if told else None,
    )
