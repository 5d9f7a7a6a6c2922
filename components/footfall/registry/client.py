"""MLflow's model registry over its REST API. Importing mlflow takes longer than a whole quiet night."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import httpx
from pydantic import ValidationError

from footfall.config.backends import USER, Backend, backend_of
from footfall.config.workspace import Workspace
from footfall.registry.artifacts import ArtifactStore, LocalArtifactStore, ProxiedArtifactStore
from footfall.registry.provenance import Provenance
from footfall.system.errors import FootfallError, Unavailable, UsageError
from footfall.system.records import Record

ALIAS = "champion"
USER_AGENT = "footfall"


class ModelVersion(Record):
    name: str
    version: int
    run: str
    created: int  # milliseconds since the epoch
    source: str
    description: str
    tags: dict[str, str]
    provenance: Provenance | None  # None for a version that something else registered

    @property
    def is_original(self) -> bool:
        """Whether a job registered it. MLflow's "Promote model" makes copies, with the same tags, run and files."""
        return self.provenance is not None and not self.source.startswith("models:")


class RegisteredModel(Record):
    name: str
    created: int  # milliseconds since the epoch
    aliases: dict[str, int]

    @property
    def champion(self) -> int | None:
        return self.aliases.get(ALIAS)


def connect(url: str, backend: Backend, timeout: float = 120) -> httpx.Client:
    """A client of one of the workspace's servers."""
    return httpx.Client(
        base_url=url,
        auth=(USER, backend.password()),
        headers={"User-Agent": USER_AGENT},
        timeout=timeout,
        trust_env=url.startswith("https"),  # for a team's own certificates
        verify=url.startswith("https"),  # Loading certificates costs more than a call does.
    )


class Registry:
    def __init__(self, workspace: Workspace, timeout: float = 120) -> None:
        self.workspace, self.backend = workspace, backend_of(workspace)
        self.url = self.backend.links().mlflow
        self.http = connect(self.url, self.backend, timeout)
        self.artifacts: ArtifactStore = (
            ProxiedArtifactStore(self.http)
            if self.backend.bucket
            else LocalArtifactStore(workspace.state / "mlflow/artifacts")
        )

    def call(self, method: str, path: str, **fields: Any) -> dict[str, Any]:
        """What does not exist, or exists already, comes back as an empty answer."""
        try:
            given: Any = {"params" if method == "GET" else "json": fields}
            response = self.http.request(method, f"/api/2.0/mlflow/{path}", **given)
            if response.status_code == httpx.codes.UNAUTHORIZED:
                changed = "the password, which has changed since it started. Restart `footfall up`"
                what = "FOOTFALL_PASSWORD" if self.backend.cluster else changed
                raise UsageError(f"MLflow at {self.url} refused {what}.")
            answer: dict[str, Any] = response.json()
        except (httpx.HTTPError, json.JSONDecodeError) as error:
            raise Unavailable(f"MLflow at {self.url} did not answer ({error!r}). Try again.") from error
        absent = answer.get("error_code") == "RESOURCE_DOES_NOT_EXIST" and method == "GET"
        if absent or answer.get("error_code") == "RESOURCE_ALREADY_EXISTS":
            return {}
        if response.is_error:
            raise (Unavailable if response.is_server_error else FootfallError)(
                f"MLflow refused {path}: {answer.get('message', '')[:300]}"
            )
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
        runs = self._search("runs", "POST", experiment_ids=experiments, filter=condition)
        return [(run["info"]["run_id"], _tags(run["data"])) for run in runs]

    def models(self) -> list[RegisteredModel]:
        return sorted(map(_registered_model, self._search("registered-models")), key=lambda model: model.name)

    def names(self) -> list[str]:
        return [model.name for model in self.models()]

    def require(self, name: str) -> None:
        if name not in (known := self.names()):
            have = f"Choose from {', '.join(known)}" if known else "Train one with `footfall run`"
            raise UsageError(f"There is no registered model {name!r}. {have}.")

    def model(self, name: str) -> RegisteredModel | None:
        answer = self.call("GET", "registered-models/get", name=name)
        return _registered_model(answer["registered_model"]) if answer else None

    def champion(self, name: str) -> int | None:
        return model.champion if (model := self.model(name)) else None

    def location(self, entry: ModelVersion) -> str | None:
        """The folder of a version's files in the artifact store, if that is where they are."""
        uri = entry.source
        if uri.startswith("models:"):
            version = {"name": entry.name, "version": entry.version}
            uri = self.call("GET", "model-versions/get-download-uri", **version)["artifact_uri"]
        if match := re.fullmatch(r"runs:/+(\w+)(.*)", uri):
            run = self.call("GET", "runs/get", run_id=match[1])
            uri = run["run"]["info"]["artifact_uri"] + match[2] if run else ""
        match = re.fullmatch(r"mlflow-artifacts:(?://[^/]*)?/+(.+)", uri)
        folder = PurePosixPath(match[1] if match else "")
        return str(folder) if folder.parts and ".." not in folder.parts else None

    def files(self, entry: ModelVersion) -> dict[str, bytes]:
        """A version's files, by their paths within it. There are none once it has been freed."""
        folder = self.location(entry)
        return self.artifacts.read_all(folder) if folder else {}

    def has(self, name: str, version: int) -> bool:
        return bool(self.call("GET", "model-versions/get", name=name, version=version))

    def version(self, name: str, version: int) -> ModelVersion:
        answer = self.call("GET", "model-versions/get", name=name, version=version)
        if not answer:
            self.require(name)
            raise UsageError(f"{name} has no version {version}. See `footfall history {name}`.")
        return _registered(answer["model_version"])

    def resolve(self, reference: str) -> ModelVersion:
        """`NAME` is its champion, and `NAME@3` its third version."""
        name, _, wanted = reference.partition("@")
        if not re.fullmatch(rf"(v?\d{{1,9}}|{ALIAS})?", wanted):
            raise UsageError(f"{reference!r} is not NAME, or NAME@ and a version's number.")
        version = self.champion(name) if wanted in ("", ALIAS) else int(wanted.removeprefix("v"))
        if version is None:
            self.require(name)
            raise UsageError(f"{name} has no champion. See why with `footfall history {name}`.")
        return self.version(name, version)

    def versions(self, name: str, **tags: str) -> list[ModelVersion]:
        """Newest first. The tags' values are names or hashes that need no quoting."""
        if not re.fullmatch(r"[\w-]+", name):  # Footfall gives no such name.
            return []
        condition = " AND ".join(
            [f"name = '{name}'", *(f"tags.{tag} = '{value}'" for tag, value in tags.items())]
        )
        matches = self._search("model-versions", filter=condition)
        return sorted(map(_registered, matches), key=lambda registered: -registered.version)

    def all_versions(self) -> list[ModelVersion]:
        """Of every registered model, whoever made it."""
        return list(map(_registered, self._search("model-versions")))

    def register(self, name: str, source: str, run: str, provenance: Provenance) -> ModelVersion:
        """The version and its tags appear together, or not at all. A second attempt finds the first one's."""
        if earlier := [entry for entry in self.versions(name, job=provenance.job) if entry.source == source]:
            return earlier[0]
        self.call("POST", "registered-models/create", name=name)
        tags = [{"key": key, "value": value} for key, value in provenance.tags().items()]
        created = self.call("POST", "model-versions/create", name=name, source=source, run_id=run, tags=tags)
        return _registered(created["model_version"])


def _tags(entity: Mapping[str, Any]) -> dict[str, str]:
    return {tag["key"]: tag.get("value", "") for tag in entity.get("tags", [])}


def _registered_model(fields: Mapping[str, Any]) -> RegisteredModel:
    aliases = {alias["alias"]: alias["version"] for alias in fields.get("aliases", [])}
    return RegisteredModel(name=fields["name"], created=fields["creation_timestamp"], aliases=aliases)


def _registered(fields: Mapping[str, Any]) -> ModelVersion:
    try:
        provenance = Provenance.model_validate_json(_tags(fields).get("provenance", ""))
    except ValidationError:  # There is no such tag, or it is someone else's.
        provenance = None
    return ModelVersion(
        name=fields["name"],
        version=fields["version"],
        run=fields.get("run_id", ""),
        created=fields.get("creation_timestamp", 0),
        source=fields.get("source", ""),
        description=fields.get("description", ""),
        tags=_tags(fields),
        provenance=provenance,
    )
